package dev.pawl.engine;

import dev.pawl.definition.Body;
import dev.pawl.definition.Session;
import dev.pawl.definition.Target;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.TaskOrder;
import dev.pawl.definition.Variable;
import dev.pawl.definition.VariableUses;
import dev.pawl.definition.WorkflowDefinition;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The persistent variables that a workflow assigns, and the tasks whose rows depend on each. A value that is computed
 * from such a mark, or that the mark is computed from, stands for it. Sets of tasks are positions in {@link #tasks}.
 */
final class HighWaterMarks {
    private static final Pattern INSERT = Pattern.compile("(?i)\\bINSERT\\b");

    /**
     * @param counter it only counts up and chooses no rows, so a value that is passed over loses nothing
     * @param stagers the users that leave its rows for a later task, where any run replaces them
     * @param readers the sessions that read it, or what is computed from it
     * @param setters those that assign it
     * @param feeders those that assign what it is computed from, by variable
     * @param users the sessions and commands that read or set it
     * @param needers the users, and what follows one that leaves its rows where the next run replaces them
     * @param adders the needers that would add the same rows again if it did not move
     */
    record Mark(
            Variable variable,
            boolean counter,
            BitSet stagers,
            BitSet readers,
            BitSet setters,
            Map<String, BitSet> feeders,
            BitSet users,
            BitSet needers,
            BitSet adders) {
        String name() {
            return variable.name();
        }

        /** The tasks that two runs may not both be on their way to. */
        BitSet exclusive() {
            return stagers.isEmpty() ? adders : needers;
        }
    }

    private final List<TaskDefinition> tasks;
    private final Map<String, Mark> marks = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final KeyedSets<String, String> stagedBy = new KeyedSets<>();

    HighWaterMarks(WorkflowDefinition workflow) {
        if (workflow.variables().stream().noneMatch(Variable::persistent)) {
            tasks = List.of();
            return;
        }
        TaskOrder order = new TaskOrder(workflow);
        tasks = order.tasks();
        Finder finder = new Finder(workflow, order);
        workflow.variables().stream()
                .filter(variable -> variable.persistent() && finder.setters.containsKey(variable.name()))
                .map(finder::mark)
                .filter(mark -> !mark.users().isEmpty())
                .forEach(mark -> marks.put(mark.name(), mark));
        marks.values()
                .forEach(mark -> tasks(mark.stagers()).forEach(task -> stagedBy.set(task.path(), mark.name(), true)));
    }

    /** Each after its scope and after those that link to it. */
    List<TaskDefinition> tasks() {
        return tasks;
    }

    List<Mark> all() {
        return List.copyOf(marks.values());
    }

    Optional<Mark> find(String variable) {
        return Optional.ofNullable(marks.get(variable));
    }

    /** The names of the marks whose rows the task stages. */
    List<String> stagedBy(TaskDefinition task) {
        return stagedBy.get(task.writtenPath());
    }

    Stream<TaskDefinition> tasks(BitSet set) {
        return set.stream().mapToObj(tasks::get);
    }

    private final class Finder {
        private final WorkflowDefinition workflow;
        private final VariableUses text;
        private final TaskOrder order;
        private final Map<String, BitSet> setters = new HashMap<>();
        private final Map<String, BitSet> readers = new HashMap<>();
        /** The sessions whose pre-sql or post-sql inserts by a variable. */
        private final Map<String, BitSet> inserters = new HashMap<>();

        private final Map<String, Set<String>> into = new HashMap<>();
        private final Map<String, Set<String>> from = new HashMap<>();
        private final Set<String> selecting = new TreeSet<>();
        private final Set<String> notCounted = new TreeSet<>();
        private final Map<String, TaskDefinition> truncaters = new HashMap<>();
        private final BitSet commands = new BitSet();
        private final BitSet sessions = new BitSet();
        private final BitSet adding = new BitSet();
        /** Those whose rows the next run replaces, and those of them whose rows a command can take. */
        private final BitSet staging = new BitSet();

        private final BitSet filing = new BitSet();

        Finder(WorkflowDefinition workflow, TaskOrder order) {
            this.workflow = workflow;
            this.text = new VariableUses(workflow);
            this.order = order;
            Set<String> enabled =
                    text.tasks().stream().map(TaskDefinition::path).collect(Collectors.toSet());
            for (int i = 0; i < tasks.size(); i++) {
                if (enabled.contains(tasks.get(i).path())) {
                    noteVariables(tasks.get(i), i);
                    noteWork(tasks.get(i), i);
                }
            }
        }

        Mark mark(Variable variable) {
            Set<String> derived = closure(variable.name(), into);
            Set<String> origins = closure(variable.name(), from);
            BitSet users = only(union(derived, readers), sessions::get);
            users.or(union(bounds(variable.name(), derived), readers));
            users.or(union(origins, setters));
            Map<String, BitSet> feeders = new TreeMap<>();
            for (String origin : origins) {
                if (setters.containsKey(origin)
                        && workflow.variable(origin)
                                .filter(Variable::persistent)
                                .isEmpty()) {
                    feeders.put(origin, union(Set.of(origin), setters));
                    users.or(union(Set.of(origin), readers));
                }
            }
            users = only(users, i -> sessions.get(i) || commands.get(i));
            BitSet needers = only(after(users, staging), sessions::get);
            needers.or(only(after(users, filing), commands::get));
            boolean counter = !notCounted.contains(variable.name()) && Collections.disjoint(derived, selecting);
            BitSet stagers = only(users, i -> staging.get(i) && !counter && !needers.isEmpty());
            needers.or(users);
            BitSet adders = only(needers, adding::get);
            adders.or(union(derived, inserters));
            return new Mark(
                    variable,
                    counter,
                    stagers,
                    only(union(derived, readers), sessions::get),
                    union(Set.of(variable.name()), setters),
                    feeders,
                    users,
                    needers,
                    adders);
        }

        /** The mark, and what is assigned from it before it moves. A command that reads another only reports. */
        private Set<String> bounds(String mark, Set<String> derived) {
            BitSet moved = order.after(tasks(union(Set.of(mark), setters)).toList());
            return derived.stream()
                    .filter(each -> each.equals(mark)
                            || union(Set.of(each), setters).stream().anyMatch(i -> !moved.get(i) && !sessions.get(i)))
                    .collect(Collectors.toSet());
        }

        private void noteVariables(TaskDefinition task, int position) {
            text.dependsOn(task).forEach(variable -> note(readers, variable, position));
            for (VariableUses.Assigned each : text.assignments(task)) {
                note(setters, each.variable(), position);
                from.computeIfAbsent(each.variable(), none -> new TreeSet<>()).addAll(each.from());
                each.from()
                        .forEach(origin -> into.computeIfAbsent(origin, none -> new TreeSet<>())
                                .add(each.variable()));
                String bare = each.text().replaceAll("\\s", "").toLowerCase(Locale.ROOT);
                if (!bare.contains("$$" + each.variable().toLowerCase(Locale.ROOT) + "+")) {
                    notCounted.add(each.variable());
                }
            }
        }

        private void noteWork(TaskDefinition task, int position) {
            if (task.kind() == Body.Kind.COMMAND || task.kind() == Body.Kind.CALL) {
                commands.set(position);
                staging.set(position);
                filing.set(position);
            }
            if (!(task.body() instanceof Session session) || session.isRealTime()) {
                return;
            }
            sessions.set(position);
            selecting.addAll(text.selecting(task, session));
            adding.set(position, session.isSql() && session.addsRows());
            staging.set(position, session.replacesRows());
            for (Target target : session.targets()) {
                boolean emptied = target.accumulates()
                        && Optional.ofNullable(truncaters.get(table(target)))
                                .filter(other -> order.leadsTo(order.end(other.path()), order.begin(task.path())))
                                .isPresent();
                if (target.isReplaced() || emptied) {
                    staging.set(position);
                    filing.set(position, filing.get(position) || target instanceof Target.File);
                } else if (target.accumulates() && !target.allowDuplicates()) {
                    adding.set(position);
                }
                target.statements()
                        .filter(sql -> !target.allowDuplicates()
                                && INSERT.matcher(sql.text()).find())
                        .flatMap(sql -> text.dependsOn(task, sql).stream())
                        .forEach(variable -> note(inserters, variable, position));
            }
            session.targets().stream().filter(Target::truncate).forEach(target -> truncaters.put(table(target), task));
        }

        private BitSet after(BitSet users, BitSet kind) {
            return order.after(tasks(only(users, kind::get)).toList());
        }
    }

    private static String table(Target target) {
        return target instanceof Target.Table table
                ? (table.connection() + " " + table.name().text()).toLowerCase(Locale.ROOT)
                : "";
    }

    private static void note(Map<String, BitSet> byVariable, String variable, int position) {
        byVariable.computeIfAbsent(variable, none -> new BitSet()).set(position);
    }

    private static BitSet union(Set<String> variables, Map<String, BitSet> byVariable) {
        BitSet all = new BitSet();
        variables.forEach(variable -> all.or(byVariable.getOrDefault(variable, new BitSet())));
        return all;
    }

    private static BitSet only(BitSet set, IntPredicate test) {
        return set.stream().filter(test).collect(BitSet::new, BitSet::set, BitSet::or);
    }

    private static Set<String> closure(String variable, Map<String, Set<String>> next) {
        Set<String> found = new TreeSet<>(Set.of(variable));
        Deque<String> left = new ArrayDeque<>(found);
        while (!left.isEmpty()) {
            next.getOrDefault(left.pop(), Set.of()).stream().filter(found::add).forEach(left::push);
        }
        return found;
    }
}
