package dev.pawl.definition;

import dev.pawl.expression.Expression;
import dev.pawl.expression.Template;
import dev.pawl.expression.Term;
import dev.pawl.spi.Sql;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which variables a task's text reads and assigns, by their declared names. */
public record VariableUses(WorkflowDefinition workflow, boolean withParameters) {
    private static final Pattern IN_TEMPLATE = Pattern.compile("\\$\\$\\$\\$|\\$\\$\\{?(\\w+)");
    private static final Pattern IN_COMMAND = Pattern.compile("\\$\\{?#?(\\w+)");
    private static final Pattern FILTER = Pattern.compile("(?i)\\b(WHERE|ON|HAVING|QUALIFY|LIMIT|OFFSET)\\b");

    /**
     * One assignment, of an assign task or of a session's {@code set}.
     *
     * @param from the variables that its value may depend on
     * @param text its expression or query
     */
    public record Assigned(String variable, Set<String> from, String text) {}

    public VariableUses(WorkflowDefinition workflow) {
        this(workflow, false);
    }

    /** The tasks that can run: those that are not disabled, nor in one that is. */
    public List<TaskDefinition> tasks() {
        return enabled(workflow.tasks()).toList();
    }

    /** Without those that its links read. A command reads those that its own text names. */
    public Set<String> reads(TaskDefinition task) {
        return declared(task.path(), named(task));
    }

    /** The same, with what the arguments and items that it reads were made from. */
    public Set<String> dependsOn(TaskDefinition task) {
        return origins(task.path(), named(task));
    }

    public Set<String> dependsOn(TaskDefinition task, Sql sql) {
        return origins(task.path(), in(sql));
    }

    private Stream<String> named(TaskDefinition task) {
        Stream<String> inCommands = task.body(Body.Command.class).stream()
                .flatMap(command -> command.commands().stream())
                .flatMap(command -> names(IN_COMMAND, command))
                .filter(name -> workflow.variable(task.path(), name)
                        .filter(variable -> variable.name().equals(name))
                        .isPresent());
        return Stream.of(
                        inCommands,
                        task.session().stream().flatMap(VariableUses::inSession),
                        task.body().expressions().stream().flatMap(VariableUses::in),
                        task.body().templates().stream().flatMap(VariableUses::in),
                        task.body().arguments().stream().flatMap(each -> in(each.value())),
                        task.body(ForEach.class).flatMap(ForEach::query).stream()
                                .flatMap(VariableUses::in))
                .flatMap(names -> names);
    }

    private Set<String> origins(String path, Stream<String> names) {
        Set<String> found = new TreeSet<>();
        names.distinct()
                .forEach(name -> found.addAll(workflow.binder(path, name)
                        .map(scope -> scope.kind() == Body.Kind.FOR_EACH
                                ? dependsOn(scope)
                                : origins(
                                        scope.path(),
                                        scope.body().arguments().stream()
                                                .filter(each -> each.name().equalsIgnoreCase(name))
                                                .flatMap(each -> in(each.value()))))
                        .orElseGet(() -> declared(path, Stream.of(name)))));
        return found;
    }

    /** Those that the workflow's own mail reads. */
    Set<String> inNotifications() {
        return declared(
                "",
                workflow.mails().stream()
                        .flatMap(mail -> mail.templates().stream())
                        .flatMap(VariableUses::in));
    }

    public Set<String> reads(TaskDefinition task, Link link) {
        return declared(task.path(), in(link.when()));
    }

    /** Those that choose a session's rows: they stand in a source, or after a word such as WHERE. */
    public Set<String> selecting(TaskDefinition task, Session session) {
        Stream<String> inFilters = queries(session)
                .flatMap(sql -> FILTER.matcher(sql.text())
                        .results()
                        .limit(1)
                        .flatMap(word -> names(Sql.VARIABLE, sql.text().substring(word.end()))));
        return origins(
                task.path(), Stream.concat(session.sources().stream().flatMap(VariableUses::inSource), inFilters));
    }

    /** Those that have a say in the rows which a session spools. */
    public Set<String> shaping(TaskDefinition task, Session session, Folder folder) {
        Set<Sql> afterSpooling =
                session.targets().stream().flatMap(Target::statements).collect(Collectors.toSet());
        return origins(
                task.path(),
                Stream.of(
                                session.sources().stream().flatMap(VariableUses::inSource),
                                session.sources().stream()
                                        .flatMap(source -> Stream.ofNullable(source.connection()))
                                        .flatMap(name -> folder.connection(name).stream())
                                        .flatMap(connection -> Stream.ofNullable(connection.chosenBy())),
                                queries(session)
                                        .filter(sql -> !afterSpooling.contains(sql))
                                        .flatMap(VariableUses::in))
                        .flatMap(names -> names));
    }

    /** Those that some of a task's arguments are made from. */
    public Set<String> feeding(TaskDefinition task, Predicate<String> arguments) {
        return origins(
                task.path(),
                task.body().arguments().stream()
                        .filter(each -> arguments.test(each.name()))
                        .flatMap(each -> in(each.value())));
    }

    public List<Assigned> assignments(TaskDefinition task) {
        if (task.body() instanceof Body.Assign assign) {
            return assign.assignments().stream()
                    .flatMap(each -> assigned(
                            task,
                            each.variable(),
                            origins(task.path(), in(each.value())),
                            each.value().text()))
                    .toList();
        }
        if (task.body() instanceof Session session && !session.set().isEmpty()) {
            Set<String> from = dependsOn(task);
            return session.set().stream()
                    .flatMap(
                            each -> assigned(task, each.name(), from, each.sql().text()))
                    .toList();
        }
        return List.of();
    }

    private static Stream<TaskDefinition> enabled(TaskList list) {
        return list.all().stream()
                .filter(task -> !task.disabled())
                .flatMap(task -> Stream.concat(
                        Stream.of(task), task.body().children().stream().flatMap(VariableUses::enabled)));
    }

    private Stream<Assigned> assigned(TaskDefinition task, String name, Set<String> from, String text) {
        return declared(task.path(), Stream.of(name)).stream().map(variable -> new Assigned(variable, from, text));
    }

    private Set<String> declared(String path, Stream<String> names) {
        return names.flatMap(name -> workflow.variable(path, name).stream())
                .filter(variable -> withParameters || !variable.parameter())
                .map(Variable::name)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** The names that a session's text reads, as it spells them, those of parameters too. */
    public static Stream<String> inSession(Session session) {
        return Stream.of(
                        session.sources().stream().flatMap(VariableUses::inSource),
                        queries(session).flatMap(VariableUses::in),
                        session.calls()
                                .map(RowCall::callee)
                                .filter(RowCall.Counter.class::isInstance)
                                .flatMap(callee -> in(((RowCall.Counter) callee).file())),
                        session.withRejectsTarget().targets().stream().flatMap(target -> in(target.name())))
                .flatMap(names -> names);
    }

    /** The same for what a loop goes over. */
    public static Stream<String> inItems(ForEach loop) {
        return Stream.concat(
                loop.templates().stream().flatMap(VariableUses::in),
                loop.query().stream().flatMap(VariableUses::in));
    }

    public static Stream<Sql> queries(Session session) {
        return Stream.of(
                        Stream.of(session.macros(), session.steps(), session.checks(), session.rejects(), session.set())
                                .flatMap(List::stream)
                                .map(Session.Query::sql),
                        session.calls()
                                .flatMap(call -> call.statement().stream())
                                .map(RowCall.Statement::sql),
                        session.targets(Target.Table.class).values().stream()
                                .flatMap(table -> Stream.ofNullable(table.updateSql())),
                        session.targets().stream()
                                .flatMap(target -> Stream.of(
                                                Stream.ofNullable(target.sql()),
                                                target.lines().stream(),
                                                target.statements())
                                        .flatMap(each -> each)))
                .flatMap(each -> each);
    }

    private static Stream<String> inSource(Source source) {
        return Stream.concat(source.templates().stream().flatMap(VariableUses::in), in(source.query()));
    }

    private static Stream<String> in(@Nullable Template template) {
        return template == null ? Stream.empty() : names(IN_TEMPLATE, template.text());
    }

    private static Stream<String> in(@Nullable Sql sql) {
        return sql == null ? Stream.empty() : names(Sql.PART, sql.text());
    }

    private static Stream<String> in(@Nullable Expression expression) {
        return expression == null ? Stream.empty() : in(expression.term());
    }

    static Stream<String> in(Term term) {
        return term instanceof Term.Name name && name.text().startsWith("$$")
                ? Stream.of(name.text().substring(2))
                : term.arguments().stream().flatMap(VariableUses::in);
    }

    private static Stream<String> names(Pattern pattern, String text) {
        return text.indexOf('$') < 0
                ? Stream.empty()
                : pattern.matcher(text).results().map(match -> match.group(1)).filter(Objects::nonNull);
    }
}
