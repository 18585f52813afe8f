package dev.pawl.connectors.fixed;

import dev.pawl.spi.Key;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.FormatWriter;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.text.DelimitedRecords;
import dev.pawl.spi.text.TextInput;
import dev.pawl.spi.text.TextLayout;
import dev.pawl.spi.text.TextRows;
import dev.pawl.spi.text.TextTable;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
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
        return TextLayout.sourceKeys(WIDTH_UNIT, TRIM);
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
        return countsBytes(layout) && !hasOwnBytes(charset)
                ? List.of("in " + charset + ", widths are counted in characters; remove width-unit")
                : List.of();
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
        DelimitedRecords lines = DelimitedRecords.lines(in.text(), name);
        boolean hasHead = lines.skipLines(
                Objects.requireNonNullElse(layout.skipRows(), 0) + (Boolean.TRUE.equals(layout.header()) ? 1 : 0));
        return new TextRows(
                new FixedRecords(lines, name, source.layout(), in.charset()),
                TextTable.byPosition(source, name, source.columns().declared(), hasHead, false),
                source,
                source.rejects());
    }

    /** Whether a character takes the same bytes wherever it stands, and a blank takes one. */
    private static boolean hasOwnBytes(Charset charset) {
        return charset.canEncode()
                && " ".getBytes(charset).length == 1
                && "日日".getBytes(charset).length == 2 * "日".getBytes(charset).length;
    }
}
