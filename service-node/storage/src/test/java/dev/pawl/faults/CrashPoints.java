package dev.pawl.faults;

import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * Named places where a test can stop a process. {@link Patches} says where they are.
 *
 * <p>Arrivals are counted in a directory, over all the processes that share it, so a point fires once although the test
 * does not know which node or runner will get the work.
 */
public final class CrashPoints {
    private static final Set<String> PASSED = ConcurrentHashMap.newKeySet();
    private static final int KILLED = 137;

    /** What the arriving thread does after it has announced itself. */
    public enum Action {
        /** Ends its process at once, with no clean-up. */
        HALT,
        /** Waits until the point is released, so that the test can kill or freeze the node. */
        PAUSE
    }

    private final Path directory;

    public CrashPoints(Path directory) {
        this.directory = directory;
    }

    /** Patched code calls this and the next two. */
    public static void reach(String point) {
        PASSED.add(point);
        try {
            new CrashPoints(Path.of(System.getProperty(Agent.CRASH_POINTS))).arrive(point);
        } catch (NoSuchFileException released) {
            return;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void reachIfPositive(long count, String point) {
        if (count > 0) {
            reach(point);
        }
    }

    public static void reachOnceAfter(String earlier, String point) {
        if (PASSED.remove(earlier)) {
            reach(point);
        }
    }

    /** Makes the given arrival from now on, counted from 1, take the action. Releases an earlier arming. */
    public void arm(String point, int arrival, Action action) throws IOException {
        release(point);
        DurableFiles.replace(file(point, "armed"), (action + " " + arrival).getBytes(StandardCharsets.UTF_8));
    }

    /** The process that took the action, once one has. */
    public OptionalLong reachedBy(String point) throws IOException {
        Path reached = file(point, "reached");
        return Files.exists(reached)
                ? OptionalLong.of(Long.parseLong(Files.readString(reached)))
                : OptionalLong.empty();
    }

    /** Disarms the point, and lets a paused thread go on. */
    public void release(String point) throws IOException {
        Files.deleteIfExists(file(point, "armed"));
        DurableFiles.deleteTree(directory.resolve(point));
    }

    private void arrive(String point) throws IOException {
        if (!Files.exists(file(point, "armed"))) {
            return;
        }
        String[] order = Files.readString(file(point, "armed")).split(" ");
        int wanted = Integer.parseInt(order[1]);
        int arrival = 1;
        while (arrival <= wanted && !file(point, "arrival-" + arrival).toFile().createNewFile()) {
            arrival++;
        }
        if (arrival != wanted) {
            return;
        }
        String pid = Long.toString(ProcessHandle.current().pid());
        DurableFiles.replace(file(point, "reached"), pid.getBytes(StandardCharsets.UTF_8));
        if (Action.valueOf(order[0]) == Action.HALT) {
            Runtime.getRuntime().halt(KILLED);
        }
        while (Files.exists(file(point, "reached"))) {
            LockSupport.parkNanos(Duration.ofMillis(5).toNanos());
        }
    }

    private Path file(String point, String name) {
        return directory.resolve(point).resolve(name);
    }
}
