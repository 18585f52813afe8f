package dev.pawl.storage;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.pawl.wire.ProbeFile;
import dev.pawl.wire.ProbeSight;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;

/**
 * Tries what a takeover relies on, between two hosts: one writes as a master does, and the other, which has just
 * looked and so has filled its caches, must see each write at once.
 */
public record Coherence(Storage storage) {
    /** What makes the common network file systems pass. */
    public static final String SETTINGS = "Mount the same storage on every node, with caching off. NFS: mount with"
            + " hard,lookupcache=positive. Gluster:"
            + " set performance.quick-read, performance.stat-prefetch, performance.write-behind and"
            + " performance.open-behind to off, and mount with attribute-timeout=0,entry-timeout=0";

    /** A cache may happen to expire between one write and the look at it. */
    private static final int APPENDS = 5;

    /** What the reader got wrong, if anything. */
    public Optional<String> check(Function<ProbeFile, ProbeSight> reader) throws IOException {
        ProbeFile probe = ProbeFile.newBuilder()
                .setName("probe-" + Long.toHexString(ThreadLocalRandom.current().nextLong()))
                .build();
        try {
            return check(path(probe), probe, reader);
        } finally {
            Files.deleteIfExists(path(probe));
        }
    }

    public ProbeSight look(ProbeFile probe) throws IOException {
        Path file = path(probe);
        ProbeSight.Builder sight = ProbeSight.newBuilder().setExists(DurableFiles.exists(file));
        try {
            sight.setText(Files.readString(file, US_ASCII));
        } catch (NoSuchFileException absent) {
            sight.setExists(false);
        }
        // After the read: a listing happens to refresh what Gluster has cached of each file.
        return sight.setListed(
                        DurableFiles.list(storage.incarnations().directory()).contains(file))
                .setClaimed(probe.getClaim() && DurableFiles.createExclusive(file, new byte[0]))
                .build();
    }

    private static Optional<String> check(Path file, ProbeFile probe, Function<ProbeFile, ProbeSight> reader)
            throws IOException {
        // The first look also makes the reader remember that the file is missing, if its mount remembers such things.
        if (reader.apply(probe).getExists()) {
            return Optional.of("saw a file that did not exist");
        }
        String text = "0";
        DurableFiles.createExclusive(file, text.getBytes(US_ASCII));
        ProbeSight sight = reader.apply(probe);
        if (!sight.getExists() || !sight.getListed()) {
            return Optional.of("did not see a new file, so it would miss a new master's claim");
        }
        if (reader.apply(probe.toBuilder().setClaim(true).build()).getClaimed()) {
            return Optional.of("could create a file that existed, so two masters could claim one epoch");
        }
        try (FileChannel channel =
                FileChannel.open(file, StandardOpenOption.WRITE).position(text.length())) {
            for (int append = 1; append <= APPENDS; append++) {
                text += append;
                DurableFiles.write(channel, US_ASCII.encode(Integer.toString(append)));
                DurableFiles.sync(channel);
                if (!reader.apply(probe).getText().equals(text)) {
                    return Optional.of(
                            "read a file without the end that had been synced, so a takeover could lose finished work");
                }
            }
        }
        DurableFiles.replace(file, "replaced".getBytes(US_ASCII));
        return reader.apply(probe).getText().equals("replaced")
                ? Optional.empty()
                : Optional.of("read a file that had been replaced, so it could use an old password or restart state");
    }

    private Path path(ProbeFile probe) throws StorageException {
        if (!probe.getName().matches("probe-\\p{XDigit}+")) {
            throw new StorageException(probe.getName() + " is not the name of a probe");
        }
        return storage.incarnations().directory().resolve(probe.getName());
    }
}
