package dev.pawl.powercenter;

import dev.pawl.expression.BuiltIn;
import dev.pawl.expression.Value;
import dev.pawl.expression.ValueType;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What dollar names mean at one place in a workflow, and how each kind of text is written in Pawl. PowerCenter pastes
 * their values in everywhere; Pawl binds them in SQL, and hands them to commands in the environment.
 *
 * @param scope the variables of the workflow, or of the worklet, by their names in the export
 * @param mapping the session's, inside a session
 * @param mapplet the mapplet that is being translated, or empty
 */
record Names(
        WorkflowContext workflow,
        Map<String, Variables.Declared> scope,
        String task,
        @Nullable MappingVariables mapping,
        String mapplet) {
    static final Pattern NAME = Pattern.compile("(?i)\\$\\$\\$SessStartTime|\\$\\$\\w+"
            + "|\\$(?:PM[\\w.]*@\\w+|(?:PM|Param|InputFile|OutputFile|LookupFile|BadFile|DBConnection)\\w*)");

    private static final Map<String, String> DIRECTORIES = Map.of(
            "pmrootdir",
            ".",
            "pmsourcefiledir",
            "SrcFiles",
            "pmtargetfiledir",
            "TgtFiles",
            "pmlookupfiledir",
            "LkpFiles",
            "pmbadfiledir",
            "BadFiles",
            "pmtempdir",
            "Temp",
            "pmcachedir",
            "Cache",
            "pmsessionlogdir",
            "SessLogs",
            "pmworkflowlogdir",
            "WorkflowLogs");

    Names at(String name) {
        return new Names(workflow, scope, name, null, "");
    }

    Names in(MappingVariables variables) {
        return new Names(workflow, scope, task, variables, "");
    }

    Names within(Node node) {
        return new Names(workflow, scope, task, mapping, node.mapplet());
    }

    /** What a name stands for if that is known at import. */
    Optional<String> constant(String name) {
        Optional<Graph> graph = Optional.ofNullable(mapping).map(MappingVariables::graph);
        if (name.matches("(?i)\\$PM.+@TableName") && graph.isPresent()) {
            return Optional.of(graph.get()
                    .node(name.substring("$PM".length(), name.indexOf('@')))
                    .definition()
                    .name());
        }
        return switch (name.toLowerCase(Locale.ROOT)) {
            case "$pmfoldername" ->
                Optional.of(workflow.top().definition().origin().folder());
            case "$pmworkflowname" -> Optional.of(workflow.top().name());
            case "$pmsessionname" -> Optional.of(task);
            case "$pmmappingname" -> graph.map(each -> each.mapping().name());
            case "$pmsessionrunmode" -> Optional.of("Normal");
            default -> Optional.empty();
        };
    }

    /** One that Pawl has under the same name. */
    static Optional<BuiltIn> builtIn(String name) {
        return name.startsWith("$$") && !name.startsWith("$$$")
                ? Optional.empty()
                : BuiltIn.find(name.replaceFirst("^\\$+", ""));
    }

    /** Whether it is a name that PowerCenter would know here. */
    boolean isDeclared(String name) {
        if (!name.startsWith("$$")) {
            return constant(name).isPresent()
                    || (name.startsWith("$PM") && builtIn(name).isPresent());
        }
        return mapping != null && mapping.graph().variables().containsKey(Graph.variableName(mapplet, name));
    }

    /**
     * The workflow's parameter or variable for a name. One that nothing declares can only come from a parameter file.
     */
    Variables.Declared declared(String name) {
        String bare = name.replaceFirst("^\\$+", "");
        if (name.contains("@")) {
            throw new Unconvertible("Pawl has nothing like " + name);
        }
        Optional<Variables.Declared> known = !name.startsWith("$$")
                ? Optional.empty()
                : Optional.ofNullable(mapping)
                        .flatMap(each -> each.find(Graph.variableName(mapplet, name)))
                        .or(() -> Optional.ofNullable(scope.get(bare)));
        return known.or(() -> workflow.variables().find(bare)).orElseGet(() -> {
            String initial = bare.equalsIgnoreCase("PMRepositoryServiceName")
                    ? workflow.top().definition().origin().repositoryName()
                    : bare.matches("(?i)PM(Success|Failure)EmailUser")
                            ? ""
                            : DIRECTORIES.get(bare.toLowerCase(Locale.ROOT));
            return workflow.variables()
                    .add(
                            bare,
                            ValueType.STRING,
                            initial == null ? null : Value.of(initial),
                            Variables.Role.PARAMETER,
                            true);
        });
    }

    /** A mapping's declaration of a name that one of its expressions uses. */
    Element declaration(String name) {
        Element declaration =
                mapping == null ? null : mapping.graph().variables().get(Graph.variableName(mapplet, name));
        if (declaration == null || declaration.is("ISEXPRESSIONVARIABLE")) {
            throw new Unconvertible(name
                    + (declaration == null
                            ? " is not declared in the mapping"
                            : " holds an expression, which only a run would know"));
        }
        return declaration;
    }

    String assignable(String name) {
        if (declared(name).role() == Variables.Role.PARAMETER) {
            throw new Unconvertible(name + " is set, but is a parameter");
        }
        return declared(name).name();
    }

    /** In a mapping's SQL. */
    Scalar value(String name, boolean exact) {
        Optional<Scalar> fixed = constant(name)
                .map(Scalar::text)
                .or(() -> builtIn(name).map(each -> Scalar.of("CAST($" + each.key() + " AS VARCHAR)", Type.TEXT)));
        if (fixed.isPresent()) {
            return fixed.get();
        }
        Type type = name.startsWith("$$") ? Type.of(declaration(name)) : Type.TEXT;
        Variables.Declared variable = declared(name);
        workflow.variables().useInSql(variable, false);
        Scalar value = Scalar.of("$$" + variable.name(), type.is(Type.Kind.TEXT) ? Type.TEXT : type);
        return type.is(Type.Kind.DECIMAL) || type.is(Type.Kind.DOUBLE) ? value.cast(exact ? type : Type.DOUBLE) : value;
    }

    /** A path, a table's name or a mail's text. */
    String template(String text) {
        // A name that another follows needs braces, since that one may become plain letters.
        return replace(
                text,
                name -> constant(name)
                        .or(() -> builtIn(name).map(each -> "${" + each.key() + "}"))
                        .orElseGet(() -> text.contains(name + "$")
                                ? "$${" + declared(name).name() + "}"
                                : "$$" + declared(name).name()));
    }

    String command(String text) {
        StringBuilder command = new StringBuilder();
        // Single quotes would keep the shell from reading the environment.
        Matcher part = Pattern.compile("(?s)'[^']*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"|\\\\.|[^'\"\\\\]++|.")
                .matcher(text.replace("\r", "").strip());
        while (part.find()) {
            boolean quoted = part.group().startsWith("'");
            command.append(replace(
                    part.group(),
                    name -> constant(name)
                            .orElseGet(() -> quoted ? "'\"" + environment(name) + "\"'" : environment(name))));
        }
        return command.toString();
    }

    private String environment(String name) {
        if (builtIn(name).equals(Optional.of(BuiltIn.RUN_ID))) {
            return "${PAWL_RUN_ID}";
        }
        if (builtIn(name).isPresent() || declared(name).type().isTime()) {
            throw new Unconvertible("a command is not given " + name + " as PowerCenter writes it");
        }
        return "${" + declared(name).name() + "}";
    }

    static String replace(String text, UnaryOperator<String> replacement) {
        return NAME.matcher(text).replaceAll(name -> Matcher.quoteReplacement(replacement.apply(name.group())));
    }

    String databaseSql(String sql, Connections.Link link) {
        return new DatabaseSql(this, link).rewrite(sql);
    }

    Optional<Draft.Statements> statements(String sql, Connections.Link link) {
        List<String> statements = DatabaseSql.split(sql).stream()
                .map(each -> databaseSql(each, link))
                .toList();
        return statements.isEmpty() ? Optional.empty() : Optional.of(new Draft.Statements(link.name(), statements));
    }
}
