package dev.pawl.worker;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/**
 * The small process that outlives a node. When its input ends (the node died) or the lease runs out (the node is frozen
 * or cut off), it kills the node's children and, when none is left, writes the tombstone and deletes their
 * temporary files.
 *
 * <p>Its input is lines: {@code +PID MARK} and {@code -PID} for children, {@code =DEADLINE} for the lease, and
 * {@code ?TIME} from its own timer. The timer writes to the same pipe as the node, so whatever the node wrote before
 * the deadline has been read when the lapse is noticed. Times are {@link System#nanoTime}, which on Linux all
 * processes share.
 */
final class Watchdog extends Thread {
    static final char ADD = '+';
    static final char REMOVE = '-';
    static final char RENEW = '=';
    static final char READY = '.';

    private static final char CHECK = '?';
    private static final long BATCH_NANOS = 10_000_000;
    private static final long SECOND_NANOS = 1_000_000_000;
    private static final int TOMBSTONE_TRIES = 60;

    private final Map<Long, String> children = new HashMap<>();
    private volatile long deadline;
    private volatile boolean armed;

    /** Takes the paths of the tombstone and of the scratch directory. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        // So that an operator who kills every process called "java" leaves this one to clear up.
        write("/proc/self/comm", "pawl-watchdog");
        Posix.load();
        Watchdog watchdog = new Watchdog();
        watchdog.setDaemon(true);
        watchdog.start();
        System.out.print(READY);
        System.out.flush();
        watchdog.listen();
        Descendants.kill(watchdog.children, Long.MAX_VALUE);
        boolean written = writeTombstone(arguments[0]);
        // It follows no link that another user's session has left.
        new ProcessBuilder("/bin/rm", "-rf", arguments[1]).start().waitFor();
        for (int tries = 1; !written && tries < TOMBSTONE_TRIES; tries++) {
            LockSupport.parkNanos(SECOND_NANOS);
            written = writeTombstone(arguments[0]);
        }
        Runtime.getRuntime().halt(0);
    }

    private void listen() throws IOException {
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, US_ASCII));
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            int space = line.indexOf(' ');
            long number = Long.parseLong(line.substring(1, space < 0 ? line.length() : space));
            switch (line.charAt(0)) {
                case ADD -> children.put(number, line.substring(space + 1));
                case REMOVE -> children.remove(number);
                case RENEW -> {
                    deadline = number;
                    armed = true;
                }
                case CHECK -> {
                    if (number - deadline >= 0) {
                        return;
                    }
                }
                default -> throw new IllegalStateException(line);
            }
            if (!lines.ready()) {
                // Waking for each line would cost a busy node a tenth of its rate.
                LockSupport.parkNanos(BATCH_NANOS);
            }
        }
    }

    /** The timer. */
    @Override
    public void run() {
        while (true) {
            long now = System.nanoTime();
            if (armed && now - deadline >= 0) {
                if (!write(
                        "/proc/self/fd/0",
                        Character.toString(CHECK).concat(Long.toString(now)).concat("\n"))) {
                    // A watchdog that cannot enforce the lease must not seem to: the node ends the incarnation.
                    Runtime.getRuntime().halt(1);
                }
            }
            LockSupport.parkNanos(armed ? Math.max(deadline - now, BATCH_NANOS) : BATCH_NANOS);
        }
    }

    /** It need not be synced: without it, peers wait for the lease to run out. */
    static boolean writeTombstone(String path) {
        return write(path, "");
    }

    private static boolean write(String path, String text) {
        try (FileOutputStream out = new FileOutputStream(path, true)) {
            out.write(text.getBytes(US_ASCII));
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
