package dev.pawl.engine;

import static dev.pawl.v1.Status.SUCCEEDED;

import dev.pawl.definition.Body;
import dev.pawl.definition.ForEach;
import dev.pawl.definition.Session;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.v1.Task;
import dev.pawl.v1.Timing;
import dev.pawl.wire.Figures;
import dev.pawl.wire.Item;
import dev.pawl.wire.Progress;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.TaskStateOrBuilder;
import dev.pawl.wire.UsualFigures;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Where a task's time went, beside the medians of its last successes. */
record TaskTimes(DecisionLog decisions, LiveRun run) {
    private static final int KEPT = 7;
    /** A command that works for less is not worth a record. */
    private static final long LEAST_MILLIS = 1000;

    /** The task has succeeded. One that was interrupted has no figures to go by. */
    void remember(TaskDefinition task, TaskState.Builder state) {
        long millis = decisions.now() - state.getStartMillis();
        if (task.session().map(Session::isRealTime).orElse(task.kind() != Body.Kind.COMMAND)) {
            return;
        }
        long worked = millis - state.getSlotWaitMillis() - state.getPoolWaitMillis();
        Optional<UsualFigures> known = find(task);
        known.ifPresent(last -> state.setUsual(medians(last)));
        if (state.getAttemptsList().stream().allMatch(attempt -> attempt.getNumber() == 1)
                && (known.isPresent() || worked >= LEAST_MILLIS || task.kind() == Body.Kind.SESSION)) {
            List<Figures> last = known.map(UsualFigures::getLastList).orElse(List.of());
            decisions.write(UsualFigures.newBuilder()
                    .setWorkflow(run.workflowName())
                    .setTask(nameOf(task))
                    .addAllLast(last.subList(Math.max(0, last.size() + 1 - KEPT), last.size()))
                    .addLast(Figures.newBuilder()
                            .setMillis(millis)
                            .addAllTimings(sum(
                                    state,
                                    state.getItemsList().stream()
                                            .map(Item::getProgress)
                                            .toList()))));
            decisions
                    .state()
                    .estate()
                    .usual()
                    .surplus(run.workflowName())
                    .ifPresent(oldest -> decisions.write(oldest.toBuilder().clearLast()));
        }
    }

    /** @param progress the latest of each item */
    void show(TaskDefinition task, TaskState state, List<Progress> progress, Task.Builder view) {
        if (progress.isEmpty() && state.getAttemptsCount() == 0) {
            return;
        }
        Figures usual = state.getStatus() == SUCCEEDED
                ? state.getUsual()
                : find(task).map(TaskTimes::medians).orElse(Figures.getDefaultInstance());
        view.setUsualMillis(usual.getMillis());
        for (Timing timing : sum(state, progress)) {
            Timing.Builder shown = timing.toBuilder();
            usual.getTimingsList().stream()
                    .filter(each -> key(each).equals(key(timing)))
                    .findFirst()
                    .ifPresentOrElse(
                            same -> {
                                shown.setUsualMillis(same.getMillis());
                                if (same.hasRows()) {
                                    shown.setUsualRows(same.getRows());
                                }
                            },
                            () -> {
                                if (usual.getMillis() > 0 && timing.getKind().equals("wait")) {
                                    shown.setUsualMillis(0);
                                }
                            });
            view.addTimings(shown);
        }
    }

    private Optional<UsualFigures> find(TaskDefinition task) {
        return decisions.state().estate().usual().find(run.workflowName(), nameOf(task));
    }

    /** Items that a list or a query gives, such as tables, come again; files and days do not. */
    private String nameOf(TaskDefinition task) {
        return run.state().getInstance() + "\n" + task.writtenPath()
                + run.around(task.path()).stream()
                        .filter(scope -> scope.getIteration() > 0
                                && decisions
                                        .written(run)
                                        .task(LiveRun.scopeOf(scope.getPath()))
                                        .flatMap(loop -> loop.body(ForEach.class))
                                        .filter(loop -> loop.items() instanceof ForEach.Listed
                                                || loop.query().isPresent())
                                        .isPresent())
                        .map(scope -> "\n" + RunValues.item(scope))
                        .collect(Collectors.joining());
    }

    /** A target's name often has a date in it. */
    private static String key(Timing timing) {
        return timing.getKind() + " "
                + (timing.getKind().equals("target")
                        ? timing.getName().replaceAll("\\d{4}[\\d-]*", "")
                        : timing.getName());
    }

    private static Collection<Timing> sum(TaskStateOrBuilder state, List<Progress> progress) {
        Map<List<String>, Timing> sums = new LinkedHashMap<>();
        Stream<Timing> waits = Stream.of(
                        Map.entry("slot", state.getSlotWaitMillis()), Map.entry("pool", state.getPoolWaitMillis()))
                .filter(each -> each.getValue() > 0)
                .map(each -> Timing.newBuilder()
                        .setKind("wait")
                        .setName(each.getKey())
                        .setMillis(each.getValue())
                        .build());
        Stream.concat(waits, progress.stream().flatMap(each -> each.getTimingsList().stream()))
                .forEach(timing -> sums.merge(List.of(timing.getKind(), timing.getName()), timing, (one, other) -> {
                    Timing.Builder both = one.toBuilder().setMillis(one.getMillis() + other.getMillis());
                    return (other.hasRows() ? both.setRows(one.getRows() + other.getRows()) : both).build();
                }));
        return sums.values();
    }

    private static Figures medians(UsualFigures usual) {
        List<Figures> last = usual.getLastList();
        Figures.Builder medians =
                Figures.newBuilder().setMillis(Math.max(1, median(last.stream().mapToLong(Figures::getMillis))));
        last.stream()
                .flatMap(each -> each.getTimingsList().stream())
                .collect(Collectors.groupingBy(TaskTimes::key, LinkedHashMap::new, Collectors.toList()))
                .values()
                .forEach(same -> {
                    // A run that has no such wait did not wait.
                    long absent = same.get(0).getKind().equals("wait") ? last.size() - same.size() : 0;
                    Timing.Builder timing = medians.addTimingsBuilder()
                            .mergeFrom(same.get(0))
                            .setMillis(median(LongStream.concat(
                                    same.stream().mapToLong(Timing::getMillis),
                                    LongStream.generate(() -> 0).limit(absent))));
                    if (timing.hasRows()) {
                        timing.setRows(median(same.stream().mapToLong(Timing::getRows)));
                    }
                });
        return medians.build();
    }

    private static long median(LongStream values) {
        long[] sorted = values.sorted().toArray();
        return sorted[(sorted.length - 1) / 2];
    }
}
