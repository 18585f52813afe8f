package dev.pawl.session.file;

import dev.pawl.definition.Body;
import dev.pawl.definition.FileRules;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.location.FileStamp;
import dev.pawl.spi.location.FileTree;
import dev.pawl.spi.location.Stillness;
import dev.pawl.wire.FileVersion;
import dev.pawl.wire.Result;
import dev.pawl.wire.SeenFiles;
import dev.pawl.wire.SessionWork;
import dev.pawl.wire.Stage;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * A wait for a file on a connection. Its files are deleted by a second item, once the journal holds that they were
 * seen.
 */
public record FileWaiting(SessionContext context, Body.FileWait definition, SessionWork work) {
    private static final int MOST_FILES = 10_000;
    private static final Duration FIRST_PAUSE = Duration.ofMillis(250);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(5);

    public Result.Builder run() throws IOException {
        FilePlace place = new FilePlace(context, definition.connection());
        if (!work.getStep().isEmpty()) {
            for (FileVersion seen : SeenFiles.parseFrom(work.getStep()).getFilesList()) {
                Outage.rideOut(context, () -> delete(place.file(seen.getPath()), seen));
            }
            return Result.newBuilder();
        }
        SeenFiles.Builder seen = SeenFiles.newBuilder();
        await(place).forEach((path, stamp) -> seen.addFiles(place.file(path).version(stamp)));
        context.log(
                "Found " + place.show(seen.getFiles(0).getPath()) + (seen.getFilesCount() > 1 ? " and others" : ""));
        if (!definition.delete()) {
            return Result.newBuilder();
        }
        if (seen.getFilesCount() > MOST_FILES) {
            throw new SessionException("%s matches more files than the limit of %d that a wait deletes"
                    .formatted(place.show(work.getAwaitedFile()), MOST_FILES));
        }
        return Result.newBuilder()
                .addStages(Stage.newBuilder()
                        .setEpilogue(true)
                        .addSteps(Stage.Step.newBuilder().setStep(seen.build().toByteString())));
    }

    private Map<String, FileStamp> await(FilePlace place) throws IOException {
        FileRules.ofPlace(work.getAwaitedFile()).ifPresent(fault -> {
            throw new SessionException(fault);
        });
        String pattern = place.tree().resolve(work.getAwaitedFile());
        place.checkReach(definition.file(), pattern, pattern, work.getConfined());
        Stillness looks = new Stillness();
        for (long pause = FIRST_PAUSE.toNanos(); ; pause = Math.min(pause + pause / 8, LONGEST_PAUSE.toNanos())) {
            Map<String, FileStamp> files = Outage.rideOut(context, () -> look(place.tree(), pattern));
            if (looks.hasLasted(
                    definition.stableFor().toMillis(), files, TimeUnit.NANOSECONDS.toMillis(System.nanoTime()))) {
                return files;
            }
            context.waitingFor("the file " + place.show(pattern) + (files.isEmpty() ? "" : " to stop changing"));
            for (long left = pause; left > 0; left -= FIRST_PAUSE.toNanos()) {
                context.checkStop();
                LockSupport.parkNanos(FIRST_PAUSE.toNanos());
            }
        }
    }

    private static Map<String, FileStamp> look(FileTree tree, String pattern) throws IOException {
        Map<String, FileStamp> files = new TreeMap<>();
        for (String path : tree.list(pattern, MOST_FILES + 1)) {
            tree.stamp(path).ifPresent(stamp -> files.put(path, stamp));
        }
        return files;
    }

    /** One that has been replaced meanwhile is for the next wait. */
    private static boolean delete(StoredFile file, FileVersion seen) throws IOException {
        boolean same = file.isAt(seen);
        if (same) {
            file.place().tree().remove(file.path());
        }
        return same;
    }
}
