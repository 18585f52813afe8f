package dev.pawl.storage;

import dev.pawl.ids.Epoch;
import dev.pawl.ids.RunId;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.Run;
import dev.pawl.wire.HistoryBatch;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Finished runs. Nothing of them is kept in memory, and a takeover reads none: a run's number says which shelf holds
 * it. Any thread of any node may read while the master appends. Of a run appended twice, the later copy counts.
 */
public final class History {
    private static final int RUNS_PER_SHELF = 1000;
    private static final int DEFAULT_LIMIT = 100;
    private static final int MAX_LIMIT = 1000;

    private final Path directory;

    History(Path directory) {
        this.directory = directory;
    }

    /** Appends and syncs, in files of this epoch alone. After a failure, the epoch must append no more. */
    public synchronized void append(Epoch epoch, List<Run> runs) throws IOException {
        Map<Long, List<Run>> byShelf = runs.stream().collect(Collectors.groupingBy(run -> firstOnShelf(run.getId())));
        for (Map.Entry<Long, List<Run>> batch : byShelf.entrySet()) {
            shelf(batch.getKey()).append(epoch, batch.getValue());
        }
    }

    /** The run with its tasks. */
    public Optional<Run> find(RunId runId) throws IOException {
        try {
            HistoryShelf.Copy copy = shelf(firstOnShelf(runId.value())).index().get(runId.value());
            return copy == null ? Optional.empty() : Optional.of(copy.read(true));
        } catch (NoSuchFileException expiredMeanwhile) {
            return Optional.empty();
        }
    }

    /** The runs that match, newest first and without their tasks, from the folders that the predicate accepts. */
    public List<Run> list(ListRunsRequest request, Predicate<String> folders) throws IOException {
        long before = request.getBeforeId() <= 0 ? Long.MAX_VALUE : request.getBeforeId();
        int limit = limit(request);
        List<Run> runs = new ArrayList<>();
        for (long first : shelvesNewestFirst()) {
            if (first >= before) {
                continue;
            }
            try {
                for (HistoryShelf.Copy copy : shelf(first)
                        .index()
                        .headMap(before, false)
                        .descendingMap()
                        .values()) {
                    if (matches(request, folders, copy.item())) {
                        runs.add(copy.read(false));
                    }
                    if (runs.size() == limit) {
                        return runs;
                    }
                }
            } catch (NoSuchFileException expiredMeanwhile) {
                continue;
            }
        }
        return runs;
    }

    /** How many runs a request asks for. */
    public static int limit(ListRunsRequest request) {
        return request.getLimit() == 0
                ? DEFAULT_LIMIT
                : (int) Math.min(Integer.toUnsignedLong(request.getLimit()), MAX_LIMIT);
    }

    /** The filter of {@link #list}, for runs that are not in the history yet. */
    public static boolean matches(ListRunsRequest request, Predicate<String> folders, Run run) {
        return (request.getBeforeId() <= 0 || run.getId() < request.getBeforeId())
                && matches(request, folders, HistoryShelf.item(run, 0));
    }

    /** Removes each shelf to which nothing has been added since the cutoff, and says how many. */
    synchronized int expire(Instant cutoff) throws IOException {
        int removed = 0;
        for (long first : shelvesNewestFirst()) {
            removed += shelf(first).deleteIfUntouchedSince(cutoff) ? 1 : 0;
        }
        return removed;
    }

    private static boolean matches(ListRunsRequest request, Predicate<String> folders, HistoryBatch.Item run) {
        if ((request.getStatusesCount() > 0 && !request.getStatusesList().contains(run.getStatus()))
                || (request.getRecoverable() && !run.getRecoverable())
                || (request.hasSince() && run.getStartNanos() < HistoryShelf.nanos(request.getSince()))
                || (request.hasInstance() && !request.getInstance().equals(run.getInstance()))
                || (!request.getWorkflow().isEmpty() && !request.getWorkflow().equals(run.getWorkflow()))) {
            return false;
        }
        String folder =
                run.getWorkflow().substring(0, Math.max(0, run.getWorkflow().indexOf('/')));
        return (request.getFolder().isEmpty() || request.getFolder().equals(folder)) && folders.test(folder);
    }

    private List<Long> shelvesNewestFirst() throws IOException {
        return DurableFiles.numbers(directory).stream()
                .sorted(Comparator.reverseOrder())
                .toList();
    }

    private HistoryShelf shelf(long firstRunId) {
        return new HistoryShelf(directory.resolve(Long.toString(firstRunId)));
    }

    private static long firstOnShelf(long runId) {
        return runId / RUNS_PER_SHELF * RUNS_PER_SHELF;
    }
}
