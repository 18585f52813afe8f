package dev.pawl.spi.text;

import java.io.Closeable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A text file's records, one at a time, each as ranges of UTF-8 bytes that hold until the next. */
public abstract class Records implements Closeable {
    public static final int MAX_FIELDS = 10_000;

    private static final byte CONTROL_Z = 0x1A;

    public byte[] bytes = new byte[0];
    public int count;
    public int[] starts = new int[32];
    public int[] ends = new int[32];
    /** An empty field is NULL unless it is quoted. */
    public boolean[] quoted = new boolean[32];
    /** The line on which the record starts. */
    public long line;
    /** False for the last record of a file that has no line end after it. */
    public boolean ended = true;
    /** Why the record is to be rejected, if its very form is wrong. */
    public @Nullable String fault;

    /** @throws dev.pawl.spi.SessionException where it cannot be told where the next record starts */
    public abstract boolean next() throws IOException;

    /** The record as it was written. */
    public abstract String text();

    /** Whether only delimiters give it its form, so that editors leave lines that look like a row of NULLs. */
    public boolean isDelimited() {
        return false;
    }

    /**
     * Whether its fields come with their names, so that it may lack any, and {@link #quoted} only says that one is
     * there.
     */
    public boolean isKeyed() {
        return false;
    }

    /** Whether nothing shows a value, nor that there is none. */
    public boolean isBlank() {
        return isBlankFrom(0);
    }

    /** Whether a blank record lacks even the delimiters or the padding of a row. */
    public boolean isBareLine() {
        return count == 1;
    }

    /** Whether a blank record is the control-Z with which DOS programs end a file. */
    public boolean isEndMark() {
        return ends[0] > starts[0] && bytes[starts[0]] == CONTROL_Z;
    }

    public final String field(int position) {
        return new String(bytes, starts[position], ends[position] - starts[position], StandardCharsets.UTF_8);
    }

    public final List<String> fields() {
        return IntStream.range(0, count).mapToObj(this::field).toList();
    }

    /** Whether the fields from this one on hold nothing, as those that spreadsheets leave behind. */
    public final boolean isBlankFrom(int first) {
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

    public final void add(int start, int end, boolean isQuoted) {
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
