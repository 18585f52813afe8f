package dev.pawl.engine;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.RUNNING;
import static dev.pawl.v1.Status.STATUS_UNSPECIFIED;
import static dev.pawl.v1.Status.SUCCEEDED;

import com.google.common.math.LongMath;
import dev.pawl.definition.Body;
import dev.pawl.definition.ForEach;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.Variable;
import dev.pawl.definition.VariableUses;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.wire.Binding;
import dev.pawl.wire.RunState;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.TaskStateOrBuilder;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * A loop first records its items, each in the record of its iteration; a worker finds them if they are files or rows.
 * From then on it is a scope whose tasks are its iterations, which start in their order as places become free.
 */
record Loops(RunAdvance advance) implements Behaviour {
    static final int MOST_TASKS = 200_000;

    /** Whether its tasks only stand in for iterations that are not known yet. */
    static boolean isUnlisted(TaskDefinition task, TaskStateOrBuilder state) {
        return task.kind() == Body.Kind.FOR_EACH && !state.hasItemCount();
    }

    @Override
    public void begin(TaskDefinition task, TaskState.Builder state) {
        ForEach loop = task.body(ForEach.class).orElseThrow();
        ScopeValues values = new ScopeValues(advance);
        if (state.hasItemCount()) {
            new ScopeTasks(advance).begin(task, state);
        } else if (loop.items() instanceof ForEach.Listed listed) {
            record(
                    task,
                    state,
                    listed.values().stream()
                            .map(each -> values.value(each, state))
                            .toList());
        } else if (loop.items() instanceof ForEach.Range range) {
            record(task, state, counted(range, loop.names().get(0), state));
        } else {
            new DispatchedTasks(advance).begin(task, state);
        }
    }

    @Override
    public void halt(TaskDefinition task, TaskState.Builder state) {
        (state.hasItemCount() ? new ScopeTasks(advance) : new DispatchedTasks(advance)).halt(task, state);
    }

    /** A worker has found the items. They are confined if it was given a value that is. */
    void listed(TaskDefinition task, TaskState.Builder state, List<Binding> found) {
        RunScope scope = advance.scope(state);
        ForEach loop = task.body(ForEach.class).orElseThrow();
        boolean confined =
                scope.isInstanceConfined() || VariableUses.inItems(loop).anyMatch(scope::isConfined);
        AttemptRecords.endAll(state, SUCCEEDED, advance.decisions().now());
        state.clearItems().clearFolderDigest().clearPools().clearInPools().clearConnections();
        if (state.getEnding() != STATUS_UNSPECIFIED) {
            advance.finish(task, state, state.getEnding(), state.getError());
            return;
        }
        try {
            record(
                    task,
                    state.setStatus(RUNNING),
                    found.stream()
                            .map(each -> RunValues.confined(RunValues.binding("", Value.of(each.getText())), confined))
                            .toList());
        } catch (ExpressionException e) {
            advance.finish(task, state, FAILED, task.place() + ": " + e.getMessage());
        }
    }

    /** Starts iterations while there is room for them. */
    void fill(TaskDefinition task) {
        ForEach loop = task.body(ForEach.class).orElseThrow();
        LiveRun run = advance.run();
        String path = task.path();
        while (advance.admits(path)
                && run.countActiveIn(path) < loop.parallel()
                && !(loop.stopsAtFailure() && run.hasUnsuccessfulIteration(path))
                && run.nextIteration(path).isPresent()) {
            advance.begin(advance.task(run.nextIteration(path).orElseThrow()));
        }
    }

    /** Removes the records of a loop's iterations, which a recovery has made as if they had not begun. */
    void forget(TaskDefinition task) {
        List<TaskDefinition> inside = task.body().children().get(0).atAllDepths();
        RunState run = advance.run().state();
        advance.decisions().write(run.toBuilder().setLoopTasks(Math.max(0, run.getLoopTasks() - inside.size())));
        for (TaskDefinition inner : inside) {
            if (advance.run().has(inner.path())) {
                advance.decisions().removeTask(new TaskKey(advance.run().id(), inner.path()));
            }
        }
        advance.decisions().write(advance.edit(task).clearItemCount());
    }

    private List<Binding> counted(ForEach.Range range, Variable item, TaskState.Builder state) {
        boolean days = item.type() == ValueType.DATE;
        ScopeValues values = new ScopeValues(advance);
        long[] ends = Stream.of(range.from(), range.to())
                .map(end -> RunValues.value(values.typed(values.value(end, state), item)))
                .mapToLong(end -> days
                        ? end.asTime().toLocalDate().toEpochDay()
                        : end.asNumber().longValueExact())
                .toArray();
        long count = ends[0] > ends[1]
                ? 0
                : LongMath.saturatedAdd(LongMath.saturatedSubtract(ends[1], ends[0]) / range.step(), 1);
        checkCount(count);
        return LongStream.range(0, count)
                .map(at -> ends[0] + at * range.step())
                .mapToObj(each -> RunValues.binding("", days ? Value.of(LocalDate.ofEpochDay(each)) : Value.of(each)))
                .toList();
    }

    private void record(TaskDefinition task, TaskState.Builder state, List<Binding> values) {
        ForEach loop = task.body(ForEach.class).orElseThrow();
        int width = loop.names().size();
        int count = values.size() / width;
        checkCount(count);
        List<Binding> typed = IntStream.range(0, count * width)
                .mapToObj(at -> new ScopeValues(advance)
                        .typed(values.get(at), loop.names().get(at % width)))
                .toList();
        reserve((long) count * (1 + loop.tasks().atAllDepths().size()), typed);
        for (int number = 1; number <= count; number++) {
            advance.decisions()
                    .write(advance.run().task(task.path() + "." + number).toBuilder()
                            .setIteration(number)
                            .addAllArguments(typed.subList((number - 1) * width, number * width)));
        }
        new ScopeTasks(advance).begin(task, state.setItemCount(count));
    }

    private void reserve(long tasks, List<Binding> items) {
        RunState run = advance.run().state();
        if (run.getLoopTasks() + tasks > MOST_TASKS) {
            throw new ExpressionException("with these items the run's loops would have more than the limit of "
                    + MOST_TASKS + " tasks, iterations included; call a workflow for each item");
        }
        if (!advance.decisions()
                .memory()
                .hasRoomForTasks(
                        tasks,
                        items.stream().mapToLong(Binding::getSerializedSize).sum())) {
            throw new ExpressionException("the master has no memory for the " + tasks
                    + " tasks of this loop; let some runs end, or give the nodes a larger heap (-Xmx in"
                    + " PAWL_JAVA_OPTS)");
        }
        advance.decisions().write(run.toBuilder().setLoopTasks(run.getLoopTasks() + (int) tasks));
    }

    private static void checkCount(long count) {
        if (count > ForEach.MAX_ITEMS) {
            throw new ExpressionException("a loop has at most " + ForEach.MAX_ITEMS + " items");
        }
    }
}
