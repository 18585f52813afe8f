package dev.pawl.worker;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.sun.jna.Native;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An incarnation's right to have children, and the node's side of the {@link Watchdog} that enforces it.
 *
 * <p>Whatever the node tells the watchdog, it then checks that the lease still holds. If so, the line was in the pipe
 * before the deadline, and the watchdog will have read it. So while the node believes that the lease holds, the
 * watchdog has killed nothing, and knows every child that was allowed to begin.
 */
final class Lease {
    private static final Logger LOG = LoggerFactory.getLogger(Lease.class);
    private static final Duration KILL_PATIENCE = Duration.ofSeconds(10);
    // The watchdog has to see the node out, also when a service manager signals all its processes.
    private static final String IGNORING_SIGNALS = "trap '' HUP INT TERM; exec \"$@\"";
    private static final List<String> SMALL_JVM = List.of(
            "-Xint",
            "-Xms2m",
            "-Xmx64m",
            "-Xmn1m",
            "-Xss512k",
            "-Xrs",
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            "-XX:+DisableAttachMechanism");

    private final Path tombstone;
    private final long durationNanos;
    private final Child watchdog;
    private final Map<Long, String> children = new ConcurrentHashMap<>();

    private final Object renewal = new Object();
    private volatile long deadline;
    private volatile boolean lapsed;

    /**
     * Starts the watchdog, and waits until it is ready.
     *
     * @param scratch what the watchdog deletes when no child is left
     */
    Lease(Path tombstone, Path scratch, Duration duration) throws IOException {
        this.tombstone = tombstone;
        this.durationNanos = duration.toNanos();
        this.watchdog = Child.start(
                new Child.Launch(
                        watchdogCommand(tombstone, scratch), localeOfNode(), Child.Errors.WITH_OUTPUT, List.of()),
                0);
        int first = watchdog.output().read();
        if (first != Watchdog.READY) {
            watchdog.input().close();
            String output = (first < 0 ? "" : Character.toString(first))
                    + new String(watchdog.output().readAllBytes(), US_ASCII);
            watchdog.output().close();
            throw new IOException("the watchdog " + watchdog.describeExit() + " as it started: " + output.strip());
        }
        // No master knows of the incarnation's work yet, so none has revoked it.
        deadline = System.nanoTime() + durationNanos;
        tell(Watchdog.RENEW, Long.toString(deadline));
    }

    boolean holds() {
        if (!lapsed && System.nanoTime() - deadline >= 0) {
            lapsed = true;
        }
        return !lapsed;
    }

    /** Extends the lease from the time at which a successful check began. A lapse is final. */
    void renew(long checkStartNanos) {
        synchronized (renewal) {
            long extended = checkStartNanos + durationNanos;
            if (extended - deadline > 0 && holds()) {
                tell(Watchdog.RENEW, Long.toString(extended));
                if (holds()) {
                    deadline = extended;
                }
            }
        }
    }

    /** Starts a child that the watchdog knows. The child must do nothing until it gets its first input. */
    Child start(Child.Launch launch) throws IOException {
        return start(launch, false);
    }

    /**
     * @param waits it stays this user's, and starts nothing until it is told to. Then it can be given its mark
     *     afterwards, which lets many start at once
     */
    Child start(Child.Launch launch, boolean waits) throws IOException {
        long mark = ThreadLocalRandom.current().nextLong(1L << 40, 1L << 62);
        Child child = Child.start(launch, waits ? 0 : mark);
        if (waits) {
            Posix.mark(child.pid(), mark);
        }
        children.put((long) child.pid(), Long.toString(mark));
        tell(Watchdog.ADD, child.pid() + " " + mark);
        if (!holds()) {
            child.input().close();
            kill(child);
            child.awaitExitCode();
            child.output().close();
            child.errors().close();
            throw new IOException("the node's lease has run out");
        }
        return child;
    }

    /** Kills a child with all its descendants, and returns when they are gone. */
    void kill(Child child) {
        String mark = children.get((long) child.pid());
        if (mark != null && !Descendants.kill(Map.of((long) child.pid(), mark), KILL_PATIENCE.toNanos())) {
            LOG.error("Process {} has descendants that cannot be killed", child.pid());
        }
    }

    /** Takes a child that has exited off the watchdog's list. What it left running is let be. */
    void release(Child child) {
        children.remove((long) child.pid());
        tell(Watchdog.REMOVE, Integer.toString(child.pid()));
    }

    /** Blocks until the watchdog has gone, which ends the lease, and says how it went. */
    String awaitWatchdogExit() {
        String exit = watchdog.describeExit();
        lapsed = true;
        watchdog.output().close();
        return exit;
    }

    /** Gives up the lease and kills the children. Does not touch storage. */
    boolean end() {
        lapsed = true;
        return Descendants.kill(Map.copyOf(children), KILL_PATIENCE.toNanos());
    }

    /** Lets the watchdog go. If no child is left, also writes the tombstone here, as the watchdog may be dead. */
    void dismissWatchdog(boolean noChildLeft) {
        if (noChildLeft && Watchdog.writeTombstone(tombstone.toString())) {
            ProcessHandle.current()
                    .children()
                    .filter(process -> process.pid() == watchdog.pid())
                    .forEach(ProcessHandle::destroyForcibly);
        }
        watchdog.input().close();
    }

    private void tell(char kind, String text) {
        try {
            watchdog.input().write((kind + text + "\n").getBytes(US_ASCII));
        } catch (IOException e) {
            lapsed = true;
        }
    }

    private static List<String> watchdogCommand(Path tombstone, Path scratch) {
        Posix.load();
        List<String> command = new ArrayList<>(List.of("/bin/sh", "-c", IGNORING_SIGNALS, "sh"));
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(SMALL_JVM);
        // JNA unpacks its native library, and the node has found a place from which that can be loaded.
        Optional.ofNullable(System.getProperty("jnidispatch.path"))
                .ifPresent(library -> command.add("-Djna.tmpdir=" + new File(library).getParent()));
        String classPath = codeOf(Watchdog.class) + File.pathSeparator + codeOf(Native.class);
        command.addAll(List.of("-cp", classPath, Watchdog.class.getName(), tombstone.toString(), scratch.toString()));
        return command;
    }

    /** The locale decides how a JVM reads the paths that it is given. */
    private static Map<String, String> localeOfNode() {
        Map<String, String> locale = new HashMap<>(System.getenv());
        locale.keySet().retainAll(List.of("LANG", "LC_ALL", "LC_CTYPE"));
        return locale;
    }

    private static String codeOf(Class<?> type) {
        try {
            return Path.of(type.getProtectionDomain()
                            .getCodeSource()
                            .getLocation()
                            .toURI())
                    .toString();
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }
}
