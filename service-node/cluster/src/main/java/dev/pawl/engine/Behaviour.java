package dev.pawl.engine;

import dev.pawl.definition.TaskDefinition;
import dev.pawl.wire.TaskState;

/** One of the ways in which a task does its work. Each writes the state that it is given. */
sealed interface Behaviour permits InstantTasks, WaitingTasks, DispatchedTasks, ScopeTasks, Loops, CallTasks {
    /** @throws ExpressionException before any write, to fail the task */
    void begin(TaskDefinition task, TaskState.Builder state);

    /** Brings about the ending that the state names. A task that only waits has been ended without it. */
    default void halt(TaskDefinition task, TaskState.Builder state) {
        throw new IllegalStateException(task.path() + " is " + state.getStatus() + " but has nothing to halt");
    }
}
