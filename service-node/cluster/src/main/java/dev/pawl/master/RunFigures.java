package dev.pawl.master;

import com.google.common.collect.Lists;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import com.google.protobuf.Timestamp;
import com.google.protobuf.util.Timestamps;
import dev.pawl.api.Statuses;
import dev.pawl.engine.Views;
import dev.pawl.v1.Pause;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import dev.pawl.v1.Task;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** What follows from a run's records, in memory and in the history alike: its causes, and the time that it worked. */
record RunFigures(long now) {
    Run complete(Run run) {
        Run.Builder view = run.toBuilder()
                .addAllCauses(Statuses.culprits(run).map(Task::getPath).toList());
        Map<String, RangeSet<Long>> inside = new HashMap<>();
        // A scope comes before its tasks.
        for (Task.Builder task : Lists.reverse(view.getTasksBuilderList())) {
            RangeSet<Long> work = Objects.requireNonNullElseGet(inside.remove(task.getPath()), TreeRangeSet::create);
            task.getAttemptsList().forEach(attempt -> work.add(between(attempt.getStartTime(), attempt.getEndTime())));
            if (work.isEmpty() && task.getStatus() != Status.NOTSTARTED) {
                work.addAll(active(task.getStartTime(), task.getEndTime(), task.getPausesList()));
            }
            task.setWorkingMillis(length(work))
                    .setSkipped(task.getStatus() == Status.SUCCEEDED
                            && task.getError().equals(Views.SKIPPED));
            int dot = task.getPath().lastIndexOf('.');
            if (dot > 0) {
                inside.computeIfAbsent(task.getPath().substring(0, dot), scope -> TreeRangeSet.create())
                        .addAll(work);
            }
        }
        return view.setWorkingMillis(length(active(run.getStartTime(), run.getEndTime(), run.getPausesList())))
                .build();
    }

    /** See {@code GetRunRequest.brief}. */
    static Run brief(Run run) {
        Run.Builder view = run.toBuilder().clearTasks();
        run.getTasksList().stream()
                .filter(task -> task.getWrittenPath().isEmpty())
                .forEach(task -> view.addTasksBuilder()
                        .setPath(task.getPath())
                        .setStatus(task.getStatus())
                        .setSkipped(task.getSkipped())
                        .setWorkingMillis(task.getWorkingMillis()));
        return view.build();
    }

    private RangeSet<Long> active(Timestamp start, Timestamp end, List<Pause> pauses) {
        RangeSet<Long> active = TreeRangeSet.create(List.of(between(start, end)));
        pauses.forEach(pause -> active.remove(between(pause.getStartTime(), pause.getEndTime())));
        return active;
    }

    /** Empty with no start, and up to now with no end. */
    private Range<Long> between(Timestamp start, Timestamp end) {
        long from = Timestamps.toMillis(start);
        long to = end.equals(Timestamp.getDefaultInstance()) ? now : Timestamps.toMillis(end);
        return Range.closedOpen(from, from == 0 ? 0 : Math.max(from, to));
    }

    private static long length(RangeSet<Long> work) {
        return work.asRanges().stream()
                .mapToLong(range -> range.upperEndpoint() - range.lowerEndpoint())
                .sum();
    }
}
