package dev.pawl.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;

/** The last lines of a child's output, for an error message. */
final class Tail {
    private static final int BYTES = 2000;
    private static final int LINES = 10;

    private byte[] kept = new byte[0];

    synchronized void add(byte[] bytes, int length) {
        int fresh = Math.min(length, BYTES);
        int old = Math.min(kept.length, BYTES - fresh);
        byte[] joined = Arrays.copyOfRange(kept, kept.length - old, kept.length + fresh);
        System.arraycopy(bytes, length - fresh, joined, old, fresh);
        kept = joined;
    }

    /** The message, followed by the lines if there are any. */
    synchronized String after(String message) {
        List<String> lines = new String(kept, UTF_8)
                .lines()
                .map(line -> line.replaceAll("\\e\\[[0-9;]*[A-Za-z]|[\\p{Cntrl}&&[^\t]]", ""))
                .filter(line -> !line.isBlank())
                .toList();
        List<String> last = lines.subList(Math.max(0, lines.size() - LINES), lines.size());
        return last.isEmpty() ? message : message + (last.size() == 1 ? ": " : ":\n") + String.join("\n", last);
    }
}
