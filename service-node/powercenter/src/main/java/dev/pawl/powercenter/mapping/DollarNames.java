package dev.pawl.powercenter.mapping;

import dev.pawl.expression.BuiltIn;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingGraph;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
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
public record DollarNames(
        WorkflowContext workflow,
        Map<String, WorkflowVariables.Declared> scope,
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
            "pmstoragedir",
            "Storage",
            "pmsessionlogdir",
            "SessLogs",
            "pmworkflowlogdir",
            "WorkflowLogs");

    public DollarNames at(String name) {
        return new DollarNames(workflow, scope, name, null, "");
    }

    public DollarNames in(MappingVariables variables) {
        return new DollarNames(workflow, scope, task, variables, "");
    }

    DollarNames within(MappingInstance node) {
        return new DollarNames(workflow, scope, task, mapping, node.mapplet());
    }

    /** What a name stands for if that is known at import. */
    Optional<String> constant(String name) {
        Optional<MappingGraph> graph = Optional.ofNullable(mapping).map(MappingVariables::graph);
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
    public static Optional<BuiltIn> builtIn(String name) {
        return name.startsWith("$$") && !name.startsWith("$$$")
                ? Optional.empty()
                : BuiltIn.find(name.replaceFirst("^\\$+", "")).filter(found -> !found.isPawlsOwn());
    }

    /** Whether it is a name that PowerCenter would know here. */
    boolean isDeclared(String name) {
        if (!name.startsWith("$$")) {
            return constant(name).isPresent()
                    || (name.startsWith("$PM") && builtIn(name).isPresent());
        }
        return mapping != null && mapping.graph().variables().containsKey(MappingGraph.variableName(mapplet, name));
    }

    /**
     * The workflow's parameter or variable for a name. One that nothing declares can only come from a parameter file.
     */
    public WorkflowVariables.Declared declared(String name) {
        String bare = name.replaceFirst("^\\$+", "");
        if (name.contains("@")) {
            throw new Unconvertible("Pawl has nothing like " + name);
        }
        Optional<WorkflowVariables.Declared> known = !name.startsWith("$$")
                ? Optional.empty()
                : Optional.ofNullable(mapping)
                        .flatMap(each -> each.find(MappingGraph.variableName(mapplet, name)))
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
                            WorkflowVariables.Role.PARAMETER,
                            true);
        });
    }

    /** A mapping's declaration of a name that one of its expressions uses. */
    Element declaration(String name) {
        Element declaration =
                mapping == null ? null : mapping.graph().variables().get(MappingGraph.variableName(mapplet, name));
        if (declaration == null || declaration.is("ISEXPRESSIONVARIABLE")) {
            throw new Unconvertible(name
                    + (declaration == null
                            ? " is not declared in the mapping"
                            : " holds an expression, which only a run would know"));
        }
        return declaration;
    }

    /** SQL that comes from a parameter may name any of the mapping's others. */
    void declareAll() {
        Optional.ofNullable(mapping)
                .ifPresent(own -> own.graph().variables().keySet().forEach(own::find));
    }

    String assignable(String name) {
        if (declared(name).role() == WorkflowVariables.Role.PARAMETER) {
            throw new Unconvertible(name + " is set, but is a parameter");
        }
        return declared(name).name();
    }

    /** In a mapping's SQL. */
    Scalar value(String name, boolean exact) {
        Optional<Scalar> fixed = constant(name)
                .map(Scalar::text)
                .or(() -> builtIn(name).map(each -> Scalar.of("CAST($" + each.key() + " AS VARCHAR)", PortType.TEXT)));
        if (fixed.isPresent()) {
            return fixed.get();
        }
        PortType type = name.startsWith("$$") ? PortType.of(declaration(name)) : PortType.TEXT;
        WorkflowVariables.Declared variable = declared(name);
        workflow.variables().useInSql(variable, false);
        Scalar value = Scalar.of("$$" + variable.name(), type.is(PortType.Kind.TEXT) ? PortType.TEXT : type);
        return type.is(PortType.Kind.DECIMAL) || type.is(PortType.Kind.DOUBLE)
                ? value.cast(exact ? type : PortType.DOUBLE)
                : value;
    }

    /** A path, a table's name or a mail's text. */
    public String template(String text) {
        // A name that another follows needs braces, since that one may become plain letters.
        return replace(
                text,
                name -> constant(name)
                        .or(() -> builtIn(name).map(each -> "${" + each.key() + "}"))
                        .orElseGet(() -> text.contains(name + "$")
                                ? "$${" + declared(name).name() + "}"
                                : "$$" + declared(name).name()));
    }

    public String command(String text) {
        StringBuilder command = new StringBuilder();
        // Single quotes would keep the shell from reading the environment.
        Matcher part = Pattern.compile("(?s)'[^']*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"|\\\\.|[^'\"\\\\]++|.")
                .matcher(text.replace("\r", "").strip());
        while (part.find()) {
            boolean quoted = part.group().startsWith("'");
            if (part.group().matches("\\\\[\\w.]")) {
                workflow.notes()
                        .add(task
                                + ": its command has backslashes, which a shell would drop; they are taken for"
                                + " those of a path, and are now slashes");
                command.append(part.group().replace('\\', '/'));
                continue;
            }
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

    Optional<SessionDraft.Statements> statements(String sql, Connections.Link link) {
        List<String> statements = DatabaseSql.split(sql).stream()
                .map(each -> databaseSql(each, link))
                .toList();
        return statements.isEmpty()
                ? Optional.empty()
                : Optional.of(new SessionDraft.Statements(link.name(), statements));
    }
}
