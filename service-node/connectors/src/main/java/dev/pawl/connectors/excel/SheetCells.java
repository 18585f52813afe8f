package dev.pawl.connectors.excel;

import com.google.common.primitives.Ints;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.text.XmlInput;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Streams the rows of a sheet, and after them its merged ranges. */
final class SheetCells implements Closeable {
    private static final int ROW_DEPTH = 3;
    private static final int MOST_ROWS = 16 << 20;

    /** @param number from 1, as the sheet shows it */
    record Row(int number, List<Cell> cells) {}

    private final XmlInput xml;
    private final Workbook book;
    private final List<CellFormat> formats;
    private final SharedTexts texts;
    private boolean started;
    private boolean ended;
    private int number;

    SheetCells(XmlInput xml, Workbook book, List<CellFormat> formats, SharedTexts texts) {
        this.xml = xml;
        this.book = book;
        this.formats = formats;
        this.texts = texts;
    }

    /** The next row that holds anything; null after the last. */
    @Nullable
    Row next() throws IOException {
        if (!started && !xml.find("sheetData")) {
            throw damaged("it has no cells");
        }
        started = true;
        while (!ended && xml.nextAt(ROW_DEPTH)) {
            String given = xml.attribute("r");
            int next = given.isEmpty() ? number + 1 : Objects.requireNonNullElse(Ints.tryParse(given), 0);
            if (next <= number || next > MOST_ROWS) {
                throw damaged("row " + given + " follows row " + number);
            }
            number = next;
            List<Cell> cells = cells();
            if (!cells.isEmpty()) {
                return new Row(number, cells);
            }
        }
        ended = true;
        return null;
    }

    /** Reads to the end, which also checks the sheet's checksum. */
    List<MergedRanges.Range> merged() throws IOException {
        return MergedRanges.read(xml);
    }

    @Override
    public void close() throws IOException {
        xml.close();
    }

    private List<Cell> cells() throws IOException {
        List<Cell> cells = new ArrayList<>();
        long characters = 0;
        int column = -1;
        while (xml.nextAt(ROW_DEPTH + 1)) {
            if (!xml.is("c")) {
                continue;
            }
            String name = xml.attribute("r");
            int next = name.isEmpty() ? column + 1 : Cell.columnOf(name);
            if (next <= column || next >= Cell.MOST_COLUMNS) {
                throw damaged("the cell " + name + " is out of its place");
            }
            column = next;
            Cell cell = cell(column);
            if (!cell.value().isEmpty() || !cell.fault().isEmpty()) {
                cells.add(cell);
            }
            characters += cell.value().length();
            if (characters > XmlInput.MOST_CHARACTERS) {
                throw damaged(
                        "row " + number + " is longer than the limit of " + XmlInput.MOST_CHARACTERS + " characters");
            }
        }

        return cells;
    }

    private Cell cell(int column) throws IOException {
        String type = xml.attribute("t");
        String style = xml.attribute("s");
        String value = null;
        boolean formula = false;
        while (xml.nextAt(ROW_DEPTH + 2)) {
            if (xml.is("v")) {
                value = xml.text().toString();
            } else if (xml.is("is")) {
                return new Cell(column, CellText.read(xml), null, "");
            }
            formula |= xml.is("f");
        }
        boolean unsaved = value == null
                || (value.isEmpty() && !type.equals("str"))
                || (value.equals("0") && book.computesWhenOpened() && type.matches("n?"));
        if (formula && unsaved) {
            return new Cell(
                    column, "=", null, "is a formula with no saved value; open the workbook in Excel and save it");
        } else if (value == null || value.isEmpty()) {
            return new Cell(column, "", null, "");
        }
        try {
            return switch (type) {
                case "", "n" -> new Cell(column, value, format(style), "");
                case "s" -> new Cell(column, texts.get(value), null, "");
                case "b" -> new Cell(column, Boolean.toString(value.equals("1") || value.equals("true")), null, "");
                case "e" ->
                    new Cell(
                            column, value, null, "is an error; if it means no value, set null-text: \"" + value + "\"");
                case "d" ->
                    new Cell(
                            column,
                            value.replaceFirst("T00:00:00(\\.0*)?Z?$", "")
                                    .replace('T', ' ')
                                    .strip(),
                            null,
                            "");
                default -> new Cell(column, CellText.unescaped(value), null, "");
            };
        } catch (BadValue e) {
            throw damaged("the cell " + Cell.name(column, number) + " " + e.getMessage());
        }
    }

    private CellFormat format(String style) {
        Integer position = style.isEmpty() ? Integer.valueOf(0) : Ints.tryParse(style);
        if (position == null || position < 0 || position >= formats.size()) {
            throw new BadValue("has a style that the workbook lacks");
        }
        return formats.get(position);
    }

    private SessionException damaged(String how) {
        return new SessionException(xml.place() + ": the sheet cannot be read: " + how);
    }
}
