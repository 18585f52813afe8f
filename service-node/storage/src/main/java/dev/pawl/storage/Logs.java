package dev.pawl.storage;

import com.google.protobuf.ByteString;
import dev.pawl.ids.RunId;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Attempts' logs: plain files that their writers append to and any node reads. They are not synced. */
public final class Logs {
    private static final int RUNS_PER_DIRECTORY = 100;

    private final Path directory;

    /**
     * Part of a log.
     *
     * @param size of the whole log when it was read
     */
    public record Slice(ByteString bytes, long size) {}

    Logs(Path directory) {
        this.directory = directory;
    }

    /** A path to open for appending. Its directory exists, and is shared by many runs; the file may not exist yet. */
    public Path pathForAppending(RunId runId, long logId) throws IOException {
        if (!Files.isDirectory(directoryOf(runId))) {
            Files.createDirectories(directoryOf(runId));
        }
        return path(runId, logId);
    }

    /** Where a log is, if anything was written to it. */
    public Path path(RunId runId, long logId) {
        return directoryOf(runId).resolve(runId + "-" + logId + ".log");
    }

    public void append(RunId runId, long logId, String text) throws IOException {
        Files.writeString(pathForAppending(runId, logId), text, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }

    /** At most {@code limit} bytes from {@code offset}. A log that was never written is empty. */
    public Slice read(RunId runId, long logId, long offset, int limit) throws IOException {
        try (FileChannel channel = FileChannel.open(path(runId, logId))) {
            long size = channel.size();
            long start = Math.min(offset, size);
            byte[] bytes =
                    Channels.newInputStream(channel.position(start)).readNBytes((int) Math.min(limit, size - start));
            return new Slice(ByteString.copyFrom(bytes), size);
        } catch (NoSuchFileException e) {
            return new Slice(ByteString.EMPTY, 0);
        }
    }

    Path directory() {
        return directory;
    }

    Path directoryOf(RunId runId) {
        return directory.resolve(Long.toString(runId.value() / RUNS_PER_DIRECTORY * RUNS_PER_DIRECTORY));
    }
}
