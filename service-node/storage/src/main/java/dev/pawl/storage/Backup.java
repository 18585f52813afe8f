package dev.pawl.storage;

import dev.pawl.ids.Epoch;
import dev.pawl.wire.ClusterState;
import dev.pawl.wire.Entry;
import dev.pawl.wire.FileTargetState;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Properties;
import java.util.Set;

/**
 * A copy of a cluster's storage, taken while the cluster runs, in a directory on which no node can start by mistake.
 *
 * <p>The journal is read first. Whatever it names was on storage before it said so, so the files copied afterwards
 * are at least as new. The one exception is the spool of a load that ends meanwhile.
 *
 * @param epoch the last that had been claimed
 */
public record Backup(Path directory, String clusterId, Epoch epoch, Instant time) {
    private static final String MARKER = "pawl-backup";
    private static final String JOURNAL = "snapshot.journal";
    private static final Set<String> NOT_COPIED =
            Set.of(Storage.MARKER, MARKER, JOURNAL, "journal", "epochs", UserAreas.DIRECTORY);
    private static final long EPOCH_JUMP = 1000;

    /** Copies storage into a directory that is empty or does not exist. */
    public static Backup take(Storage storage, Path directory, boolean withLogs) throws IOException {
        if (directory.toAbsolutePath().normalize().startsWith(storage.root())) {
            throw new StorageException(directory + " is inside the storage; choose a place on another disk");
        }
        makeEmpty(directory);
        Backup backup = new Backup(directory, storage.clusterId(), Journal.lastEpoch(storage), Instant.now());
        try (FileChannel channel =
                FileChannel.open(directory.resolve(JOURNAL), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            JournalFile.writeSnapshot(channel, Journal.peek(storage));
            DurableFiles.sync(channel);
        }
        Set<String> leftOut = new HashSet<>(NOT_COPIED);
        if (!withLogs) {
            leftOut.add("logs");
        }
        copyEntries(storage.root(), directory, leftOut);
        UserAreas.copy(storage.root(), directory);
        String marker = "format=%s\ncluster-id=%s\nepoch=%s\ntime=%s\n"
                .formatted(Storage.FORMAT, backup.clusterId, backup.epoch, backup.time);
        DurableFiles.replace(directory.resolve(MARKER), marker.getBytes(StandardCharsets.UTF_8));
        return backup;
    }

    public static Backup open(Path directory) throws IOException {
        if (!Files.exists(directory.resolve(MARKER))) {
            throw new StorageException(directory + " holds no finished backup; name a directory that pawl backup made");
        }
        Properties marker = Storage.readMarker(directory.resolve(MARKER));
        return new Backup(
                directory,
                marker.getProperty("cluster-id"),
                new Epoch(Long.parseLong(marker.getProperty("epoch"))),
                Instant.parse(marker.getProperty("time")));
    }

    /**
     * Makes storage in an empty directory, in safe mode. The cluster went on after the backup, so epochs, tokens and
     * run numbers jump past any that it may have given out.
     *
     * @param runJump how many run numbers to pass over
     * @return the number that the next run will have
     */
    public long restore(Path root, long runJump, Instant now) throws IOException {
        List<Entry> entries = new ArrayList<>(JournalFile.read(directory.resolve(JOURNAL)));
        ClusterState before = entries.stream()
                .filter(Entry::hasCluster)
                .map(Entry::getCluster)
                .reduce(ClusterState.getDefaultInstance(), (earlier, later) -> later);
        // By the clock, so that a second restore of one backup also passes the tokens of the first.
        long token = Math.max(before.getLastToken() + 1_000_000_000L, now.toEpochMilli() * 1000);
        ClusterState after = before.toBuilder()
                .setLastRunId(before.getLastRunId() + runJump)
                .setLastToken(token)
                .setSafeMode(true)
                .clearHandoverMillis()
                .build();
        entries.add(Entry.newBuilder().setCluster(after).build());

        makeEmpty(root);
        Storage storage = Storage.layOut(root, clusterId);
        copyEntries(directory, root, NOT_COPIED);
        UserAreas.copy(directory, root);
        for (Storage area : new UserAreas(storage).withOwn()) {
            markFileStates(area);
        }
        try (Journal journal =
                Journal.claim(storage, new Epoch(epoch.value() + EPOCH_JUMP), "restore of the backup of " + time)) {
            journal.begin(entries);
        }
        // Last, so that no node starts on half a restore.
        storage.mark();
        return after.getLastRunId() + 1;
    }

    /**
     * The files that real-time sessions append to are not in a backup, and have gone on. An append that was unfinished
     * then has long been settled, and undoing it now would cut off all that came after.
     */
    private static void markFileStates(Storage storage) throws IOException {
        for (Path session : DurableFiles.list(storage.realTimeDirectory())) {
            for (Path file : Files.isDirectory(session) ? DurableFiles.list(session) : List.<Path>of()) {
                if (DurableFiles.name(file).endsWith(".state")) {
                    FileTargetState.Builder state = FileTargetState.parseFrom(Files.readAllBytes(file)).toBuilder();
                    state.clearGrowingFile().clearLengthBefore().setRestored(true);
                    Path marked = DurableFiles.stagingName(file);
                    // A copy keeps the owner and the mode, which a session's own user needs.
                    Files.copy(file, marked, StandardCopyOption.COPY_ATTRIBUTES);
                    DurableFiles.sync(Files.write(marked, state.build().toByteArray()));
                    DurableFiles.rename(marked, file);
                }
            }
        }
    }

    private static void makeEmpty(Path directory) throws IOException {
        if (DurableFiles.list(directory).stream().anyMatch(entry -> !isLostAndFound(entry))) {
            throw new StorageException(
                    directory + " is not empty; move what it holds away, or choose another directory");
        }
        DurableFiles.createPrivateDirectory(directory);
    }

    private static boolean isLostAndFound(Path entry) {
        return DurableFiles.name(entry).equals("lost+found");
    }

    /**
     * A directory is listed before anything in it is copied, and copied in order of names. So a spool's manifest comes
     * only with all of its chunks, and a history index only with all the runs that it names.
     */
    private static void copyEntries(Path from, Path to, Set<String> leftOut) throws IOException {
        for (Path entry : DurableFiles.list(from)) {
            Path copy = to.resolve(DurableFiles.name(entry));
            if (leftOut.contains(DurableFiles.name(entry)) || isLostAndFound(entry)) {
                continue;
            }
            if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) {
                DurableFiles.createPrivateDirectory(copy);
                copyEntries(entry, copy, Set.of(Storage.HUB_LOGINS));
                continue;
            }
            try {
                DurableFiles.sync(Files.copy(entry, copy, StandardCopyOption.COPY_ATTRIBUTES));
            } catch (NoSuchFileException e) {
                if (Files.exists(entry)) {
                    throw e;
                }
            }
        }
        DurableFiles.sync(to);
    }
}
