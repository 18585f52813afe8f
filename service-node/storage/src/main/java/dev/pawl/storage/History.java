package dev.pawl.storage;

import com.google.common.cache.CacheBuilder;
import dev.pawl.ids.Epoch;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Run;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finished runs. A takeover reads none: a run's number says which shelf holds
 * it. Any thread of any node may read while the master appends. Of a run appended twice, the later copy counts.
 */
public final class History {
    private static final int RUNS_PER_SHELF = 1000;

    private final Path directory;
    /** Each keeps its index, while the JVM has room for that. */
    private final Map<Long, HistoryShelf> shelves =
            CacheBuilder.newBuilder().softValues().<Long, HistoryShelf>build().asMap();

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

    /** Without their tasks. */
    public List<Run> list(RunSelection selection) throws IOException {
        List<HistoryShelf.Copy> copies;
        try {
            copies = selection.of(
                    shelvesNewestFirst().stream()
                            .filter(first -> first < selection.before().value())
                            .flatMap(this::newestFirst),
                    HistoryShelf.Copy::item);
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
        List<Run> runs = new ArrayList<>();
        for (HistoryShelf.Copy copy : copies) {
            try {
                runs.add(copy.read(false));
            } catch (NoSuchFileException expiredMeanwhile) {
                continue;
            }
        }
        return runs;
    }

    /** Removes each shelf to which nothing has been added since the cutoff, and says how many. */
    synchronized int expire(Instant cutoff) throws IOException {
        int removed = 0;
        for (long first : shelvesNewestFirst()) {
            removed += shelf(first).deleteIfUntouchedSince(cutoff) ? 1 : 0;
        }
        return removed;
    }

    private Stream<HistoryShelf.Copy> newestFirst(long first) {
        try {
            return shelf(first).index().descendingMap().values().stream();
        } catch (NoSuchFileException expiredMeanwhile) {
            return Stream.empty();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private List<Long> shelvesNewestFirst() throws IOException {
        return DurableFiles.numbers(directory).stream()
                .sorted(Comparator.reverseOrder())
                .toList();
    }

    private HistoryShelf shelf(long firstRunId) {
        return shelves.computeIfAbsent(firstRunId, first -> new HistoryShelf(directory.resolve(Long.toString(first))));
    }

    private static long firstOnShelf(long runId) {
        return runId / RUNS_PER_SHELF * RUNS_PER_SHELF;
    }
}
