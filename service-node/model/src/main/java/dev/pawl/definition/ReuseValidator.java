package dev.pawl.definition;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Refuses what iterations, or uses of a worklet with different arguments, would wrongly share. */
record ReuseValidator(WorkflowDefinition workflow, Faults faults) {
    private static final String INSTEAD =
            "Move that work into a workflow of its own, and call it with an instance for each";

    void validate() {
        VariableUses text = new VariableUses(workflow);
        Map<String, TaskDefinition> firstUses = new HashMap<>();
        for (TaskDefinition task : text.tasks()) {
            List<TaskDefinition> around = workflow.around(task.path());
            if (around.stream().anyMatch(scope -> scope.kind() == Body.Kind.FOR_EACH)) {
                inLoop(task, around);
            }
            Optional<TaskDefinition> varying = around.stream()
                    .filter(scope -> !scope.body().bound().isEmpty())
                    .findFirst();
            if (task.executeOnce()
                    && Stream.concat(
                                    Stream.of(task),
                                    around.stream().takeWhile(scope -> scope.kind() != Body.Kind.FOR_EACH))
                            .anyMatch(each -> each.kind() == Body.Kind.WORKLET
                                    && !each.body().arguments().isEmpty())) {
                faults.error(
                        task.place(),
                        task.name() + " is execute-once, so of the uses with different arguments only one would run it;"
                                + " remove execute-once, or with");
            }
            varying.ifPresent(scope -> text.assignments(task).stream()
                    .map(VariableUses.Assigned::variable)
                    .filter(name -> workflow.variable(name).orElseThrow().persistent())
                    .filter(name -> around.stream().anyMatch(each -> each.kind() == Body.Kind.FOR_EACH)
                            || isRepeated(scope, firstUses.computeIfAbsent(name + " " + task.place(), none -> scope)))
                    .forEach(name -> faults.error(
                            task.place(),
                            "a run saves one value of the persistent $$" + name + ", which every iteration or use of "
                                    + scope.name() + " would set. " + INSTEAD)));
        }
        if (workflow.hasLoops()) {
            OwnVariables scopes = new OwnVariables(workflow);
            text.tasks()
                    .forEach(task -> text.assignments(task).stream()
                            .map(VariableUses.Assigned::variable)
                            .filter(name -> Races.onlyAdds(task, name))
                            .forEach(name -> workflow.task(scopes.owner(task.path(), name))
                                    .filter(owner -> owner.kind() == Body.Kind.FOR_EACH)
                                    .ifPresent(loop -> faults.warning(
                                            task.place(),
                                            "$$" + name + " starts anew in each iteration of " + loop.name()
                                                    + ", since nothing outside the loop reads it"))));
        }
    }

    private static boolean isRepeated(TaskDefinition use, TaskDefinition first) {
        return !use.path().equals(first.path());
    }

    /** The tables and files that it empties, under a name that is the same in every iteration. */
    private Stream<String> replaced(Session session) {
        return Stream.concat(
                        session.targets().stream()
                                .filter(Target::isReplaced)
                                .filter(target ->
                                        !(target instanceof Target.File file && file.fileNameColumn() != null))
                                .map(target -> target.name().text()),
                        session.tables().emptied.stream())
                .filter(name -> Pattern.compile("\\$\\$\\{?(\\w+)")
                        .matcher(name)
                        .results()
                        .allMatch(used -> workflow.parameters().stream()
                                .anyMatch(each -> each.name().equalsIgnoreCase(used.group(1)))));
    }

    private void inLoop(TaskDefinition task, List<TaskDefinition> around) {
        List<TaskDefinition> loops =
                around.stream().filter(scope -> scope.body() instanceof ForEach).toList();
        task.session().stream().flatMap(this::replaced).limit(1).forEach(name -> {
            String shared = "every iteration of " + loops.get(0).name() + " replaces " + name;
            if (loops.stream().anyMatch(loop -> ((ForEach) loop.body()).parallel() > 1)) {
                faults.error(
                        task.place(), shared + ", while others use it. Put the item into its name, or remove parallel");
            } else if (around.get(0).body().children().stream()
                            .mapToInt(list -> list.all().size())
                            .sum()
                    == 1) {
                faults.warning(task.place(), shared + ", so only the last one's rows stay");
            }
        });
        if (task.session().filter(Session::isRealTime).isPresent()) {
            faults.error(
                    task.place(), "a real-time session keeps one restart state, so it cannot be in a loop. " + INSTEAD);
        }
        boolean reusable = Stream.concat(
                        Stream.of(task), around.stream().takeWhile(scope -> scope.kind() != Body.Kind.FOR_EACH))
                .anyMatch(each -> each.body() instanceof Body.Worklet worklet && worklet.reusable() != null);
        if (task.executeOnce() && !reusable) {
            faults.error(
                    task.place(),
                    "in a loop, execute-once is only for a reusable worklet; put " + task.name()
                            + " before the loop, or remove execute-once");
        }
    }
}
