package dev.pawl.spi.text;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.InputFile;

/**
 * Tells the lines that hold no value apart. One that has the form of a row is a row of NULLs, and one that has not is
 * passed over. At the end of a CSV file, editors and spreadsheets leave lines of just that form, so there the layout
 * has to say which they are.
 */
public final class BlankLines {
    private final TextTable table;
    private long passedOver;
    private boolean anyRow;
    private boolean anyValue;
    private long rowsAtEnd;
    private long firstAtEnd;

    BlankLines(TextTable table) {
        this.table = table;
    }

    /** Takes note of every record, in order. */
    boolean passesOver(Records record) {
        if (record.fault != null || !record.isBlank()) {
            anyRow = true;
            anyValue = true;
            rowsAtEnd = 0;
            return false;
        }
        if (!isRow(record)) {
            passedOver++;
            return true;
        }
        anyRow = true;
        if (record.isDelimited() && rowsAtEnd++ == 0) {
            firstAtEnd = record.line;
        }
        return false;
    }

    /** Takes note of the part of the file that comes next. */
    public void add(BlankLines next) {
        passedOver += next.passedOver;
        anyRow |= next.anyRow;
        if (next.anyValue || rowsAtEnd == 0) {
            rowsAtEnd = 0;
            firstAtEnd = next.firstAtEnd;
        }
        rowsAtEnd += next.rowsAtEnd;
    }

    long passedOver() {
        return passedOver;
    }

    /** Call it at the end of the file. */
    public void requireClearEnd() {
        if (!anyRow && table.needsRow()) {
            throw InputFile.empty(table.file());
        }
        boolean doubtful = rowsAtEnd >= Math.min(2, table.fields().size()) && rowsAtEnd > 0;
        if (doubtful && table.emptyRows() == null && !table.layout().takesAnything()) {
            throw new SessionException(("%s:%d: from here to its end the file has no value; set empty-rows: keep if"
                            + " those are rows of NULLs, or empty-rows: skip if an editor or a spreadsheet left them")
                    .formatted(table.file(), firstAtEnd));
        }
    }

    private boolean isRow(Records record) {
        if (table.emptyRows() == TextLayout.EmptyRows.SKIP || record.isEndMark()) {
            return false;
        }
        if (table.emptyRows() == TextLayout.EmptyRows.KEEP && table.layout().ragged() != TextLayout.Ragged.NONE) {
            return true;
        }
        boolean oneColumn = record.isDelimited() && table.fields().size() == 1;
        return !record.isBareLine() || (oneColumn && !table.layout().takesAnything());
    }
}
