package dev.pawl.connectors.excel;

import dev.pawl.spi.Key;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.FormatWriter;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.text.TextLayout;
import java.util.List;

/** One sheet of an .xlsx workbook. */
public final class Excel implements Format {
    /** What the cells of a merged range hold. */
    enum MergedCells {
        /** Each has the value. */
        FILL,
        /** The first has the value, and the others are empty. */
        FIRST
    }

    static final Key<String> SHEET = Key.text("sheet", "Its name, or its number from 1.");
    static final Key<MergedCells> MERGED_CELLS = Key.choice(
            "merged-cells", "Whether each cell of a merged range has its value, or only the first.", MergedCells.class);

    @Override
    public String name() {
        return "excel";
    }

    @Override
    public String title() {
        return "Excel";
    }

    @Override
    public List<String> extensions() {
        return List.of("xlsx", "xlsm");
    }

    @Override
    public List<Key<?>> sourceKeys() {
        return List.of(
                SHEET, MERGED_CELLS, TextLayout.HEADER, TextLayout.SKIP_ROWS, TextLayout.NULL_TEXT, TextLayout.RAGGED);
    }

    @Override
    public List<Key<?>> targetKeys() {
        return List.of(SHEET, TextLayout.HEADER);
    }

    @Override
    public List<String> faults(String path, Layout layout, boolean written) {
        if (written && new FileName(path).extension().matches("xls[mb]?")) {
            return List.of("a workbook is written as .xlsx, and Excel would not open it under the name " + path);
        }
        return !written || layout.get(SHEET).orElse("rows").matches("(?!')[^\\\\/?*\\[\\]:\\p{Cntrl}]{1,31}(?<!')")
                ? List.of()
                : List.of("a sheet's name has up to 31 characters, and none of \\ / ? * [ ] :");
    }

    @Override
    public boolean showsColumnsAlone() {
        return true;
    }

    @Override
    public boolean appends() {
        return false;
    }

    @Override
    public FormatReader reader(SourceSpec source) {
        return file -> SheetReader.open(source, file);
    }

    @Override
    public FormatWriter writer(TargetSpec target, List<Field> fields) {
        return new SheetWriter(target, fields);
    }
}
