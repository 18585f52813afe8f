package dev.pawl.worker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * Kills children with all that they started. A process belongs to a child if it is in the child's session (which
 * {@code timeout} does not leave), if it has the child's mark in its environment (which {@code setsid} and a double
 * fork do not shed), or if its parent belongs.
 *
 * <p>The watchdog runs this between a node's death and the takeover, so it has no lambdas: their first use is slow.
 */
final class Descendants {
    /** The environment variable that holds a child's mark. */
    static final String MARK = "PAWL_LINEAGE";

    private static final long LONGEST_PAUSE_NANOS = 500_000_000;

    private record Status(long pid, long parent, long session, long startTime, boolean alive) {}

    private Descendants() {}

    /**
     * Kills until none is left, or until the time is up: a process may belong to another user, or hang in the kernel.
     *
     * @param children the mark of each child, by its process id
     * @return whether none is left
     */
    static boolean kill(Map<Long, String> children, long patienceNanos) {
        long start = System.nanoTime();
        long pause = 1_000_000;
        for (List<Long> found = find(children); !found.isEmpty(); found = find(children)) {
            if (System.nanoTime() - start > patienceNanos) {
                return false;
            }
            for (long pid : found) {
                Optional<ProcessHandle> process = ProcessHandle.of(pid);
                if (process.isPresent()) {
                    process.get().destroyForcibly();
                }
            }
            LockSupport.parkNanos(pause);
            pause = Math.min(pause * 2, LONGEST_PAUSE_NANOS);
        }
        return true;
    }

    /** Those found only through their parent come first: killed after it, they could not be found again. */
    private static List<Long> find(Map<Long, String> children) {
        Set<Long> found = new LinkedHashSet<>();
        if (children.isEmpty()) {
            return List.of();
        }
        List<Status> candidates = youngerProcesses();
        for (Status process : candidates) {
            if (children.containsKey(process.session()) || children.containsValue(markOf(process.pid()))) {
                found.add(process.pid());
            }
        }
        for (boolean grew = !found.isEmpty(); grew; ) {
            grew = false;
            for (Status process : candidates) {
                grew |= found.contains(process.parent()) && found.add(process.pid());
            }
        }
        List<Long> ordered = new ArrayList<>(found);
        Collections.reverse(ordered);
        return ordered;
    }

    /** No descendant of a child is older than the node, or than its watchdog. */
    private static List<Status> youngerProcesses() {
        long ownStart = status("self").orElseThrow().startTime();
        List<Status> processes = new ArrayList<>();
        for (String name : Objects.requireNonNull(new File("/proc").list())) {
            if (Character.isDigit(name.charAt(0))) {
                Optional<Status> process = status(name);
                if (process.isPresent()
                        && process.get().alive()
                        && process.get().startTime() >= ownStart) {
                    processes.add(process.get());
                }
            }
        }
        return processes;
    }

    private static Optional<Status> status(String process) {
        String line = read(new File(new File("/proc", process), "stat"));
        if (line.isEmpty()) {
            return Optional.empty();
        }
        // After the name, which may hold anything: state, parent, group, session, ... as in proc_pid_stat(5).
        String[] fields = line.substring(line.lastIndexOf(')') + 2).split(" ", 21);
        // A process shows as a zombie once its first thread has ended, though others may still run.
        boolean ended = (fields[0].equals("Z") || fields[0].equals("X")) && Long.parseLong(fields[17]) <= 1;
        return Optional.of(new Status(
                Long.parseLong(line.substring(0, line.indexOf(' '))),
                Long.parseLong(fields[1]),
                Long.parseLong(fields[3]),
                Long.parseLong(fields[19]),
                !ended));
    }

    private static String markOf(long pid) {
        String environment = "\0".concat(read(new File(new File("/proc", Long.toString(pid)), "environ")));
        String prefix = "\0" + MARK + "=";
        int start = environment.indexOf(prefix);
        int end = environment.indexOf(0, start + 1);
        return start < 0 || end < 0 ? "" : environment.substring(start + prefix.length(), end);
    }

    /** Empty if the process has gone, or is another user's. */
    private static String read(File file) {
        try (FileInputStream in = new FileInputStream(file)) {
            return new String(in.readAllBytes(), ISO_8859_1);
        } catch (IOException e) {
            return "";
        }
    }
}
