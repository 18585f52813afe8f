package dev.pawl.connectors.fixed;

import dev.pawl.connectors.fixed.FixedWidth.WidthUnit;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.text.Records;
import dev.pawl.spi.text.TextLayout;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Cuts lines into fields of so many characters, or bytes. Where the layout does not say which, a line that the two
 * would cut differently must have exactly the characters of its widths.
 */
public final class FixedRecords extends Records {
    private final Records lines;
    private final String file;
    private final TextLayout.Ragged ragged;
    private final boolean takesAnything;
    private final boolean trims;
    private final WidthUnit unit;
    private final Charset charset;
    private final int[] widths;
    private final long total;
    private final boolean unitIsOpen;
    private final Map<String, Integer> sizes = new HashMap<>();

    // Of the line at hand, as it was last cut.
    private long missing;
    private boolean splitsCharacter;
    private boolean ascii;
    private int taken;

    /** @param charset whose bytes are counted */
    public FixedRecords(Records lines, String file, Layout layout, Charset charset) {
        this.lines = lines;
        this.file = file;
        this.ragged = new TextLayout(layout).ragged();
        this.takesAnything = new TextLayout(layout).takesAnything();
        this.trims = layout.get(FixedWidth.TRIM).orElse(true);
        this.unit = layout.get(FixedWidth.WIDTH_UNIT).orElse(WidthUnit.CHARACTERS);
        this.charset = charset;
        this.widths = FixedWidth.widths(layout);
        this.total = IntStream.of(widths).asLongStream().sum();
        this.unitIsOpen = layout.get(FixedWidth.WIDTH_UNIT).isEmpty()
                && charset.canEncode()
                && charset.newEncoder().maxBytesPerChar() > 1
                && " ".getBytes(charset).length == 1;
    }

    @Override
    public boolean next() throws IOException {
        if (!lines.next()) {
            return false;
        }
        bytes = lines.bytes;
        line = lines.line;
        ended = lines.ended;
        fault = lines.fault;
        if (fault != null) {
            return true;
        }
        cut(unit);
        if (unitIsOpen && !ascii && (missing > 0 || taken < lines.ends[0])) {
            requireOneReading();
        }
        fault = fault();
        count = widths.length;
        return true;
    }

    @Override
    public boolean isBareLine() {
        return missing > 0;
    }

    @Override
    public boolean isEndMark() {
        return lines.isEndMark();
    }

    @Override
    public String text() {
        return lines.text();
    }

    @Override
    public void close() throws IOException {
        lines.close();
    }

    private @Nullable String fault() {
        if (splitsCharacter) {
            return "a field ends inside a character; mend the widths, or set width-unit: characters";
        }
        if (ragged != TextLayout.Ragged.SHORT_AND_LONG && !isBlankFrom(widths.length)) {
            return "the line is longer than the widths of its columns; mend those, or set ragged: true";
        }
        // Blanks with no line end may be the padding of a number that was cut off.
        if (missing > 0 && ragged == TextLayout.Ragged.NONE && !(lines.isBlank() && (ended || isEndMark()))) {
            return ("the line has %d of the %d %s of its columns; if its writer leaves out the blanks at the end, set"
                            + " ragged: short")
                    .formatted(total - missing, total, unit == WidthUnit.BYTES ? "bytes" : "characters");
        }
        return null;
    }

    /** A wrong unit moves every later field, on any number of lines, so no reject-limit tolerates the doubt. */
    private void requireOneReading() {
        List<String> byCharacters = fields().subList(0, widths.length);
        boolean isShort = missing > 0;
        cut(WidthUnit.BYTES);
        boolean fits = missing == 0 && taken == lines.ends[0];
        boolean differs = !fields().subList(0, widths.length).equals(byCharacters);
        boolean possible = !splitsCharacter && (missing == 0 || ragged != TextLayout.Ragged.NONE);
        if (possible && (takesAnything ? fits && differs : differs || (isShort && missing == 0))) {
            throw new SessionException(("%s:%d: the line has characters of several bytes, and its length does not show"
                            + " that the widths count characters; set width-unit: bytes, or width-unit: characters")
                    .formatted(file, line));
        }
        cut(WidthUnit.CHARACTERS);
    }

    /** Adds the fields, and as one more what is left of the line. */
    private void cut(WidthUnit unit) {
        count = 0;
        missing = 0;
        splitsCharacter = false;
        ascii = true;
        int at = lines.starts[0];
        int end = lines.ends[0];
        for (int width : widths) {
            int start = at;
            int room = width;
            while (room > 0 && at < end) {
                int first = at++;
                if (bytes[first] >= 0) {
                    room--;
                    continue;
                }
                ascii = false;
                while ((bytes[at] & 0xC0) == 0x80) {
                    at++;
                }
                room -= unit == WidthUnit.BYTES ? size(first, at) : 1;
            }
            splitsCharacter |= room < 0;
            missing += Math.max(room, 0);
            addField(start, at);
        }
        taken = at;
        addField(at, end);
    }

    /** The bytes that a character has in the file. */
    private int size(int start, int end) {
        return charset.equals(StandardCharsets.UTF_8)
                ? end - start
                : sizes.computeIfAbsent(
                        new String(bytes, start, end - start, StandardCharsets.UTF_8),
                        character -> character.getBytes(charset).length);
    }

    private void addField(int from, int to) {

        int start = from;
        int end = to;
        while (trims && start < end && bytes[start] == ' ') {
            start++;
        }
        while (trims && start < end && bytes[end - 1] == ' ') {
            end--;
        }
        add(start, end, false);
    }
}
