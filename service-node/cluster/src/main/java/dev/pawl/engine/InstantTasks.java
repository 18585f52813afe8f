package dev.pawl.engine;

import static dev.pawl.v1.Status.ABORTED;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.STOPPED;
import static dev.pawl.v1.Status.SUCCEEDED;

import dev.pawl.definition.Body;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.Variable;
import dev.pawl.expression.ConfinedReads;
import dev.pawl.wire.Bindings;
import dev.pawl.wire.TaskState;
import java.util.List;
import java.util.function.Predicate;

/** Tasks that end in the commit in which they begin: decision, assign, raise and control. */
record InstantTasks(RunAdvance advance) implements Behaviour {
    @Override
    public void begin(TaskDefinition task, TaskState.Builder state) {
        task.body().accept(new Body.Visitor() {
            @Override
            public void decision(Body.Decision decision) {
                advance.finish(
                        task, state.setCondition(decision.condition().isTrue(advance.scope(state))), SUCCEEDED, "");
            }

            @Override
            public void assign(Body.Assign assign) {
                InstantTasks.this.assign(assign, state);
                advance.finish(task, state, SUCCEEDED, "");
            }

            @Override
            public void raise(Body.Raise raise) {
                advance.finish(
                        task, state.addAllOffers(new WaitingTasks(advance).raised(task, raise.event())), SUCCEEDED, "");
            }

            @Override
            public void control(Body.Control control) {
                InstantTasks.this.control(task, state, control.action());
            }

            @Override
            public void other(Body body) {
                throw new IllegalArgumentException(body.kind() + " is not instant");
            }
        });
    }

    /** Sets the run's variables, and keeps in the task what takes that back. */
    static void assignUndoably(RunAdvance advance, TaskState.Builder state) {
        RunValues assigned = new RunValues(state.getAssignmentsList());
        new ScopeValues(advance)
                .visible(state.getPath()).list().stream()
                        .filter(before -> assigned.find(before.getName()).isPresent())
                        .forEach(before -> state.getVariablesBuilder().addValues(before));
        if (state.getAssignmentsCount() > 0) {
            state.setSequence(advance.decisions().nextToken().value());
        }
        new ScopeValues(advance).assign(state.getPath(), state.getAssignmentsList());
    }

    /** Takes back what a task assigned, except what has been assigned since, and the variables that stay. */
    static void undo(RunAdvance advance, TaskState task, Predicate<String> stays) {
        RunValues current = new ScopeValues(advance).visible(task.getPath());
        RunValues assigned = new RunValues(task.getAssignmentsList());
        new ScopeValues(advance)
                .assign(
                        task.getPath(),
                        task.getVariables().getValuesList().stream()
                                .filter(before -> current.find(before.getName()).equals(assigned.find(before.getName()))
                                        && !stays.test(before.getName()))
                                .toList());
    }

    /** Whether the task exists to make something fail, so that a recovery which comes by it must fail again. */
    static boolean failsAScope(TaskDefinition task) {
        return task.body() instanceof Body.Control control
                && (control.action() == Body.Control.Action.FAIL_PARENT
                        || control.action() == Body.Control.Action.FAIL_WORKFLOW);
    }

    private void assign(Body.Assign assign, TaskState.Builder state) {
        RunValues assigned = new RunValues(List.of());
        for (Body.Assignment each : assign.assignments()) {
            Variable variable = advance.workflow().variable(each.variable()).orElseThrow();
            RunScope scope = advance.scope(
                    state.clone().setVariables(Bindings.newBuilder().addAllValues(assigned.list())));
            assigned.put(RunValues.confined(
                    RunValues.binding(
                            variable.name(), each.value().evaluate(scope).to(variable.type())),
                    ConfinedReads.occurIn(scope, each.value()::evaluate)));
        }
        assignUndoably(advance, state.addAllAssignments(assigned.list()));
        new VariableSaving(advance).withTask(assigned.list());
    }

    private void control(TaskDefinition task, TaskState.Builder state, Body.Control.Action action) {
        String by = " by the control task " + task.path();
        TaskDefinition scope = advance.task(
                switch (action) {
                    case FAIL_ME, FAIL_PARENT, STOP_PARENT, ABORT_PARENT -> task.parentPath();
                    case FAIL_WORKFLOW, STOP_WORKFLOW, ABORT_WORKFLOW -> LiveRun.ROOT;
                });
        switch (action) {
            case FAIL_ME -> {
                advance.finish(task, state, FAILED, "it is a control task that fails itself");
                return;
            }
            case FAIL_PARENT, FAIL_WORKFLOW ->
                advance.decisions().write(advance.edit(scope).setFailure("failed" + by));
            case STOP_PARENT, STOP_WORKFLOW -> advance.halt(scope, STOPPED, "stopped" + by);
            case ABORT_PARENT, ABORT_WORKFLOW -> advance.halt(scope, ABORTED, "aborted" + by);
        }
        advance.finish(task, state, SUCCEEDED, "");
    }
}
