package dev.pawl.app.doctor;

import static dev.pawl.app.doctor.Findings.Level.FAULT;
import static dev.pawl.app.doctor.Findings.Level.OK;
import static dev.pawl.app.doctor.Findings.Level.WARNING;

import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Journal;
import dev.pawl.storage.Mount;
import dev.pawl.storage.Storage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Locale;

/** What one host can find out about shared storage. */
record StorageChecks(Storage storage, Findings findings) {
    private static final String SUBJECT = "storage";
    private static final int SYNCS = 21;
    private static final double SLOW_SYNC_MILLIS = 20;
    private static final long ROOMY_BYTES = 5L << 30;

    void run(long reserve) throws IOException, InterruptedException {
        Mount.of(storage.root())
                .ifPresent(mount -> findings.judge(
                        SUBJECT,
                        "%s is on %s (%s)".formatted(storage.root(), mount.type(), mount.point()),
                        !mount.type().matches("tmpfs|ramfs|overlay|cifs|smb.*|9p|fuse(?!.glusterfs).*"),
                        WARNING,
                        "Pawl needs a lasting, cache-coherent file system, which this kind often is not"));
        long free = Files.getFileStore(storage.root()).getUsableSpace();
        findings.judge(
                SUBJECT,
                String.format(Locale.ROOT, "%.1f GiB are free", free / (double) (1 << 30)),
                free > reserve + ROOMY_BYTES,
                free > reserve ? WARNING : FAULT,
                "each load needs room for its rows, and fails at free-space-reserve");
        findings.attempt(
                SUBJECT,
                () -> findings.add(
                        OK,
                        SUBJECT,
                        "the journal reads cleanly: %d records, epoch %s"
                                .formatted(Journal.peek(storage).size(), Journal.lastEpoch(storage))));
        Path scratch = Files.createTempDirectory(storage.root(), ".doctor-");
        try {
            Path claim = scratch.resolve("claim");
            boolean exclusive = DurableFiles.createExclusive(claim, new byte[0])
                    && !DurableFiles.createExclusive(claim, new byte[0]);
            findings.judge(
                    SUBJECT,
                    "exclusive create by hard link was tried",
                    exclusive,
                    FAULT,
                    "it let two win, so no fence holds here");
            double millis = medianSyncMillis(claim);
            findings.judge(
                    SUBJECT,
                    String.format(Locale.ROOT, "a sync takes %.2f ms", millis),
                    millis < SLOW_SYNC_MILLIS,
                    WARNING,
                    "every step of every run waits for one");
        } finally {
            DurableFiles.deleteTree(scratch);
        }
    }

    private static double medianSyncMillis(Path file) throws IOException {
        long[] nanos = new long[SYNCS];
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.APPEND)) {
            for (int i = 0; i < SYNCS; i++) {
                long start = System.nanoTime();
                DurableFiles.write(channel, ByteBuffer.allocate(512));
                DurableFiles.sync(channel);
                nanos[i] = System.nanoTime() - start;
            }
        }
        Arrays.sort(nanos);
        return nanos[SYNCS / 2] / 1e6;
    }
}
