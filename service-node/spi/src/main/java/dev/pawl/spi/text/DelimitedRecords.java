package dev.pawl.spi.text;

import com.google.common.base.Utf8;
import dev.pawl.spi.SessionException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Splits delimited text as RFC 4180 describes, with LF, CRLF or CR line ends in any mix. A quote counts only at the
 * start of a field. It looks at eight bytes at a time, and makes no object for a field.
 */
public final class DelimitedRecords extends Records {
    public static final int MAX_RECORD_BYTES = 16 << 20;

    private static final int FIRST_BUFFER_BYTES = 512 << 10;
    /** Room for the line feed that stops every scan, and for reading a whole word or delimiter past it. */
    private static final int SLACK = 64;

    private static final int NO_QUOTE = Integer.MAX_VALUE;
    private static final int INCOMPLETE = -1;
    private static final long ONES = 0x0101010101010101L;
    private static final long HIGH_BITS = 0x8080808080808080L;
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private final InputStream in;
    private final String file;
    private final byte[] delimiter;
    private final long delimiters;
    /** The delimiter is a character and a blank, which people leave out here and there. */
    private final boolean spaced;

    private final int quote;
    private int position;
    private int limit;
    private boolean exhausted;
    private long nextLine = 1;
    private int lineCount;
    private boolean held;
    private boolean multiLine = true;

    // What was seen of the record at hand.
    private long allBits;
    private int lineEnds;
    private boolean doubledQuotes;

    /**
     * @param in UTF-8
     * @param quote empty where nothing is quoted
     */
    public DelimitedRecords(InputStream in, String file, String delimiter, String quote) {
        this(
                in,
                file,
                delimiter.getBytes(StandardCharsets.UTF_8),
                quote.isEmpty() ? NO_QUOTE : quote.charAt(0),
                new byte[FIRST_BUFFER_BYTES + SLACK]);
    }

    private DelimitedRecords(InputStream in, String file, byte[] delimiter, int quote, byte[] buffer) {
        this.in = in;
        this.file = file;
        this.delimiter = delimiter;
        this.spaced = delimiter.length == 2 && delimiter[1] == ' ' && delimiter[0] != ' ';
        this.delimiters = ONES * (this.delimiter[0] & 0xFF);
        this.quote = quote;
        this.bytes = buffer;
    }

    /** Whole lines, each as one field. */
    public static DelimitedRecords lines(InputStream in, String file) {
        return new DelimitedRecords(in, file, "\n", "");
    }

    /**
     * Passes over lines whatever they hold, such as a title with a stray quote.
     *
     * @return whether they were all there to their ends, and held anything
     */
    public boolean skipLines(long lines) throws IOException {
        long until = nextLine + lines;
        boolean anything = false;
        while (nextLine < until && (position < limit || !exhausted)) {
            int end = position;
            while (end < limit && !isLineEnd(bytes[end])) {
                end++;
            }
            int after = afterLineEnd(end);
            if (after == INCOMPLETE) {
                fill();
            } else {
                anything |= end > position;
                position = after;
                nextLine++;
            }
        }
        return anything && nextLine == until && ended;
    }

    @Override
    public boolean next() throws IOException {
        if (held) {
            held = false;
            return true;
        }
        while (position < limit || !exhausted) {
            int after = position < limit ? split() : INCOMPLETE;
            if (after != INCOMPLETE) {
                accept(after);
                return true;
            }
            fill();
        }
        return false;
    }

    /** With false, a line end also ends a record inside quotes, which is then a reject. */
    public DelimitedRecords multiLine(boolean spans) {
        multiLine = spans;
        return this;
    }

    /** Makes the record at hand the next one too. */
    public void hold() {
        held = true;
    }

    /** Hands the next whole records over to a reader of their own, for another thread; null at the end. */
    public @Nullable DelimitedRecords nextBlock() throws IOException {
        while (position < limit || !exhausted) {
            if (!exhausted) {
                fill();
            }
            int start = position;
            long firstLine = nextLine;
            if (!passPlainLines()) {
                for (int after = split(); after != INCOMPLETE; after = position < limit ? split() : INCOMPLETE) {
                    nextLine += 1 + lineEnds;
                    position = after;
                }
            }
            if (position > start) {
                DelimitedRecords block = new DelimitedRecords(
                        in, file, delimiter, quote, Arrays.copyOfRange(bytes, start, position + SLACK));
                block.limit = position - start;
                block.multiLine = multiLine;
                block.bytes[block.limit] = '\n';
                block.exhausted = true;
                block.nextLine = firstLine;
                block.lineCount = (int) (nextLine - firstLine);
                return block;
            }
        }
        return null;
    }

    /** Of a block. */
    public int byteCount() {
        return limit;
    }

    /** Of a block. */
    public int lineCount() {
        return lineCount;
    }

    @Override
    public boolean isDelimited() {
        return true;
    }

    @Override
    public String text() {
        String mark = Character.toString(quote == NO_QUOTE ? '"' : quote);
        StringJoiner text = new StringJoiner(new String(delimiter, StandardCharsets.UTF_8));
        for (int field = 0; field < count; field++) {
            text.add(quoted[field] ? mark + field(field).replace(mark, mark + mark) + mark : field(field));
        }
        return text.toString();
    }

    @Override
    public void close() throws IOException {
        in.close();
    }

    /** Where the buffer has no quote and no carriage return, its lines are its records, and need only be counted. */
    private boolean passPlainLines() {
        long quotes = ONES * (quote == NO_QUOTE ? '\r' : quote);
        long special = 0;
        int lines = 0;
        int end = limit - (limit - position) % Long.BYTES;
        for (int at = position; at < end; at += Long.BYTES) {
            long word = (long) WORDS.get(bytes, at);
            special |= zeroBytes(word ^ quotes) | zeroBytes(word ^ ONES * '\r');
            long others = word ^ ONES * '\n';
            lines += Long.bitCount(~((others & ~HIGH_BITS) + ~HIGH_BITS | others) & HIGH_BITS);
        }
        if (special != 0 || lines == 0) {
            return false;
        }
        while (bytes[end - 1] != '\n') {
            end--;
        }
        nextLine += lines;
        position = end;
        return true;
    }

    /** Finds the fields of the record at {@code position}, and gives the offset of the next. */
    private int split() {
        count = 0;
        allBits = 0;
        lineEnds = 0;
        doubledQuotes = false;
        fault = null;
        int start = position;
        while (true) {
            int end;
            if (bytes[start] == quote) {
                end = quotedField(start);
                if (end == INCOMPLETE) {
                    return INCOMPLETE;
                }
            } else {
                end = endOfField(start);
                add(start, end, false);
            }
            if (isLineEnd(bytes[end])) {
                return afterLineEnd(end);
            }
            start = spaced && bytes[end + 1] != ' ' ? end + 1 : end + delimiter.length;
        }
    }

    private int endOfField(int start) {
        int at = start;
        while (true) {
            long word = (long) WORDS.get(bytes, at);
            allBits |= word;
            long found = zeroBytes(word ^ delimiters) | zeroBytes(word ^ ONES * '\n') | zeroBytes(word ^ ONES * '\r');
            if (found == 0) {
                at += Long.BYTES;
                continue;
            }
            at += Long.numberOfTrailingZeros(found) >>> 3;
            if (delimiter.length == 1 || spaced || isLineEnd(bytes[at]) || isDelimiter(at)) {
                return at;
            }
            at++;
        }
    }

    /** Adds the field, and gives the offset of the delimiter or line end that follows it. */
    private int quotedField(int start) {
        int linesBefore = lineEnds;
        int closing = closingQuote(start + 1);
        if (!multiLine && isLineEnd(bytes[closing]) && (closing < limit || exhausted)) {
            fault = "field " + (count + 1) + " opens a quote that its line does not close";
            add(start, closing, false);
            return closing;
        }
        if (closing >= limit) {
            if (exhausted) {
                throw unclosed("the end of the file");
            }
            return INCOMPLETE;
        }
        int end = endOfField(closing + 1);
        if (end >= limit && !exhausted) {
            return INCOMPLETE;
        }
        for (int at = closing + 1; at < end; at++) {
            if (bytes[at] != ' ') {
                if (lineEnds > linesBefore) {
                    throw unclosed("line " + (nextLine + lineEnds));
                }
                fault = "field " + (count + 1) + " goes on after its closing quote; a quote inside quotes is doubled";
                add(start, end, false);
                return end;
            }
        }
        add(start + 1, closing, true);
        return end;
    }

    private int closingQuote(int first) {
        for (int at = first; at < limit; at++) {
            byte character = bytes[at];
            allBits |= character;
            if (character == quote) {
                if (bytes[at + 1] != quote) {
                    return at;
                }
                doubledQuotes = true;
                at++;
            } else if (!multiLine && isLineEnd(character)) {
                return at;
            } else if (character == '\n' || (character == '\r' && bytes[at + 1] != '\n')) {
                lineEnds++;
            }
        }
        return limit;
    }

    private int afterLineEnd(int end) {
        if (end + 1 >= limit && !exhausted && (end >= limit || bytes[end] == '\r')) {
            return INCOMPLETE;
        }
        ended = end < limit;
        return Math.min(limit, bytes[end] == '\r' && bytes[end + 1] == '\n' ? end + 2 : end + 1);
    }

    private void accept(int after) {
        line = nextLine;
        if ((allBits & HIGH_BITS) != 0 && !Utf8.isWellFormed(bytes, position, after - position)) {
            throw new SessionException(file + ":" + line + ": " + TextInput.NOT_UTF_8);
        }
        nextLine += 1 + lineEnds;
        position = after;
        for (int field = 0; doubledQuotes && field < count; field++) {
            if (quoted[field]) {
                int kept = starts[field];
                for (int at = starts[field]; at < ends[field]; at += bytes[at] == quote ? 2 : 1) {
                    bytes[kept++] = bytes[at];
                }
                ends[field] = kept;
            }
        }
    }

    private void fill() throws IOException {
        int kept = limit - position;
        if (kept >= MAX_RECORD_BYTES) {
            throw new SessionException("%s:%d: the row is larger than the limit of %d MiB; is a quote left open?"
                    .formatted(file, nextLine, MAX_RECORD_BYTES >> 20));
        }
        if (kept == bytes.length - SLACK) {
            bytes = Arrays.copyOf(bytes, kept * 2 + SLACK);
        }
        System.arraycopy(bytes, position, bytes, 0, kept);
        position = 0;
        limit = kept + in.readNBytes(bytes, kept, bytes.length - SLACK - kept);
        exhausted = limit < bytes.length - SLACK;
        bytes[limit] = '\n';
    }

    /** The rows that such a quote swallows cannot be counted, so no reject-limit tolerates it. */
    private SessionException unclosed(String until) {
        return new SessionException("%s:%d: a quote is opened here and runs on to %s; close it, or set quote: none"
                .formatted(file, nextLine, until));
    }

    private boolean isDelimiter(int at) {
        return Arrays.equals(bytes, at, at + delimiter.length, delimiter, 0, delimiter.length);
    }

    private static boolean isLineEnd(byte character) {
        return character == '\n' || character == '\r';
    }

    /** Sets the high bit of the first byte that is zero, and perhaps of later ones. */
    private static long zeroBytes(long word) {
        return (word - ONES) & ~word & HIGH_BITS;
    }
}
