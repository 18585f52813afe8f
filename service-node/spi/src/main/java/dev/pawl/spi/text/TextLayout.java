package dev.pawl.spi.text;

import dev.pawl.spi.Given;
import dev.pawl.spi.Key;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.StyleKeys;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The keys that text formats share, and what a layout says by them. What is null was not said. */
public record TextLayout(Layout layout) {
    /** Which rows of another length than the layout's are taken. */
    public enum Ragged {
        NONE,
        /** A short row is filled with NULLs. */
        SHORT,
        /** A long one is also cut. */
        SHORT_AND_LONG
    }

    /** Whether a row with nothing in any field is a row of NULLs. */
    public enum EmptyRows {
        KEEP,
        SKIP
    }

    public static final Key<String> LINE_END = Key.word(
                    "line-end", "What ends each line that is written.", "lf", "crlf")
            .neutralIf("lf"::equals);
    public static final Key<Boolean> HEADER =
            Key.flag("header", "Whether the first row names the columns.").neutralIf(header -> !header);
    public static final Key<Integer> RECORD_LENGTH =
            Key.number("record-length", "Of records that have no line end, with what lies between them.", 1, 1 << 20);
    public static final Key<Charset> ENCODING = Key.text("encoding", "Such as UTF-8 or windows-1252.")
            .readBy(TextLayout::encoding)
            .neutralIf(StandardCharsets.UTF_8::equals);
    public static final Key<String> NULL_TEXT = Key.text("null-text", "What stands for NULL, besides an empty field.");
    public static final Key<Integer> SKIP_ROWS = Key.number(
                    "skip-rows", "Lines above the header or the first row.", 0, 1_000_000)
            .neutralIf(lines -> lines == 0);
    public static final Key<Ragged> RAGGED = new Key<>(
            "ragged",
            "Fill short rows with NULL; true also cuts long ones.",
            Map.of("enum", List.of(true, false, "short")),
            TextLayout::ragged,
            Ragged.NONE::equals);
    public static final Key<EmptyRows> EMPTY_ROWS =
            Key.choice("empty-rows", "Whether a row with no value is a row of NULLs.", EmptyRows.class);

    /** Those of a source with a row on each line, and a format's own. */
    public static List<Key<?>> sourceKeys(Key<?>... own) {
        return Stream.concat(Stream.of(own), Stream.of(HEADER, ENCODING, NULL_TEXT, SKIP_ROWS, RAGGED, EMPTY_ROWS))
                .toList();
    }

    /** The same for a target. */
    public static List<Key<?>> targetKeys(Key<?>... own) {
        return Stream.concat(
                        Stream.of(own),
                        Stream.of(
                                HEADER,
                                ENCODING,
                                NULL_TEXT,
                                LINE_END,
                                StyleKeys.DATE_FORMAT,
                                StyleKeys.DECIMAL_SEPARATOR))
                .toList();
    }

    public @Nullable Boolean header() {
        return layout.get(HEADER).orElse(null);
    }

    public Charset charset() {
        return layout.get(ENCODING).orElse(StandardCharsets.UTF_8);
    }

    /** Empty where only an empty field is NULL. */
    public String nullText() {
        return layout.get(NULL_TEXT).orElse("");
    }

    public String lineEnd() {
        return layout.options().asks(LINE_END) ? "\r\n" : "\n";
    }

    public @Nullable Integer skipRows() {
        return layout.get(SKIP_ROWS).orElse(null);
    }

    public Ragged ragged() {
        return layout.get(RAGGED).orElse(Ragged.NONE);
    }

    public @Nullable EmptyRows emptyRows() {
        return layout.get(EMPTY_ROWS).orElse(null);
    }

    /**
     * Whether it takes whatever a file holds, by position and as text, as PowerCenter does. Such a layout, which is
     * what the importer writes, claims nothing that an empty file or an empty row could contradict.
     */
    public boolean takesAnything() {
        return layout.format() != null
                && Boolean.FALSE.equals(header())
                && skipRows() != null
                && layout.get(ENCODING).isPresent()
                && ragged() == Ragged.SHORT_AND_LONG
                && !layout.columns().isEmpty()
                && layout.columns().stream().allMatch(column -> column.type().matches("text|varchar"));
    }

    /**
     * As {@link dev.pawl.spi.format.Format#whyCannotGrow}, for a file of lines. Such an encoding starts each write with
     * a mark.
     */
    public Optional<String> whyCannotGrow() {
        return charset().canEncode() && "\n".getBytes(charset()).length > 1
                ? Optional.of(charset() + " does not allow")
                : Optional.empty();
    }

    private static Ragged ragged(Given value) {
        if (value.textOrEmpty().equalsIgnoreCase("short")) {
            return Ragged.SHORT;
        }
        return value.flag() ? Ragged.SHORT_AND_LONG : Ragged.NONE;
    }

    private static Charset encoding(Given value) {
        if (value.text().matches("MS125[0-8]")) {
            return new WindowsCharset(value.text().substring("MS".length()));
        }
        if (value.text().matches("\\p{Alnum}[\\w.:+-]*") && Charset.isSupported(value.text())) {
            return Charset.forName(value.text());
        }
        value.error("there is no encoding " + value.text() + "; they are named like UTF-8 or windows-1252");
        return StandardCharsets.UTF_8;
    }
}
