package dev.pawl.storage;

import com.google.common.io.CountingInputStream;
import dev.pawl.ids.RunId;
import dev.pawl.wire.RejectedRow;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Rejected rows, as {@code RUN/TASK/LOAD+PART} files of length-delimited {@link RejectedRow} messages. A part is a
 * piece of work that is done again whole, such as a spool or a transaction, and its file is replaced with it: that is
 * how a row is kept once however often its session recovers.
 */
public final class Rejects {
    private static final int PAGE_BYTES = 2 << 20;
    private static final Pattern CURSOR = Pattern.compile("(.+):(\\d{1,18})");

    private final Path directory;

    /** @param next the cursor of the rows that follow; empty after the last */
    public record Page(List<RejectedRow> rows, String next) {}

    public Rejects(Storage storage) {
        this.directory = storage.rejectsDirectory();
    }

    /**
     * Up to {@code limit} rows, and at most about 2 MiB.
     *
     * @param task a path, which takes in the tasks inside it; empty for all
     * @param cursor empty for the first page
     * @throws IllegalArgumentException if the cursor is not one that a page gave
     */
    public Page read(RunId runId, String task, String cursor, int limit) throws IOException {
        Matcher from = CURSOR.matcher(cursor.isEmpty() ? "+:0" : cursor);
        if (!from.matches()) {
            throw new IllegalArgumentException("not a cursor of rejects: " + cursor);
        }
        List<RejectedRow> rows = new ArrayList<>();
        long bytes = 0;
        for (Path file : files(runId, task)) {
            int order = key(file).compareTo(from.group(1));
            if (order < 0) {
                continue;
            }
            long start = order == 0 ? Long.parseLong(from.group(2)) : 0;
            try (FileChannel channel = LentFiles.open(directory, file)) {
                CountingInputStream in = new CountingInputStream(buffered(channel.position(start)));
                while (start + in.getCount() < channel.size()) {
                    if (rows.size() >= limit || bytes + in.getCount() > PAGE_BYTES) {
                        return new Page(rows, key(file) + ":" + (start + in.getCount()));
                    }
                    rows.add(RejectedRow.parseDelimitedFrom(in).toBuilder()
                            .setTask(taskOf(file))
                            .build());
                }
                bytes += in.getCount();
            } catch (NoSuchFileException redone) {
                continue;
            }
        }
        return new Page(rows, "");
    }

    /** The writing side, for one load of one task. */
    public OfLoad of(RunId runId, String task, String loadId) {
        String name = URLEncoder.encode(task, StandardCharsets.UTF_8);
        return new OfLoad(directory.resolve(Long.toString(runId.value())).resolve(name), loadId + "+");
    }

    /** The rows of some parts, one after the other. */
    public static final class Reader implements Closeable {
        private final Iterator<Path> files;
        private InputStream in = InputStream.nullInputStream();

        private Reader(Iterator<Path> files) {
            this.files = files;
        }

        public @Nullable RejectedRow next() throws IOException {
            RejectedRow row = RejectedRow.parseDelimitedFrom(in);
            while (row == null && files.hasNext()) {
                in.close();
                try {
                    in = buffered(FileChannel.open(files.next()));
                } catch (NoSuchFileException redone) {
                    in = InputStream.nullInputStream();
                }
                row = RejectedRow.parseDelimitedFrom(in);
            }
            return row;
        }

        @Override
        public void close() throws IOException {
            in.close();
        }
    }

    /** The rejects of one load. Parts are read in the order of their names. */
    public static final class OfLoad {
        private final Path directory;
        private final String prefix;

        private OfLoad(Path directory, String prefix) {
            this.directory = directory;
            this.prefix = prefix;
        }

        /** Makes a synced file, which must be on shared storage and is not written again, the given part. */
        public void publish(String part, Path rows) throws IOException {
            Path file = DurableFiles.createDirectories(directory).resolve(prefix + part);
            Path staged = Files.createLink(DurableFiles.stagingName(file), rows);
            DurableFiles.rename(staged, file);
            // A rename onto another name of the same file leaves both.
            Files.deleteIfExists(staged);
        }

        /** Removes the parts whose work did not count. */
        public void remove(Predicate<String> parts) throws IOException {
            for (Path file : parts(parts)) {
                Files.deleteIfExists(file);
            }
        }

        /** Removes what earlier loads of the task rejected in this run: a restart reads those rows again. */
        public void removeOtherLoads() throws IOException {
            for (Path file : DurableFiles.list(directory)) {
                if (!DurableFiles.name(file).startsWith(prefix)) {
                    Files.deleteIfExists(file);
                }
            }
        }

        public long count(Predicate<String> parts) throws IOException {
            long count = 0;
            try (Reader rows = read(parts)) {
                while (rows.next() != null) {
                    count++;
                }
            }
            return count;
        }

        public Reader read(Predicate<String> parts) throws IOException {
            return new Reader(parts(parts).stream().sorted().iterator());
        }

        private List<Path> parts(Predicate<String> wanted) throws IOException {
            return DurableFiles.list(directory).stream()
                    .filter(file -> DurableFiles.name(file).startsWith(prefix))
                    .filter(file -> wanted.test(DurableFiles.name(file).substring(prefix.length())))
                    .toList();
        }
    }

    private List<Path> files(RunId runId, String task) throws IOException {
        List<Path> files = new ArrayList<>();
        for (Path ofTask : DurableFiles.list(directory.resolve(Long.toString(runId.value())))) {
            files.addAll(DurableFiles.list(ofTask));
        }
        String inside = task.isEmpty() ? "" : task + ".";
        return files.stream()
                .filter(file -> (taskOf(file) + ".").regionMatches(true, 0, inside, 0, inside.length()))
                .sorted((one, other) -> key(one).compareTo(key(other)))
                .toList();
    }

    private static InputStream buffered(FileChannel channel) {
        return new BufferedInputStream(Channels.newInputStream(channel));
    }

    private static String key(Path file) {
        return file.subpath(file.getNameCount() - 2, file.getNameCount()).toString();
    }

    private static String taskOf(Path file) {
        return URLDecoder.decode(file.getName(file.getNameCount() - 2).toString(), StandardCharsets.UTF_8);
    }
}
