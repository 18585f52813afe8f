package dev.pawl.connectors.fixed;

import dev.pawl.spi.Key;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.FormatWriter;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.RecordKind;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.text.DelimitedRecords;
import dev.pawl.spi.text.KindRecords;
import dev.pawl.spi.text.Records;
import dev.pawl.spi.text.TextInput;
import dev.pawl.spi.text.TextLayout;
import dev.pawl.spi.text.TextRows;
import dev.pawl.spi.text.TextTable;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Lines whose fields each have so many characters, or bytes. */
public final class FixedWidth implements Format {
    enum WidthUnit {
        CHARACTERS,
        BYTES
    }

    static final Key<WidthUnit> WIDTH_UNIT = Key.choice("width-unit", "What fixed widths count.", WidthUnit.class);
    static final Key<Boolean> TRIM = Key.flag("trim", "Drop the blanks that pad a fixed-width field; true by default.")
            .neutralIf(trim -> !trim);
    static final Key<Integer> WIDTH = Key.number("width", "In a fixed-width file; see width-unit.", 1, 1_000_000);

    @Override
    public String name() {
        return "fixed";
    }

    @Override
    public List<String> extensions() {
        return List.of();
    }

    @Override
    public List<Key<?>> sourceKeys() {
        return TextLayout.sourceKeys(WIDTH_UNIT, TRIM, TextLayout.RECORD_LENGTH);
    }

    @Override
    public List<Key<?>> targetKeys() {
        return TextLayout.targetKeys(WIDTH_UNIT);
    }

    @Override
    public List<Key<?>> columnKeys() {
        return List.of(WIDTH);
    }

    @Override
    public List<String> faults(String path, Layout layout, boolean written) {
        if (layout.columns().isEmpty() || IntStream.of(widths(layout)).anyMatch(width -> width == 0)) {
            return List.of("format: fixed needs every column with its width, as in id: {type: bigint, width: 8}");
        }
        Charset charset = new TextLayout(layout).charset();
        if (layout.get(TextLayout.RECORD_LENGTH)
                .filter(length -> length < IntStream.of(widths(layout)).sum())
                .isPresent()) {
            return List.of("record-length is less than the widths of the columns");
        }
        return countsBytes(layout) && !hasOwnBytes(charset)
                ? List.of("in " + charset + ", widths are counted in characters; remove width-unit")
                : List.of();
    }

    @Override
    public boolean readsKinds() {
        return true;
    }

    @Override
    public boolean writesFrames() {
        return true;
    }

    @Override
    public boolean showsColumnsAlone() {
        return true;
    }

    @Override
    public Optional<String> whyCannotGrow(FileName name, Layout layout) {
        return new TextLayout(layout).whyCannotGrow();
    }

    @Override
    public FormatReader reader(SourceSpec source) {
        return file -> TextInput.parse(file, source.layout(), in -> Optional.of(rows(source, in, file.name())));
    }

    @Override
    public FormatWriter writer(TargetSpec target, List<Field> fields) {
        return new FixedWriter(target, fields);
    }

    static int[] widths(Layout layout) {
        return layout.columns().stream()
                .mapToInt(column -> column.options().get(WIDTH).orElse(0))
                .toArray();
    }

    static boolean countsBytes(Layout layout) {
        return layout.get(WIDTH_UNIT).equals(Optional.of(WidthUnit.BYTES));
    }

    private static RowStream rows(SourceSpec source, TextInput in, String name) throws IOException {
        in.requireNarrow(name);
        TextLayout layout = new TextLayout(source.layout());
        int skipped = Objects.requireNonNullElse(layout.skipRows(), 0) + (Boolean.TRUE.equals(layout.header()) ? 1 : 0);
        Optional<Integer> length = source.layout().get(TextLayout.RECORD_LENGTH);
        DelimitedRecords lines = DelimitedRecords.lines(in.text(), name);
        Records sized = length.isEmpty()
                ? null
                : new SizedRecords(
                        in.text(),
                        name,
                        length.get(),
                        source.layout().kind() == null
                                ? IntStream.of(widths(source.layout())).sum()
                                : length.get(),
                        countsBytes(source.layout()) && in.charset().equals(StandardCharsets.UTF_8));
        boolean hasHead = sized == null && lines.skipLines(skipped);
        for (int record = 0; sized != null && record < skipped; record++) {
            hasHead = sized.next();
        }
        RecordKind kind = source.layout().kind();

        Records records = sized != null
                ? sized
                : kind == null
                        ? lines
                        : new KindRecords(
                                lines,
                                source,
                                name,
                                false,
                                fits(source.layout(), kind.prefix().length()));
        return new TextRows(
                new FixedRecords(records, name, source.layout(), in.charset()),
                TextTable.byPosition(source, name, source.columns().declared(), hasHead || kind != null, false),
                source,
                source.rejects());
    }

    /**
     * Lines may be padded, or have lost their last blanks. Where their length says nothing, the first column's name
     * may.
     */
    private static Function<Records, KindRecords.Fit> fits(Layout layout, int prefix) {
        int[] widths = widths(layout);
        int sum = IntStream.of(widths).sum();
        boolean isType = layout.columns()
                .get(0)
                .name()
                .matches("(?i)(rec(ord)?_?)?(type?|kind|prefix|tag)|rec(ord)?(_?(id|code))?");
        return record -> {
            String line = record.text();
            if (line.stripTrailing().length() > sum) {
                return KindRecords.Fit.WITHOUT_PREFIX;
            }
            if (widths[0] != prefix) {
                return line.length() == sum ? KindRecords.Fit.EITHER : KindRecords.Fit.WITHOUT_PREFIX;
            }
            return isType || line.length() == sum ? KindRecords.Fit.WITH_PREFIX : KindRecords.Fit.EITHER;
        };
    }

    /** Whether a character takes the same bytes wherever it stands, and a blank takes one. */
    private static boolean hasOwnBytes(Charset charset) {
        return charset.canEncode()
                && " ".getBytes(charset).length == 1
                && "日日".getBytes(charset).length == 2 * "日".getBytes(charset).length;
    }
}
