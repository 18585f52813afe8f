package dev.pawl.session.source;

import java.io.Closeable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A text file's records, one at a time, each as ranges of UTF-8 bytes that hold until the next. */
abstract class Records implements Closeable {
    static final int MAX_FIELDS = 10_000;

    private static final byte CONTROL_Z = 0x1A;

    byte[] bytes = new byte[0];
    int count;
    int[] starts = new int[32];
    int[] ends = new int[32];
    /** An empty field is NULL unless it is quoted. */
    boolean[] quoted = new boolean[32];
    /** The line on which the record starts. */
    long line;
    /** False for the last record of a file that has no line end after it. */
    boolean ended = true;
    /** Why the record is to be rejected, if its very form is wrong. */
    @Nullable
    String fault;

    /** @throws dev.pawl.session.rows.SessionException where it cannot be told where the next record starts */
    abstract boolean next() throws IOException;

    /** The record as it was written. */
    abstract String text();

    /** Whether nothing shows a value, nor that there is none. */
    boolean isBlank() {
        return isBlankFrom(0);
    }

    /** Whether a blank record lacks even the delimiters or the padding of a row. */
    boolean isBareLine() {
        return count == 1;
    }

    /** Whether a blank record is the control-Z with which DOS programs end a file. */
    boolean isEndMark() {
        return ends[0] > starts[0] && bytes[starts[0]] == CONTROL_Z;
    }

    final String field(int position) {
        return new String(bytes, starts[position], ends[position] - starts[position], StandardCharsets.UTF_8);
    }

    final List<String> fields() {
        return IntStream.range(0, count).mapToObj(this::field).toList();
    }

    /** Whether the fields from this one on hold nothing, as those that spreadsheets leave behind. */
    final boolean isBlankFrom(int first) {
        for (int position = first; position < count; position++) {
            if (quoted[position]) {
                return false;
            }
            for (int at = starts[position]; at < ends[position]; at++) {
                if (bytes[at] != ' ' && bytes[at] != '\t' && bytes[at] != CONTROL_Z) {
                    return false;
                }
            }
        }
        return true;
    }

    final void add(int start, int end, boolean isQuoted) {
        if (count == starts.length) {
            if (count >= MAX_FIELDS) {
                fault = "it has more than the limit of " + MAX_FIELDS + " fields";
                return;
            }
            int room = Math.min(count * 2, MAX_FIELDS);
            starts = Arrays.copyOf(starts, room);
            ends = Arrays.copyOf(ends, room);
            quoted = Arrays.copyOf(quoted, room);
        }
        starts[count] = start;
        ends[count] = end;
        quoted[count++] = isQuoted;
    }
}
