package dev.pawl.connectors.cobol;

import com.google.common.primitives.Ints;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.text.Signatures;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Splits a file into its records. Where it cannot tell where the next starts, it fails: all after that would be wrong.
 */
final class RecordInput implements Closeable {
    private static final int HEADER_BYTES = 4;
    private static final int SAMPLE_BYTES = 256 << 10;

    /** What stands before a variable record. */
    private enum Header {
        /** A block's length, and then records as in {@link #DESCRIPTOR}. */
        BLOCKED,
        /** A mainframe's: two bytes of length that count these four too, and two of zero. */
        DESCRIPTOR,
        /** GnuCOBOL's usual one: the same, but the length is the data's. */
        SHORT,
        /** Four bytes of the data's length. */
        LONG;

        /** Of the data after it; negative if the bytes are no such header. */
        int length(byte[] bytes, int at) {
            int word = Ints.fromBytes(bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]);
            if (this == LONG) {
                return word > RecordPlan.MOST_BYTES || word == 0 ? -1 : word;
            }
            return (word & 0xFFFF) != 0 || word == 0 ? -1 : (word >>> Short.SIZE) - (this == SHORT ? 0 : HEADER_BYTES);
        }

        /** Whether one follows another through the range, and unless the range is cut, to its very end. */
        boolean fits(byte[] bytes, int from, int to, boolean cut) {
            int at = from;
            while (at + HEADER_BYTES <= to) {
                int end = at + HEADER_BYTES + length(bytes, at);
                if (end < at + HEADER_BYTES
                        || (this == BLOCKED
                                && !DESCRIPTOR.fits(bytes, at + HEADER_BYTES, Math.min(end, to), end > to))) {
                    return false;
                }
                at = end;
            }
            return at == to || cut;
        }
    }

    /** Of the record at hand, from 1. */
    long number;
    /** Of its data in the file. */
    long offset;

    private final InputStream in;
    private final String file;
    private final RecordPlan plan;
    private final Cobol.RecordFormat format;
    private final int size;
    private final byte[] buffer;
    private byte[] padded = {};
    private Header header = Header.DESCRIPTOR;
    /** Of the buffer's start in the file. */
    private long base;

    private int position;
    private int limit;
    private int leftInBlock;

    RecordInput(InputStream in, String file, RecordPlan plan, Layout layout) {
        this.in = in;
        this.file = file;
        this.plan = plan;
        this.format = layout.get(Cobol.RECORD_FORMAT).orElse(Cobol.RecordFormat.FIXED);
        this.size = layout.get(Cobol.RECORD_LENGTH).orElse(plan.whole.size());
        this.buffer = new byte[SAMPLE_BYTES + 2 * Math.max(size, 64 << 10)];
        if (size < plan.whole.size()) {
            throw new SessionException(
                    "record-length is %d, and the copybook's record has %d bytes".formatted(size, plan.whole.size()));
        }
    }

    /** Looks at the file's start, and says whether it has any bytes. */
    boolean begin() throws IOException {
        boolean cut = has(SAMPLE_BYTES);
        Signatures.requireText(Arrays.copyOf(buffer, Math.min(limit, Signatures.BYTES)), file);
        if (limit == 0) {
            return false;
        } else if (plan.page.ebcdic
                && IntStream.range(0, limit).allMatch(at -> buffer[at] >= '\t')
                && IntStream.range(0, limit).anyMatch(at -> buffer[at] != plan.page.blank)) {
            throw new SessionException(
                    ("%s is not in %s: it is ASCII text, as after a transfer in text mode, which also"
                                    + " spoils packed and binary fields")
                            .formatted(file, plan.page.charset));
        } else if (format == Cobol.RecordFormat.VARIABLE) {
            header = Stream.of(Header.values())
                    .filter(each -> each.fits(buffer, 0, limit, cut))
                    .findFirst()
                    .orElseThrow(() -> new SessionException(
                            file + " does not have each record's length before it, or is cut short; have it sent whole,"
                                    + " in binary, with its record descriptor words (quote site rdw)"));
        } else if (format == Cobol.RecordFormat.FIXED && limit > size) {
            requireNoOtherFormat(cut);
        }
        return true;
    }

    boolean next(Part.Reading record) throws IOException {
        if (!has(1) || (!has(2) && buffer[position] == 0x1A && size > 1)) {
            return false;
        }
        number++;
        switch (format) {
            case FIXED -> take(size, record);
            case VARIABLE -> take(variableLength(), record);
            case LINES -> takeLine(record);
        }
        return true;
    }

    @Override
    public void close() throws IOException {
        in.close();
    }

    private void requireNoOtherFormat(boolean cut) {
        int line = IntStream.range(0, limit)
                .filter(at -> isLineEnd(buffer[at]))
                .findFirst()
                .orElse(-1);
        boolean endsEach =
                IntStream.iterate(size, at -> at < limit, at -> at + size + 1).allMatch(at -> isLineEnd(buffer[at]));
        if (endsEach
                || (line >= 0
                        && line <= size + 1
                        && !plan.isBinary()
                        && (cut || isLineEnd(buffer[limit - 1]))
                        && !plan.page.ebcdic
                        && line != size - 1)) {
            throw new SessionException(file + " has line ends between its records; set record-format: lines");
        } else if (Stream.of(Header.DESCRIPTOR, Header.SHORT)
                .anyMatch(each ->
                        each.length(buffer, 0) + 2 * HEADER_BYTES < limit && each.fits(buffer, 0, limit, cut))) {
            throw new SessionException(file + " has each record's length before it; set record-format: variable");
        }
    }

    private int variableLength() throws IOException {
        if (header == Header.BLOCKED && leftInBlock == 0) {
            leftInBlock = headerLength();
        }
        int length = headerLength();
        leftInBlock -= header == Header.BLOCKED ? HEADER_BYTES + length : 0;
        if (leftInBlock < 0 || length > buffer.length) {
            throw lost("has a length that cannot be right");
        }
        return length;
    }

    private int headerLength() throws IOException {
        int length = has(HEADER_BYTES) ? header.length(buffer, position) : -1;
        if (length < 0) {
            throw lost("does not start with its length; the file is damaged or cut short");
        }
        position += HEADER_BYTES;
        return length;
    }

    private void take(int length, Part.Reading record) throws IOException {
        if (!has(length)) {
            throw lost(("has only %d of its %d bytes. The file is cut short, or the copybook, record-format"
                            + " or record-length is not its own")
                    .formatted(limit - position, length));
        }
        offset = base + position;
        record.bytes = buffer;
        record.start = position;
        record.length = length;
        position += length;
    }

    /**
     * Programs leave out the blanks at a line's end. Where a field may look like a line end, a record is taken by its
     * size.
     */
    private void takeLine(Part.Reading record) throws IOException {
        has(size + 2);
        boolean bySize = plan.isBinary() && !plan.varies();
        int length = bySize ? Math.min(size, limit - position) : 0;
        while (has(length + 1) && !isLineEnd(buffer[position + length])) {
            if (++length > size + (64 << 10) || (bySize && length > size + 1)) {
                throw lost("has no line end after its %d bytes; mend the copybook, the encoding or record-format"
                        .formatted(size));
            }
        }
        boolean ended = limit > position + length;
        take(length, record);
        position += ended ? 1 : 0;
        record.length -= ended && length > (bySize ? size : 0) && buffer[record.start + length - 1] == '\r' ? 1 : 0;
        if (record.length < size && ended) {
            padded = padded.length == 0 ? new byte[size] : padded;
            System.arraycopy(buffer, record.start, padded, 0, record.length);
            Arrays.fill(padded, record.length, size, plan.page.blank);
            record.bytes = padded;
            record.start = 0;
            record.length = size;
        }
    }

    private boolean isLineEnd(byte stored) {
        return plan.page.ebcdic ? stored == 0x15 || stored == 0x25 : stored == '\n';
    }

    private boolean has(int bytes) throws IOException {
        if (limit - position < bytes) {
            System.arraycopy(buffer, position, buffer, 0, limit - position);
            base += position;
            limit -= position;
            position = 0;
            limit += in.readNBytes(buffer, limit, buffer.length - limit);
        }
        return limit - position >= bytes;
    }

    private SessionException lost(String how) {
        return new SessionException("%s: record %d, at offset %d, %s".formatted(file, number, base + position, how));
    }
}
