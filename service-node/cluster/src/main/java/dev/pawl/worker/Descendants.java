package dev.pawl.worker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * Kills children with all that they started. A process belongs to a child if it is in the child's session (which
 * {@code timeout} does not leave), if it has the child's mark, or if its parent belongs. The mark is the
 * soft limit on file locks, which Linux no longer enforces: every descendant inherits it, whatever becomes of its
 * session, its environment and its parent, and anyone can read it. A cgroup would need rights that a node may lack, and
 * a subreaper loses its orphans when it is killed.
 *
 * <p>None may see another die: a shell would run its next statement, and the reader of a pipe would take what it has
 * for the whole. So all are frozen before any is killed. Parents are frozen first, since a shell with job control also
 * goes on when its child stops. They are killed last, since the kernel wakes a process group that is orphaned.
 *
 * <p>The watchdog runs this between a node's death and the takeover, so it has no lambdas: their first use is slow.
 */
final class Descendants {
    private static final String MARK_LINE = "Max file locks";

    private static final long FIRST_PAUSE_NANOS = 1_000_000;
    private static final long LONGEST_PAUSE_NANOS = 500_000_000;
    /** One that takes longer to stop hangs in the kernel, and meets the signal before it runs anything of its own. */
    private static final long FREEZE_PATIENCE_NANOS = 2_000_000_000;

    /** Of a process or a thread. The oldest sorts first. */
    private record Status(long pid, char state, long parent, long group, long session, long threads, long startTime)
            implements Comparable<Status> {
        /** A process shows as a zombie once its first thread has ended, though others may still run. */
        boolean alive() {
            return (state != 'Z' && state != 'X') || threads > 1;
        }

        @Override
        public int compareTo(Status other) {
            return startTime == other.startTime
                    ? Long.compare(pid, other.pid)
                    : Long.compare(startTime, other.startTime);
        }
    }

    private Descendants() {}

    /**
     * Kills until none is left, or until the time is up: a process may belong to another user, or hang in the kernel.
     *
     * @param children the mark of each child, by its process id
     * @return whether none is left
     */
    static boolean kill(Map<Long, String> children, long patienceNanos) {
        long start = System.nanoTime();
        long pause = FIRST_PAUSE_NANOS;
        Set<Long> killed = new HashSet<>();
        for (Map<Long, Status> found = find(children); !found.isEmpty(); found = find(children)) {
            if (!killed.isEmpty() && System.nanoTime() - start > patienceNanos) {
                return false;
            }
            List<Long> frozen =
                    new ArrayList<>((killed.containsAll(found.keySet()) ? found : freeze(children, found)).keySet());
            Collections.reverse(frozen);
            for (long pid : frozen) {
                Posix.kill((int) pid, Posix.KILL);
                killed.add(pid);
            }
            LockSupport.parkNanos(pause);
            pause = Math.min(pause * 2, LONGEST_PAUSE_NANOS);
        }
        return true;
    }

    /**
     * When a process started, in ticks since boot: it tells a process from a later one with its id. 0 if there is none.
     */
    static long startTime(long pid) {
        Optional<Status> process = status(directory(pid));
        return process.isPresent() && process.get().alive() ? process.get().startTime() : 0;
    }

    /** Stops these, and those that they start meanwhile, until a search finds no other. Gives them all. */
    private static Map<Long, Status> freeze(Map<Long, String> children, Map<Long, Status> first) {
        long start = System.nanoTime();
        Map<Long, Status> found = first;
        while (true) {
            while (!stop(found) && System.nanoTime() - start < FREEZE_PATIENCE_NANOS) {
                LockSupport.parkNanos(FIRST_PAUSE_NANOS);
            }
            Set<Long> stopped = found.keySet();
            found = find(children);
            if (stopped.containsAll(found.keySet())) {
                return found;
            }
            // Only what cannot be signalled goes on forking.
            if (System.nanoTime() - start > 2 * FREEZE_PATIENCE_NANOS) {
                stop(found);
                return found;
            }
        }
    }

    /** Signals each, also again, as one that still ran may have woken another. Returns whether all stand still. */
    private static boolean stop(Map<Long, Status> processes) {
        Set<Long> parents = new HashSet<>();
        for (Status process : processes.values()) {
            parents.add(process.parent());
        }
        boolean still = true;
        for (Status process : processes.values()) {
            if (process.pid() == process.group()) {
                // No fork escapes a signal to a group, not even that of a process which exits before it is found.
                Posix.kill((int) -process.group(), Posix.STOP);
            }
            if (Posix.kill((int) process.pid(), Posix.STOP) == 0) {
                still &= standsStill(process.pid(), parents.contains(process.pid()));
            }
        }
        return still;
    }

    /** Each thread stops by itself. One that waits in vfork for a frozen child never does, but cannot go on either. */
    private static boolean standsStill(long pid, boolean hasChild) {
        File[] threads = new File(directory(pid), "task").listFiles();
        for (File thread : Objects.requireNonNullElse(threads, new File[0])) {
            Optional<Status> status = status(thread);
            if (status.isPresent()
                    && (hasChild ? "TtZXD" : "TtZX").indexOf(status.get().state()) < 0) {
                return false;
            }
        }
        return true;
    }

    /** By process id, tree by tree from the oldest, with each parent before its children. */
    private static Map<Long, Status> find(Map<Long, String> children) {
        Map<Long, Status> found = new LinkedHashMap<>();
        if (children.isEmpty()) {
            return found;
        }
        Map<Long, List<Status>> byParent = new HashMap<>();
        Map<Long, Status> known = new HashMap<>();
        Status own = status(new File("/proc/self")).orElseThrow();
        for (Status process : startedSince(own.startTime())) {
            byParent.putIfAbsent(process.parent(), new ArrayList<>());
            Objects.requireNonNull(byParent.get(process.parent())).add(process);
            // The node has the mark itself while it starts a child, and so may a helper that it starts just then.
            boolean marked = process.pid() != own.pid()
                    && process.parent() != own.pid()
                    && children.containsValue(markOf(process.pid()));
            if (marked || children.containsKey(process.session())) {
                known.put(process.pid(), process);
            }
        }
        List<Status> roots = new ArrayList<>();
        for (Status process : known.values()) {
            if (!known.containsKey(process.parent())) {
                roots.add(process);
            }
        }
        Collections.sort(roots);
        for (Deque<Status> next = new ArrayDeque<>(roots); !next.isEmpty(); ) {
            Status process = next.pop();
            if (found.putIfAbsent(process.pid(), process) == null) {
                for (Status child : byParent.getOrDefault(process.pid(), List.of())) {
                    next.push(child);
                }
            }
        }
        return found;
    }

    /** No descendant of a child is older than the node, or than its watchdog. */
    private static List<Status> startedSince(long ownStart) {
        List<Status> processes = new ArrayList<>();
        for (String name : Objects.requireNonNull(new File("/proc").list())) {
            if (Character.isDigit(name.charAt(0))) {
                Optional<Status> process = status(new File("/proc", name));
                if (process.isPresent()
                        && process.get().alive()
                        && process.get().startTime() >= ownStart) {
                    processes.add(process.get());
                }
            }
        }
        return processes;
    }

    private static Optional<Status> status(File directory) {
        String line = read(new File(directory, "stat"));
        if (line.isEmpty()) {
            return Optional.empty();
        }
        // After the name, which may hold anything: state, parent, group, session, ... as in proc_pid_stat(5).
        String[] fields = line.substring(line.lastIndexOf(')') + 2).split(" ", 21);
        return Optional.of(new Status(
                Long.parseLong(line.substring(0, line.indexOf(' '))),
                fields[0].charAt(0),
                Long.parseLong(fields[1]),
                Long.parseLong(fields[2]),
                Long.parseLong(fields[3]),
                Long.parseLong(fields[17]),
                Long.parseLong(fields[19])));
    }

    private static File directory(long pid) {
        return new File("/proc", Long.toString(pid));
    }

    private static String markOf(long pid) {
        String limits = read(new File(directory(pid), "limits"));
        int line = limits.indexOf(MARK_LINE);
        return line < 0
                ? ""
                : limits.substring(line + MARK_LINE.length()).strip().split(" ", 2)[0];
    }

    /** Empty if the process has gone. */
    private static String read(File file) {
        try (FileInputStream in = new FileInputStream(file)) {
            return new String(in.readAllBytes(), ISO_8859_1);
        } catch (IOException e) {
            return "";
        }
    }
}
