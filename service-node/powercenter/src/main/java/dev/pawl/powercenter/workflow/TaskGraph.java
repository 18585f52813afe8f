package dev.pawl.powercenter.workflow;

import dev.pawl.expression.Expression;
import dev.pawl.expression.TaskField;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.TaskInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.mapping.DollarNames;
import dev.pawl.powercenter.mapping.WorkflowContext;
import dev.pawl.powercenter.mapping.WorkflowVariables;
import dev.pawl.powercenter.mapping.YamlTree;
import dev.pawl.powercenter.sql.Translator;
import dev.pawl.powercenter.sql.UniqueNames;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The tasks and links of a workflow or a worklet. It writes out where PowerCenter differs from Pawl's defaults: a link
 * fires however its task ended, and a failed task does not fail its parent.
 */
public final class TaskGraph {
    public static final String UNFORESEEN = "the importer failed on it with ";

    private static final Pattern EXPRESSION_PART =
            Pattern.compile("'[^']*+'|(?:--|//)[^\\n]*+|\\$\\$\\w+|\\$([\\p{L}\\w#@]+)(?:\\.(\\w+))?");
    private static final Set<TaskField> OF_WHOLE_TASK = EnumSet.range(TaskField.STATUS, TaskField.END_TIME);

    private final TaskInstance container;
    private final DollarNames names;
    private final String prefix;
    private final WorkflowContext workflow;
    private final Map<String, TaskInstance> items = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, Map<String, Object>> trees = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, Optional<String>> countsPaths = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, List<Element>> incoming = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private boolean needsStart;

    /** @param prefix the container's path and a dot; empty at the top */
    TaskGraph(TaskInstance container, DollarNames names, String prefix) {
        this.container = container;
        this.names = names;
        this.prefix = prefix;
        this.workflow = names.workflow();
        container.children().forEach(item -> items.put(item.name(), item));
        container
                .element()
                .all("WORKFLOWLINK")
                .forEach(link -> incoming.computeIfAbsent(link.get("TOTASK"), task -> new ArrayList<>())
                        .add(link));
    }

    /** Declares a workflow's or a worklet's own variables, and gives the names that hold inside it. */
    static DollarNames declare(TaskInstance container, DollarNames outer) {
        Map<String, WorkflowVariables.Declared> scope = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        scope.putAll(outer.scope());
        WorkflowVariables variables = outer.workflow().variables();
        for (Element own : container.element().all("WORKFLOWVARIABLE")) {
            if (own.is("USERDEFINED")) {
                String name = own.name().replaceFirst("^\\$+", "");
                Value initial = WorkflowVariables.initialOf(container
                        .instance()
                        .named("WORKFLOWVARIABLE", own.name())
                        .orElse(own));
                List<Element> given = container.instance().all("VALUEPAIR").stream()
                        .filter(pair ->
                                !pair.is("REVERSEASSIGNMENT") && pair.name().equalsIgnoreCase(own.name()))
                        .toList();
                boolean steady = !container.changes(own.name()) && given.isEmpty() && !own.is("ISPERSISTENT");
                boolean handedOn = !container.changes(own.name())
                        && scope.containsKey(name)
                        && given.stream().anyMatch(pair -> pair.get("VALUE").equalsIgnoreCase(own.name()));
                if (!handedOn) {
                    WorkflowVariables.Declared declared = variables
                            .find(name)
                            .filter(each -> steady && each.steady() && initial.equals(each.initial()))
                            .orElseGet(() -> variables.add(
                                    name,
                                    WorkflowVariables.typeOf(own),
                                    initial,
                                    own.is("ISPERSISTENT")
                                            ? WorkflowVariables.Role.PERSISTENT
                                            : WorkflowVariables.Role.VARIABLE,
                                    steady));
                    if (!declared.name().equalsIgnoreCase(name)) {
                        outer.workflow()
                                .notes()
                                .add(container.name() + ": " + own.name() + " is now $$" + declared.name()
                                        + "; rename it in parameter files");
                    }
                    scope.put(name, declared);
                }
            }
        }
        return new DollarNames(outer.workflow(), scope, container.name(), null, "");
    }

    Map<String, Object> write() {
        List<TaskInstance> reached = inOrder();
        List<TaskInstance> tasks = Stream.concat(reached.stream(), container.children().stream())
                .distinct()
                .filter(item -> !isStart(item))
                .toList();
        // Sessions come first, because an expression must know where their row counts ended up.
        tasks.stream()
                .sorted(Comparator.comparing(item -> !item.type().equals("Session")))
                .forEach(item -> trees.put(item.name(), body(item)));
        Map<String, Object> written = new LinkedHashMap<>();
        Set<TaskInstance> linked = Collections.newSetFromMap(new IdentityHashMap<>());
        linked.addAll(reached);
        for (TaskInstance item : tasks) {
            Map<String, Object> tree = Objects.requireNonNull(trees.get(item.name()));
            workflow.written().putIfAbsent(prefix + name(item), new WorkflowContext.Written(item, tree, Map.of()));
            try {
                if (!linked.contains(item)) {
                    workflow.notes()
                            .add(item.name() + ": "
                                    + (incoming.containsKey(item.name())
                                            ? "a link comes to it from a task that never runs"
                                            : "no link leads to it, so it never runs"));
                }
                workflow.noteUnknown(item.name(), item.element());
                YamlTree.prepend(tree, Unconvertible.in("a link to it", () -> common(item)));
            } catch (Unconvertible e) {
                tree.put("unconverted", e.reason());
            }
            written.put(name(item), tree);
        }
        if (needsStart || written.isEmpty()) {
            YamlTree.prepend(written, Map.of(start(), YamlTree.map("decision", "TRUE")));
        }
        return written;
    }

    private String start() {
        return items.values().stream()
                .filter(TaskGraph::isStart)
                .map(TaskGraph::name)
                .findFirst()
                .orElse("Start");
    }

    private static boolean isStart(TaskInstance item) {
        return item.type().equals("Start");
    }

    private static String name(TaskInstance item) {
        return UniqueNames.plain(item.name());
    }

    /** Each task after those that lead to it, which is how a person reads them. */
    private List<TaskInstance> inOrder() {
        Map<String, List<String>> successors = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        Map<String, Integer> waiting = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        incoming.forEach((task, links) -> {
            waiting.put(task, links.size());
            links.forEach(link -> successors
                    .computeIfAbsent(link.get("FROMTASK"), from -> new ArrayList<>())
                    .add(task));
        });
        List<TaskInstance> ordered = new ArrayList<>();
        Deque<TaskInstance> ready = container.children().stream()
                .filter(TaskGraph::isStart)
                .collect(Collectors.toCollection(ArrayDeque::new));
        while (!ready.isEmpty()) {
            ordered.add(ready.peek());
            for (String next : successors.getOrDefault(ready.pop().name(), List.of())) {
                if (waiting.merge(next, -1, Integer::sum) == 0 && items.containsKey(next)) {
                    ready.push(items.get(next));
                }
            }
        }
        return ordered;
    }

    private Map<String, Object> body(TaskInstance item) {
        try {
            if (!item.failure().isEmpty()) {
                throw new Unconvertible(item.failure());
            }
            if (item.graph() != null) {
                SessionTask session = new SessionTask(item, item.graph(), name(item), prefix + name(item), names);
                Map<String, Object> tree = session.write();
                countsPaths.put(item.name(), session.countsPath());
                return tree;
            }
            return item.type().equals("Worklet")
                    ? worklet(item)
                    : SimpleTasks.body(
                            item,
                            names.at(item.name()),
                            this::expression,
                            prefix.isEmpty() ? "WORKFLOWSTARTTIME" : "$" + name(container) + ".StartTime",
                            prefix);
        } catch (RuntimeException | StackOverflowError e) {
            // Whatever one odd task does to the importer must not cost the other workflows their import.
            boolean foreseen = e instanceof Unconvertible || e instanceof ExpressionException;
            String kind =
                    item.type().equals("Session") ? "session" : item.type().equals("Decision") ? "decision" : "command";
            return YamlTree.map(
                    kind,
                    YamlTree.NULL,
                    "unconverted",
                    foreseen ? e.getMessage() : (UNFORESEEN + e).replaceAll("\\R", " "));
        }
    }

    /** Variable assignments put one more worklet of the same name around it, as a session's do. */
    private Map<String, Object> worklet(TaskInstance item) {
        DollarNames inner = declare(item, names);
        Map<String, Object> before = new LinkedHashMap<>();
        Map<String, Object> after = new LinkedHashMap<>();
        for (Element pair : item.instance().ordered("VALUEPAIR", "EXECORDER")) {
            boolean back = pair.is("REVERSEASSIGNMENT");
            String target = (back ? names : inner).declared(pair.name()).name();
            String source = (back ? inner : names).declared(pair.get("VALUE")).name();
            if (!target.equals(source)) {
                (back ? after : before).put(target, new MixedTypes(names).assigned(target, "$$" + source));
            }
        }
        boolean alone = before.isEmpty() && after.isEmpty();
        String path = prefix + name(item) + (alone ? "" : "." + name(item));
        Map<String, Object> worklet = YamlTree.map(
                "after",
                before.isEmpty() ? null : List.of("start_values"),
                "worklet",
                YamlTree.map("tasks", new TaskGraph(item, inner, path + ".").write()));
        return alone
                ? worklet
                : YamlTree.map(
                        "worklet",
                        YamlTree.map(
                                "tasks",
                                YamlTree.map(
                                        "start_values",
                                        before.isEmpty() ? null : YamlTree.map("assign", before),
                                        name(item),
                                        worklet,
                                        "end_values",
                                        after.isEmpty()
                                                ? null
                                                : YamlTree.map(
                                                        "after",
                                                        List.of(YamlTree.map("task", name(item), "status", "any")),
                                                        "assign",
                                                        after))));
    }

    private Map<String, Object> common(TaskInstance item) {
        Element instance = item.instance();
        boolean any = instance.get("TREAT_INPUTLINK_AS_AND").equals("NO");
        List<Element> links = incoming.getOrDefault(item.name(), List.of());
        needsStart |= links.isEmpty();
        List<Object> after = links.isEmpty()
                ? List.of(YamlTree.map("task", start(), "when", "FALSE"))
                : any && links.stream().anyMatch(this::isOpenFromStart)
                        ? List.of()
                        : links.stream()
                                .filter(link -> !isOpenFromStart(link))
                                .map(this::link)
                                .toList();
        return YamlTree.map(
                "description", YamlTree.description(item.element()),
                "after", after,
                "join", any && after.size() > 1 ? "any" : null,
                "disabled", instance.get("ISENABLED").equals("NO") ? true : null,
                "fail-parent", instance.is("FAIL_PARENT_IF_INSTANCE_FAILS") ? null : false,
                "fail-parent-if-not-run", instance.is("FAIL_PARENT_IF_INSTANCE_DID_NOT_RUN") ? true : null,
                "resources",
                        instance.all("RESOURCEREFERENCE").stream()
                                .map(Element::name)
                                .toList());
    }

    private TaskInstance item(String name) {
        return Optional.ofNullable(items.get(name)).orElseThrow(() -> new Unconvertible("there is no task " + name));
    }

    private boolean isOpenFromStart(Element link) {
        return isStart(item(link.get("FROMTASK")))
                && (Translator.isBlank(link.get("CONDITION")) || asks(link, "SUCCEEDED"));
    }

    /** Whether the link's whole condition is that its own task has this status. */
    private static boolean asks(Element link, String status) {
        return link.get("CONDITION")
                .replaceAll("\\s", "")
                .equalsIgnoreCase("$" + link.get("FROMTASK") + ".Status=" + status);
    }

    private Object link(Element link) {
        TaskInstance from = item(link.get("FROMTASK"));
        needsStart |= isStart(from);
        // A disabled task lets Pawl's plain link fire, but has neither status.
        if (!from.instance().get("ISENABLED").equals("NO") && (asks(link, "SUCCEEDED") || asks(link, "FAILED"))) {
            return asks(link, "SUCCEEDED") ? name(from) : YamlTree.map("task", name(from), "status", "failed");
        }
        return YamlTree.map(
                "task",
                name(from),
                "status",
                "any",
                "when",
                Translator.isBlank(link.get("CONDITION"))
                        ? null
                        : expression(link.get("CONDITION"), Optional.of(ValueType.BOOLEAN)));
    }

    /** The language is the same, so names change, and conversions are written out. */
    private String expression(String text, Optional<ValueType> wanted) {
        Expression.parse(text);
        String renamed = EXPRESSION_PART.matcher(text.replace("\r", "").strip()).replaceAll(part -> {
            String found = part.group();
            if (part.group(2) != null) {
                found = "$" + owner(item(part.group(1)), part.group(2)) + "." + part.group(2);
            } else if (found.startsWith("$") && DollarNames.builtIn(found).isEmpty()) {
                found = "$$" + names.declared(found).name();
            }
            return Matcher.quoteReplacement(found);
        });
        return new MixedTypes(names).rewrite(renamed, wanted);
    }

    private String owner(TaskInstance task, String field) {
        needsStart |= isStart(task);
        if (TaskField.find(field).filter(OF_WHOLE_TASK::contains).isPresent()) {
            return name(task);
        }
        return countsPaths
                .getOrDefault(task.name(), Optional.of(name(task)))
                .orElseThrow(
                        () -> new Unconvertible(task.name() + " became several sessions, so it has no one " + field));
    }
}
