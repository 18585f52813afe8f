package dev.pawl.engine;

import static dev.pawl.v1.Status.ABORTED;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.STOPPED;
import static dev.pawl.v1.Status.SUCCEEDED;

import dev.pawl.definition.Body;
import dev.pawl.definition.Task;
import dev.pawl.definition.Variable;
import dev.pawl.expression.ConfinedReads;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Bindings;
import dev.pawl.wire.RunState;
import dev.pawl.wire.TaskState;
import java.util.List;
import java.util.function.Predicate;

/** Tasks that end in the commit in which they begin: decision, assign, raise and control. */
record Instants(Walk walk) implements Behaviour {
    @Override
    public void begin(Task task, TaskState.Builder state) {
        switch (task.kind()) {
            case DECISION ->
                state.setCondition(((Body.Decision) task.body()).condition().isTrue(walk.scope(state)));
            case ASSIGN -> assign((Body.Assign) task.body(), state);
            case RAISE -> state.addOffers(Waits.event(((Body.Raise) task.body()).event()));
            case CONTROL -> {
                control(task, state, ((Body.Control) task.body()).action());
                return;
            }
            default -> throw new IllegalArgumentException(task.kind() + " is not instant");
        }
        walk.finish(task, state, SUCCEEDED, "");
    }

    /** Sets the run's variables. */
    static void assignTo(Walk walk, List<Binding> assignments) {
        if (!assignments.isEmpty()) {
            RunState run = walk.run().state();
            walk.ledger()
                    .write(run.toBuilder()
                            .clearVariables()
                            .addAllVariables(new Values(run.getVariablesList())
                                    .putAll(assignments)
                                    .list()));
        }
    }

    /** Sets the run's variables, and keeps in the task what takes that back. */
    static void assignUndoably(Walk walk, TaskState.Builder state) {
        Values assigned = new Values(state.getAssignmentsList());
        walk.run().state().getVariablesList().stream()
                .filter(before -> assigned.find(before.getName()).isPresent())
                .forEach(before -> state.getVariablesBuilder().addValues(before));
        if (state.getAssignmentsCount() > 0) {
            state.setSequence(walk.ledger().nextToken());
        }
        assignTo(walk, state.getAssignmentsList());
    }

    /** Takes back what a task assigned, except what has been assigned since, and the variables that stay. */
    static void undo(Walk walk, TaskState task, Predicate<String> stays) {
        Values current = new Values(walk.run().state().getVariablesList());
        Values assigned = new Values(task.getAssignmentsList());
        assignTo(
                walk,
                task.getVariables().getValuesList().stream()
                        .filter(before -> current.find(before.getName()).equals(assigned.find(before.getName()))
                                && !stays.test(before.getName()))
                        .toList());
    }

    /** Whether the task exists to make something fail, so that a recovery which comes by it must fail again. */
    static boolean failsAScope(Task task) {
        return task.body() instanceof Body.Control control
                && (control.action() == Body.Control.Action.FAIL_PARENT
                        || control.action() == Body.Control.Action.FAIL_WORKFLOW);
    }

    private void assign(Body.Assign assign, TaskState.Builder state) {
        Values assigned = new Values(List.of());
        for (Body.Assignment each : assign.assignments()) {
            Variable variable = walk.workflow().variable(each.variable()).orElseThrow();
            RunScope scope =
                    walk.scope(state.clone().setVariables(Bindings.newBuilder().addAllValues(assigned.list())));
            assigned.put(Values.confined(
                    Values.binding(variable.name(), each.value().evaluate(scope).to(variable.type())),
                    ConfinedReads.occurIn(scope, each.value()::evaluate)));
        }
        assignUndoably(walk, state.addAllAssignments(assigned.list()));
        new Saving(walk).withTask(assigned.list());
    }

    private void control(Task task, TaskState.Builder state, Body.Control.Action action) {
        String by = " by the control task " + task.path();
        Task scope = walk.task(
                switch (action) {
                    case FAIL_ME, FAIL_PARENT, STOP_PARENT, ABORT_PARENT -> task.parentPath();
                    case FAIL_WORKFLOW, STOP_WORKFLOW, ABORT_WORKFLOW -> LiveRun.ROOT;
                });
        switch (action) {
            case FAIL_ME -> {
                walk.finish(task, state, FAILED, "it is a control task that fails itself");
                return;
            }
            case FAIL_PARENT, FAIL_WORKFLOW ->
                walk.ledger().write(walk.edit(scope).setFailure("failed" + by));
            case STOP_PARENT, STOP_WORKFLOW -> walk.halt(scope, STOPPED, "stopped" + by);
            case ABORT_PARENT, ABORT_WORKFLOW -> walk.halt(scope, ABORTED, "aborted" + by);
        }
        walk.finish(task, state, SUCCEEDED, "");
    }
}
