package dev.pawl.storage;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import com.google.protobuf.Timestamp;
import dev.pawl.ids.Epoch;
import dev.pawl.v1.Run;
import dev.pawl.wire.FileHeader;
import dev.pawl.wire.HistoryBatch;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/**
 * The history of one range of run numbers. Each epoch that added to it has a file of runs and a small index, so that
 * a list reads only the runs that it returns, and a deposed master cannot tear its successor's files.
 */
final class HistoryShelf {
    private static final int FORMAT = 1;
    private static final String INDEX = ".index";
    private static final String RUNS = ".runs";

    private final Path directory;
    private Map<Path, Long> sizesRead = Map.of();
    private NavigableMap<Long, Copy> read = new TreeMap<>();

    /** Where one copy of a run is. */
    record Copy(Path file, HistoryBatch.Item item) {
        Run read(boolean withTasks) throws IOException {
            try (FileChannel channel = FileChannel.open(file)) {
                ByteBuffer summary = Frames.readAt(file, channel, item.getOffset());
                long tasksOffset = item.getOffset() + Frames.HEADER_BYTES + summary.remaining();
                Run run = Run.parseFrom(summary);
                return withTasks
                        ? run.toBuilder()
                                .mergeFrom(Run.parseFrom(Frames.readAt(file, channel, tasksOffset)))
                                .build()
                        : run;
            }
        }
    }

    HistoryShelf(Path directory) {
        this.directory = directory;
    }

    void append(Epoch epoch, List<Run> runs) throws IOException {
        String stem = String.format(Locale.ROOT, "%012d", epoch.value());
        HistoryBatch.Builder batch = HistoryBatch.newBuilder();
        DurableFiles.createDirectories(directory);
        try (FileChannel channel = FileChannel.open(directory.resolve(stem + RUNS), CREATE, APPEND)) {
            for (Run run : runs) {
                batch.addItems(item(run, channel.size()));
                appendFrame(channel, run.toBuilder().clearTasks().build().toByteArray());
                appendFrame(
                        channel,
                        Run.newBuilder().addAllTasks(run.getTasksList()).build().toByteArray());
            }
            DurableFiles.sync(channel);
        }
        Path index = directory.resolve(stem + INDEX);
        if (!Files.exists(index)) {
            // This also syncs the directory's entry for the file of runs.
            DurableFiles.createExclusive(
                    index,
                    Frames.encode(
                                    FileHeader.newBuilder()
                                            .setFormat(FORMAT)
                                            .build()
                                            .toByteArray(),
                                    0)
                            .array());
        }
        try (FileChannel channel = FileChannel.open(index, APPEND)) {
            appendFrame(channel, batch.build().toByteArray());
            DurableFiles.sync(channel);
        }
    }

    /** The latest copy of each run, by number. */
    synchronized NavigableMap<Long, Copy> index() throws IOException {
        Map<Path, Long> sizes = new TreeMap<>();
        for (Path index : DurableFiles.list(directory)) {
            if (DurableFiles.name(index).endsWith(INDEX)) {
                // Opening it makes NFS ask the server.
                try (FileChannel channel = FileChannel.open(index)) {
                    sizes.put(index, channel.size());
                }
            }
        }
        if (!sizes.equals(sizesRead)) {
            read = Collections.unmodifiableNavigableMap(read(sizes.keySet()));
            sizesRead = sizes;
        }
        return read;
    }

    private static NavigableMap<Long, Copy> read(Set<Path> indexes) throws IOException {
        NavigableMap<Long, Copy> copies = new TreeMap<>();
        for (Path index : indexes) {
            Path runs = index.resolveSibling(DurableFiles.name(index).replace(INDEX, RUNS));
            Frames.readAll(index, new ByteArrayInputStream(Files.readAllBytes(index)), (payload, offset) -> {
                if (offset == 0) {
                    JournalFile.checkFormat(index, FileHeader.parseFrom(payload), FORMAT);
                } else {
                    HistoryBatch.parseFrom(payload)
                            .getItemsList()
                            .forEach(item -> copies.put(item.getRunId(), new Copy(runs, item)));
                }
            });
        }
        return copies;
    }

    boolean deleteIfUntouchedSince(Instant cutoff) throws IOException {
        List<Path> files = DurableFiles.list(directory);
        if (!Retention.untouchedSince(cutoff, List.of(directory))) {
            return false;
        }
        // In the order of names, an index goes before its runs, and an earlier copy before a later one.
        for (Path file : files) {
            Files.delete(file);
        }
        DurableFiles.deleteTree(directory);
        return true;
    }

    static HistoryBatch.Item item(Run run, long offset) {
        return HistoryBatch.Item.newBuilder()
                .setRunId(run.getId())
                .setOffset(offset)
                .setWorkflow(run.getWorkflow())
                .setInstance(run.getInstance())
                .setStatus(run.getStatus())
                .setStartNanos(nanos(run.getStartTime()))
                .setRecoverable(run.getRecoverable())
                .setRecoveredNanos(run.getRecoveriesList().stream()
                        .mapToLong(HistoryShelf::nanos)
                        .max()
                        .orElse(0))
                .setRunDate(run.getRunDate())
                .build();
    }

    static long nanos(Timestamp time) {
        long whole = TimeUnit.SECONDS.toNanos(time.getSeconds());
        return whole == Long.MAX_VALUE ? whole : whole + time.getNanos();
    }

    private static void appendFrame(FileChannel channel, byte[] payload) throws IOException {
        DurableFiles.write(channel, Frames.encode(payload, channel.size()));
    }
}
