package dev.pawl.worker;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.sun.security.auth.module.UnixSystem;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.LentFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The temporary files of one incarnation's runners, in {@code pawl-runner-PID-START-RANDOM}. The node deletes them, or
 * after its death the watchdog, or after the death of both the next node that starts on the host.
 */
final class ScratchDirectory {
    private static final Logger LOG = LoggerFactory.getLogger(ScratchDirectory.class);
    /** Commands such as {@code pawl preview} name theirs by their process id alone. */
    private static final Pattern NAME = Pattern.compile("pawl-runner-(\\d{1,9})(?:-(\\d{1,18})-\\w+)?");

    private final Path parent;
    private final Path path;
    private final AtomicLong runners = new AtomicLong();
    private boolean removed;

    /** It is made when a runner first needs it. */
    ScratchDirectory(Path parent) {
        long pid = ProcessHandle.current().pid();
        this.parent = parent;
        this.path = parent.resolve("pawl-runner-%d-%d-%x"
                .formatted(
                        pid,
                        Descendants.startTime(pid),
                        ThreadLocalRandom.current().nextLong()));
    }

    Path path() {
        return path;
    }

    /** One that can be lent to another user. */
    synchronized Path forRunner() throws IOException {
        if (removed) {
            throw new IOException("the node's lease has run out");
        }
        if (!isOwn(path)) {
            Files.createDirectory(
                    path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        }
        return LentFiles.share(path.resolve(Long.toString(runners.incrementAndGet())));
    }

    synchronized void remove() {
        removed = true;
        remove(path);
    }

    static void remove(Path directory) {
        try {
            LentFiles.delete(directory);
        } catch (IOException e) {
            LOG.warn("Temporary files remain in {}: {}", directory, e.toString());
        }
    }

    void removeThoseOfDeadProcesses() {
        try {
            for (Path directory : DurableFiles.list(parent)) {
                Matcher name = NAME.matcher(directory.toFile().getName());
                if (name.matches() && isDead(name) && isOwn(directory)) {
                    remove(directory);
                }
            }
        } catch (IOException e) {
            LOG.debug("Temporary files of dead runners remain", e);
        }
    }

    private static boolean isDead(Matcher name) {
        long start = Descendants.startTime(Long.parseLong(name.group(1)));
        return start == 0 || (name.group(2) != null && start != Long.parseLong(name.group(2)));
    }

    private static boolean isOwn(Path directory) throws IOException {
        return Files.isDirectory(directory, NOFOLLOW_LINKS)
                && Files.getAttribute(directory, "unix:uid", NOFOLLOW_LINKS).equals((int) new UnixSystem().getUid());
    }
}
