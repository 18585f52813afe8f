package dev.pawl.definition;

import dev.pawl.expression.Expression;
import dev.pawl.expression.Operation;
import dev.pawl.expression.Term;
import dev.pawl.spi.Place;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the uses of a variable whose result depends on which comes first. A run has one value for each variable, so
 * links must order an assignment and every other use.
 *
 * <p>Validation refuses two uses that are unordered and happen under the same conditions. Whether two under different
 * conditions both happen shows only in a run, so the engine asks here before each use of such a variable.
 */
public final class Races {
    /** What the searches of one validation may cost. A race beyond that is found in the run. */
    private static final long MOST_STEPS = 20_000_000;
    /** Up to this many rivals, their searches are used, which serve all the readers of the variable. */
    private static final int FEW = 16;

    private static final String READS = "reads";
    private static final String ADDS = "adds";

    /**
     * One use of a variable.
     *
     * @param path the task, or for a link's condition the task that it leaves
     * @param owner the scope whose own value it is; empty for the run's
     * @param sort equal for uses that give the same in any order; null for one that tolerates no other
     */
    public record Use(
            String variable,
            String owner,
            String path,
            boolean byLink,
            @Nullable Object sort,
            Place place) {
        private String key() {
            return owner + " " + variable;
        }

        public boolean assigns() {
            return !READS.equals(sort);
        }

        boolean tolerates(Use other) {
            return sort != null && sort.equals(other.sort);
        }

        String described() {
            return (byLink ? "a link from " : "") + path + (assigns() ? " assigns" : " reads");
        }
    }

    /** How far a use has come in a run. */
    public enum Progress {
        NOT_BEGUN,
        UNDER_WAY,
        OVER
    }

    /** What a run knows. */
    public interface Run {
        Progress progress(Use use);

        /** Whether the task may be running later than its links say, as in a recovery. */
        boolean isRepeating(String path);
    }

    private record Doubt(Use first, Use second) {}

    private record Site(String path, boolean byLink) {}

    private final Map<String, List<Use>> uses;
    private final @Nullable TaskOrder order;
    private final List<Doubt> doubts = new ArrayList<>();
    /** Of the variables whose uses are not known to be in order: all uses, and those that assign. */
    private final Map<String, List<Use>> watched = new HashMap<>();

    private final Map<String, List<Use>> assigning = new HashMap<>();
    private final Map<Site, List<Use>> watchedBySite = new HashMap<>();

    public Races(WorkflowDefinition workflow) {
        uses = uses(workflow);
        order = uses.isEmpty() ? null : new TaskOrder(workflow);
        uses.forEach((variable, all) -> {
            all.removeIf(use -> moment(use).rank() < 0);
            all.sort(Comparator.comparingInt(use -> moment(use).rank()));
            if (!isInOrder(all)) {
                watched.put(variable, all);
                assigning.put(variable, all.stream().filter(Use::assigns).toList());
                all.forEach(use -> watchedBySite
                        .computeIfAbsent(new Site(use.path(), use.byLink()), site -> new ArrayList<>())
                        .add(use));
            }
        });
    }

    /** What is wrong if the task begins now, or if its links are evaluated now. */
    public Optional<String> conflict(String path, boolean byLink, Run run) {
        for (Use use : watchedBySite.getOrDefault(new Site(path, byLink), List.of())) {
            List<Use> rivals = (use.assigns() ? watched : assigning)
                    .getOrDefault(use.key(), List.of()).stream()
                            .filter(other ->
                                    other != use && !use.tolerates(other) && run.progress(other) != Progress.NOT_BEGUN)
                            .toList();
            for (Use rival : rivals) {
                boolean fromRival = !use.assigns() && rivals.size() <= FEW;
                boolean inOrder = precedes(rival, use, fromRival)
                        ? !rival.assigns() || run.progress(rival) == Progress.OVER
                        : precedes(use, rival, !fromRival) && run.isRepeating(path);
                if (!inOrder) {
                    return Optional.of(message(use, rival));
                }
            }
        }
        return Optional.empty();
    }

    void validate(WorkflowDefinition workflow, Faults faults) {
        if (workflow.hasLoops()) {
            uses.values().forEach(all -> checkIterations(workflow, all, faults));
        }
        if (doubts.isEmpty()) {
            return;
        }
        Conditions conditions = new Conditions(workflow, order().tasks());
        Set<String> reported = new HashSet<>();
        for (Doubt doubt : doubts) {
            Use first = doubt.first();
            Use second = doubt.second();
            if (order().steps() < MOST_STEPS
                    && !reported.contains(first.variable())
                    && conditions.meet(first.path(), second.path())
                    && !precedes(first, second, first.assigns())
                    && !precedes(second, first, !first.assigns())) {
                reported.add(first.variable());
                faults.error(second.place(), message(second, first));
            }
        }
    }

    /** Iterations that may run in any order can share a variable only if all do the same to it. */
    private static void checkIterations(WorkflowDefinition workflow, List<Use> all, Faults faults) {
        Map<String, List<Use>> byLoop = new TreeMap<>();
        for (Use use : all) {
            workflow.around(use.path()).stream()
                    .takeWhile(scope -> !scope.path().equals(use.owner()))
                    .filter(scope -> scope.body() instanceof ForEach loop && !loop.isInOrder())
                    .forEach(loop -> byLoop.computeIfAbsent(loop.path(), none -> new ArrayList<>())
                            .add(use));
        }
        byLoop.forEach((loop, inside) -> inside.stream()
                .filter(Use::assigns)
                .findFirst()
                .filter(first -> !inside.stream().allMatch(first::tolerates))
                .ifPresent(first -> faults.error(
                        first.place(),
                        first.described() + " $$" + first.variable() + " in iterations of " + loop
                                + " that need not run in order. They share it, since it is read outside the loop. Use"
                                + " another variable inside the loop, and only add to this one ("
                                + first.variable() + ": $$" + first.variable() + " + ...)")));
    }

    private static String message(Use use, Use other) {
        return use.described() + " $$" + use.variable() + " while " + other.described() + " it (" + other.place()
                + "), and nothing makes one wait for the other. Both use the run's one value; put one"
                + " after the other, or give each branch a variable of its own";
    }

    private boolean precedes(Use first, Use second, boolean searchFromFirst) {
        return moment(first).surelyPrecedes(moment(second))
                || (searchFromFirst
                        ? order().leadsTo(moment(first), moment(second))
                        : order().comesFrom(moment(second), moment(first)));
    }

    /** Neighbours that tolerate each other form a group. All is in order if each group precedes the next. */
    private boolean isInOrder(List<Use> sorted) {
        int known = doubts.size();
        boolean complete = true;
        List<Use> previous = List.of();
        for (int from = 0, to; from < sorted.size(); from = to) {
            to = from + 1;
            while (to < sorted.size() && sorted.get(from).tolerates(sorted.get(to))) {
                to++;
            }
            List<Use> group = sorted.subList(from, to);
            if (!previous.isEmpty()) {
                Use last = previous.get(previous.size() - 1);
                previous.forEach(use -> doubt(use, group.get(0)));
                group.stream().skip(1).forEach(use -> doubt(last, use));
                complete &= previous.size() == 1 || group.size() == 1;
            }
            previous = group;
        }
        return complete && doubts.size() == known;
    }

    private void doubt(Use first, Use second) {
        if (!moment(first).surelyPrecedes(moment(second))) {
            doubts.add(new Doubt(first, second));
        }
    }

    private TaskOrder order() {
        return Objects.requireNonNull(order);
    }

    private TaskOrder.Moment moment(Use use) {
        return use.byLink() ? order().end(use.path()) : order().begin(use.path());
    }

    /** Of the variables that something assigns. */
    private static Map<String, List<Use>> uses(WorkflowDefinition workflow) {
        VariableUses text = new VariableUses(workflow);
        List<TaskDefinition> tasks = workflow.variables().isEmpty() ? List.of() : text.tasks();
        Map<String, List<Use>> uses = new TreeMap<>();
        OwnVariables scopes = new OwnVariables(workflow);
        tasks.forEach(task -> text.assignments(task)
                .forEach(each -> uses.putIfAbsent(
                        scopes.owner(task.path(), each.variable()) + " " + each.variable(), new ArrayList<>())));
        for (TaskDefinition task : uses.isEmpty() ? List.<TaskDefinition>of() : tasks) {
            List<VariableUses.Assigned> assignments = text.assignments(task);
            Set<String> assigned =
                    assignments.stream().map(VariableUses.Assigned::variable).collect(Collectors.toSet());
            List<Use> own = new ArrayList<>();
            assigned.forEach(variable -> own.add(new Use(
                    variable,
                    scopes.owner(task.path(), variable),
                    task.path(),
                    false,
                    sort(task, variable, assignments),
                    task.place())));
            text.reads(task).stream()
                    .filter(Predicate.not(assigned::contains))
                    .forEach(variable -> own.add(new Use(
                            variable, scopes.owner(task.path(), variable), task.path(), false, READS, task.place())));
            for (Link link : task.after()) {
                Conditions.source(workflow, task, link)
                        .ifPresent(from -> text.reads(task, link)
                                .forEach(variable -> own.add(new Use(
                                        variable,
                                        scopes.owner(task.path(), variable),
                                        from.path(),
                                        true,
                                        READS,
                                        link.place()))));
            }
            own.stream()
                    .filter(use -> uses.containsKey(use.key()))
                    .forEach(use -> Objects.requireNonNull(uses.get(use.key())).add(use));
        }
        return uses;
    }

    /** Whether the task does nothing with the variable but add to it. */
    static boolean onlyAdds(TaskDefinition task, String variable) {
        return task.body() instanceof Body.Assign assign
                && assign.assignments().stream()
                        .anyMatch(each -> each.variable().equalsIgnoreCase(variable))
                && assign.assignments().stream()
                        .noneMatch(each -> !each.variable().equalsIgnoreCase(variable)
                                && VariableUses.in(each.value().term()).anyMatch(variable::equalsIgnoreCase))
                && ADDS.equals(sort(task, variable, List.of()));
    }

    /** Assign tasks that only add to a number give the same in any order, as do those that assign one constant. */
    private static @Nullable Object sort(
            TaskDefinition task, String variable, List<VariableUses.Assigned> assignments) {
        if (!(task.body() instanceof Body.Assign assign)
                || assignments.stream()
                        .anyMatch(each ->
                                !each.variable().equals(variable) && each.from().contains(variable))) {
            return null;
        }
        Term term = assign.assignments().stream()
                .filter(each -> each.variable().equalsIgnoreCase(variable))
                .map(Body.Assignment::value)
                .map(Expression::term)
                .findFirst()
                .orElseThrow();
        if (term instanceof Term.Literal) {
            return term;
        }
        return term instanceof Term.Call call
                        && (call.operation() == Operation.ADD || call.operation() == Operation.SUBTRACT)
                        && call.arguments().get(0) instanceof Term.Name name
                        && name.text().equalsIgnoreCase("$$" + variable)
                        && VariableUses.in(call.arguments().get(1)).noneMatch(variable::equalsIgnoreCase)
                ? ADDS
                : null;
    }
}
