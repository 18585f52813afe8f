package dev.pawl.definition;

import dev.pawl.expression.Expression;
import dev.pawl.expression.Template;
import dev.pawl.spi.rows.Value;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Reads the tasks of one workflow, and expands each reusable worklet where it is used. */
final class TaskReader {
    static final int MAX_TASKS = 100_000;

    static final int MAX_NESTING = 20;

    private static final String[] BODY_KEYS = Stream.concat(
                    Arrays.stream(Body.Kind.values()).map(Body.Kind::key), Stream.of("sql"))
            .distinct()
            .toArray(String[]::new);

    /** A body, and what a reusable worklet's own file says of it. */
    private record Content(Body body, boolean executeOnce, String description) {
        Content(Body body) {
            this(body, false, "");
        }
    }

    private final ReusableFiles worklets;
    private final Declarations declarations;
    private final SessionReader sessions;
    private final Deque<String> expanding = new ArrayDeque<>();
    private int nesting;
    private int tasks;

    private boolean full;

    TaskReader(ReusableFiles worklets, Declarations declarations, SessionReader sessions) {
        this.sessions = sessions;
        this.worklets = worklets;
        this.declarations = declarations;
    }

    /** Reads a reusable worklet that nothing uses, for its faults. */
    void readAlone(Yaml file) {
        reusable(file, "", Optional.empty(), List.of());
    }

    /** @param prefix the parent's path and a dot; empty at the top */
    TaskList read(Yaml map, String prefix) {
        if (nesting > MAX_NESTING) {
            map.error("worklets, loops and try blocks nest deeper than the limit of " + MAX_NESTING);
            return WrittenTasks.NONE;
        }
        if (map.isNull() || (map.isMap() && map.entries().isEmpty())) {
            map.error(map.key() + " needs at least one task");
        }
        Map<String, String> names = new LinkedHashMap<>();
        for (Yaml entry : map.entries()) {
            if (names.putIfAbsent(Names.fold(entry.key()), entry.name(entry.key())) != null) {
                entry.error("two tasks are named " + entry.key() + "; letter case does not tell names apart");
            }
        }
        nesting++;
        List<TaskDefinition> list = new ArrayList<>();
        for (Yaml entry : map.entries()) {
            if (!full && ++tasks > MAX_TASKS) {
                full = true;
                entry.error("with its worklets written out, a workflow has at most " + MAX_TASKS + " tasks");
            }
            if (!full) {
                list.add(entry.fields("a task", fields -> task(entry.key(), prefix, fields, names)));
            }
        }
        nesting--;
        return new WrittenTasks(list);
    }

    private TaskDefinition task(String name, String prefix, Fields fields, Map<String, String> siblings) {
        fields.refuse(
                "unconverted",
                reason -> name + " was not converted from PowerCenter: " + String.join("; ", reason.texts())
                        + ". Write that part by hand, then remove the key unconverted");
        Yaml given = fields.oneOf(BODY_KEYS);
        Content content = content(
                fields.has("unconverted") && given.isNull() ? given.missing(given.key()) : given, prefix + name + ".");
        Body.Kind kind = content.body().kind();
        List<Link> after = fields.list("after", value -> link(value, name, siblings)).stream()
                .flatMap(Optional::stream)
                .toList();

        String description = fields.description();
        return new TaskDefinition(
                name,
                prefix + name,
                prefix + name,
                description.isEmpty() ? content.description() : description,
                after,
                fields.choice("join", TaskDefinition.Join.ALL),
                fields.flag("fail-parent", true),
                fields.flag("fail-parent-if-not-run", false),
                fields.flag("disabled", false),
                fields.find("timeout").map(Yaml::positiveDuration).orElse(null),
                fields.find("retries").map(value -> value.integer(0, 10_000)).orElse(0),
                fields.find("retry-delay").map(Yaml::duration).orElse(Duration.ZERO),
                fields.list("resources", Yaml::text),
                fields.find("pool").map(value -> value.name(value.text())).orElse(null),
                fields.flag("execute-once", false) || content.executeOnce(),
                fields.find("recovery")
                        .map(value -> strategy(value, kind))
                        .orElse(
                                kind == Body.Kind.SESSION
                                        ? TaskDefinition.Strategy.RESUME
                                        : TaskDefinition.Strategy.RESTART),
                content.body(),
                fields.place());
    }

    private static TaskDefinition.Strategy strategy(Yaml value, Body.Kind kind) {
        TaskDefinition.Strategy strategy = value.choice(TaskDefinition.Strategy.class);
        if (kind == Body.Kind.COMMAND && strategy == TaskDefinition.Strategy.RESUME) {
            value.error("a command has no checkpoints, so its recovery is restart or fail; a list of commands"
                    + " restarts at the one that did not finish");
        } else if (kind != Body.Kind.COMMAND
                && kind != Body.Kind.SESSION
                && strategy != TaskDefinition.Strategy.RESTART) {
            value.error("only sessions and commands choose their recovery; other tasks restart");
        }
        return strategy;
    }

    private static Optional<Link> link(Yaml value, String to, Map<String, String> siblings) {
        if (!value.isMap()) {
            return sibling(value, siblings)
                    .map(from -> new Link(from, to, Link.Outcome.SUCCEEDED, null, value.place()));
        }
        return value.fields("a link", fields -> {
            Optional<String> task = sibling(fields.require("task"), siblings);
            Link.Outcome status = fields.choice("status", Link.Outcome.SUCCEEDED);
            Expression when = fields.find("when").map(Yaml::expression).orElse(null);
            return task.map(from -> new Link(from, to, status, when, value.place()));
        });
    }

    private static Optional<String> sibling(Yaml name, Map<String, String> siblings) {
        String found = siblings.get(Names.fold(name.text()));
        if (found == null) {
            name.unknown("there is no task " + name.text() + " in the same list", name.text(), siblings.values());
        }
        return Optional.ofNullable(found);
    }

    private Content content(Yaml value, String prefix) {
        if (value.key().equals("worklet")) {
            return value.fields("a worklet", fields -> worklet(fields, prefix));
        }
        Body body = switch (value.key()) {
            case "command" -> command(value);
            case "session" -> sessions.read(value);
            case "sql" -> sessions.readSql(value);
            case "decision" -> new Body.Decision(value.isNull() ? Expression.parse("TRUE") : value.expression());
            case "assign" ->
                new Body.Assign(value.entries().stream()
                        .map(each -> new Body.Assignment(
                                each.key().replaceFirst("^\\$\\$", ""), each.expression(), each.place()))
                        .toList());
            case "timer" -> value.fields("a timer", TaskReader::timer);
            case "wait" -> value.fields("a wait", TaskReader::waiting);
            case "raise" -> new Body.Raise(Names.fold(value.text()));
            case "control" -> new Body.Control(value.choice(Body.Control.Action.class));
            case "email" -> new Body.Email(WorkflowReader.mail(value));
            case "try" -> value.fields("a try", fields -> attempt(fields, prefix));
            case "for-each" ->
                value.fields(
                        "a for-each",
                        fields -> new LoopReader(declarations)
                                .read(fields, prefix.substring(0, prefix.length() - 1), inner -> read(inner, prefix)));
            case "call" ->
                value.fields(
                        "a call",
                        fields ->
                                new Body.Call(fields.require("workflow").text(), arguments(fields), instance(fields)));
            default -> throw new IllegalArgumentException(value.key());
        };
        return new Content(body);
    }

    private static Body command(Yaml value) {
        if (value.items().isEmpty()) {
            value.error("command needs a command, or a list of them");
        }
        if (value.texts().stream()
                .anyMatch(command -> command.length() > Value.MAX_TEXT_LENGTH || command.indexOf(0) >= 0)) {
            value.error(
                    "a command has at most " + Value.MAX_TEXT_LENGTH + " characters and no NUL; move it to a script");
        }
        return new Body.Command(value.texts());
    }

    private static Body timer(Fields fields) {
        Yaml end = fields.oneOf("delay", "until");
        return end.key().equals("delay")
                ? new Body.Timer(end.duration(), null)
                : new Body.Timer(null, end.expression());
    }

    private static Body waiting(Fields fields) {
        Yaml awaited = fields.oneOf("file", "event", "workflow");
        if (awaited.key().equals("workflow")) {
            return new Body.WorkflowWait(
                    awaited.text(),
                    instance(fields),
                    fields.find("date").map(Yaml::expression).orElse(null));
        }
        return awaited.key().equals("file")
                ? new Body.FileWait(
                        fields.text("connection"),
                        awaited.template(),
                        fields.flag("delete", false),
                        fields.find("stable-for").map(Yaml::duration).orElse(Duration.ZERO))
                : new Body.EventWait(Names.fold(awaited.text()));
    }

    private static Template instance(Fields fields) {
        return fields.find("instance").map(Yaml::template).orElse(new Template(""));
    }

    private static List<Argument> arguments(Fields fields) {
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        return fields.entries("with", each -> {
            String name = each.key().replaceFirst("^\\$+", "");
            if (!names.add(name)) {
                each.error(name + " is given twice; letter case does not tell names apart");
            }
            return new Argument(name, new Template(each.textOrEmpty()), each.place());
        });
    }

    private Body attempt(Fields fields, String prefix) {
        TaskList tried = read(fields.require("tasks"), prefix);
        TaskList handlers = fields.find("catch")
                .filter(value -> !value.entries().isEmpty())
                .map(value -> read(value, prefix))
                .orElse(WrittenTasks.NONE);
        return new Body.Try(tried, handlers, fields.flag("reevaluate", false));
    }

    private Content worklet(Fields fields, String prefix) {
        Yaml given = fields.oneOf("tasks", "use");
        Optional<Boolean> unit = fields.find("recovery-unit").map(Yaml::flag);
        if (given.key().equals("tasks")) {
            return new Content(new Body.Worklet(read(given, prefix), unit.orElse(false)));
        }
        List<Argument> arguments = arguments(fields);
        Content missing = new Content(new Body.Worklet(WrittenTasks.NONE, unit.orElse(false)));
        if (expanding.contains(Names.fold(given.text()))) {
            given.error("worklet " + given.text() + " uses itself, so it would never end");
            return missing;
        }
        return worklets.use(given)
                .map(file -> reusable(file, prefix, unit, arguments))
                .orElse(missing);
    }

    /** @param unit what the use says of being a recovery unit */
    private Content reusable(Yaml file, String prefix, Optional<Boolean> unit, List<Argument> arguments) {
        return file.fields("a reusable worklet", fields -> {
            String name = fields.require("worklet").text();
            String description = fields.description();
            List<Variable> declared = declarations.enter(
                    fields, arguments.stream().map(Argument::name).toList());
            expanding.push(Names.fold(name));
            TaskList list = read(fields.require("tasks"), prefix);
            expanding.pop();
            declarations.leave();
            List<Variable> bound = arguments.stream()
                    .flatMap(each -> parameterFor(each, declared, file).stream())
                    .toList();
            return new Content(
                    new Body.Worklet(
                            list,
                            unit.orElse(fields.flag("recovery-unit", false)),
                            name,
                            bound.size() == arguments.size() ? arguments : List.of(),
                            bound,
                            declared.stream()
                                    .filter(each -> !each.parameter()
                                            && declarations.find(each.name()).isEmpty())
                                    .toList()),
                    fields.flag("execute-once", false),
                    description);
        });
    }

    private static Optional<Variable> parameterFor(Argument argument, List<Variable> declared, Yaml file) {
        List<Variable> parameters =
                declared.stream().filter(Variable::parameter).toList();
        Optional<Variable> found = parameters.stream()
                .filter(each -> each.name().equalsIgnoreCase(argument.name()))
                .findFirst();
        if (found.isEmpty()) {
            file.at(argument.place())
                    .unknown(
                            file.place().file() + " has no parameter " + argument.name(),
                            argument.name(),
                            parameters.stream().map(Variable::name).toList());
        }
        return found;
    }
}
