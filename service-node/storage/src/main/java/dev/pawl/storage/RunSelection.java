package dev.pawl.storage;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.pawl.api.WorkflowNames;
import dev.pawl.ids.RunId;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.Run;
import dev.pawl.wire.HistoryBatch;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The runs that a request lists, among those of the folders that its caller may see. */
public final class RunSelection {
    private static final int DEFAULT_LIMIT = 100;
    private static final int MAX_LIMIT = 1000;

    private final ListRunsRequest request;
    private final Predicate<String> folders;
    private final Set<String> workflows;

    public RunSelection(ListRunsRequest request, Predicate<String> folders) {
        this.request = request;
        this.folders = folders;
        this.workflows = Set.copyOf(request.getWorkflowsList());
    }

    /** Above the number of every run that it takes. */
    public RunId before() {
        return new RunId(request.getBeforeId() <= 0 ? Long.MAX_VALUE : request.getBeforeId());
    }

    public List<Run> of(Stream<Run> newestFirst) {
        return of(newestFirst, run -> HistoryShelf.item(run, 0));
    }

    /** Reads no further than it must. */
    <T> List<T> of(Stream<T> newestFirst, Function<T, HistoryBatch.Item> items) {
        Stream<Map.Entry<HistoryBatch.Item, T>> runs =
                newestFirst.map(run -> Map.entry(items.apply(run), run)).filter(run -> matches(run.getKey()));
        if (request.getByLastStart()) {
            runs = runs.sorted(Comparator.comparingLong(
                    run -> -Math.max(run.getKey().getStartNanos(), run.getKey().getRecoveredNanos())));
        }
        if (request.getGroup() != ListRunsRequest.Group.GROUP_UNSPECIFIED) {
            Multiset<String> taken = HashMultiset.create();
            runs = runs.filter(
                    run -> taken.add(groupOf(run.getKey()), 1) < Integer.toUnsignedLong(request.getGroupLimit()));
        }
        return runs.limit(
                        request.getLimit() == 0
                                ? DEFAULT_LIMIT
                                : Math.min(Integer.toUnsignedLong(request.getLimit()), MAX_LIMIT))
                .map(Map.Entry::getValue)
                .toList();
    }

    private String groupOf(HistoryBatch.Item run) {
        return request.getGroup() == ListRunsRequest.Group.WORKFLOW ? run.getWorkflow() : dateOf(run);
    }

    private boolean matches(HistoryBatch.Item run) {
        if (run.getRunId() >= before().value()
                || (request.getStatusesCount() > 0 && !request.getStatusesList().contains(run.getStatus()))
                || (request.getRecoverable() && !run.getRecoverable())
                || (request.hasSince() && run.getStartNanos() < HistoryShelf.nanos(request.getSince()))
                || (request.hasInstance() && !request.getInstance().equals(run.getInstance()))
                || (!request.getWorkflow().isEmpty() && !request.getWorkflow().equals(run.getWorkflow()))
                || (!workflows.isEmpty() && !workflows.contains(run.getWorkflow()))
                || (!request.getFromDate().isEmpty() && dateOf(run).compareTo(request.getFromDate()) < 0)
                || (!request.getToDate().isEmpty() && dateOf(run).compareTo(request.getToDate()) > 0)) {
            return false;
        }
        String folder = WorkflowNames.folderOf(run.getWorkflow());
        return (request.getFolder().isEmpty() || request.getFolder().equals(folder)) && folders.test(folder);
    }

    private static String dateOf(HistoryBatch.Item run) {
        return run.getRunDate().isEmpty()
                ? LocalDate.ofEpochDay(TimeUnit.NANOSECONDS.toDays(run.getStartNanos()))
                        .toString()
                : run.getRunDate();
    }
}
