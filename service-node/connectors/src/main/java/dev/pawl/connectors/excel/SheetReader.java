package dev.pawl.connectors.excel;

import com.google.common.base.CharMatcher;
import com.google.common.io.Closer;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.SourceColumns;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.ByteSink;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.text.Headers;
import dev.pawl.spi.text.Records;
import dev.pawl.spi.text.TextLayout;
import dev.pawl.spi.text.TextRows;
import dev.pawl.spi.text.TextTable;
import dev.pawl.spi.text.XmlInput;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the table in a sheet, and gives its rows as records. */
final class SheetReader extends Records {
    private final SourceSpec source;
    private final TextLayout layout;
    private final Closer opened = Closer.create();
    private final Deque<SheetCells.Row> ahead = new ArrayDeque<>();
    private final ByteSink row = new ByteSink();
    private final String place;
    private final SheetCells cells;
    private final CellValues values;
    private final @Nullable MergedRanges merged;
    private List<Field> fields = List.of();
    /** For each column of the sheet, its position among the fields; negative for none. */
    private int[] positions = {};

    private List<Cell> current = List.of();
    private int firstRow;
    private int lastRow;

    private SheetReader(SourceSpec source, InputFile file, Workbook book) throws IOException {
        this.source = source;
        this.layout = new TextLayout(source.layout());
        book.readIndex();
        Workbook.Sheet sheet = book.sheet(source.layout().get(Excel.SHEET));
        place = file.name() + "[" + sheet.name() + "]";
        Optional<Excel.MergedCells> rule = source.layout().get(Excel.MERGED_CELLS);
        if (rule.isPresent()) {
            try (XmlInput xml = book.open(sheet.part())) {
                merged = new MergedRanges(MergedRanges.read(xml), rule.get() == Excel.MergedCells.FILL);
            }
        } else {
            merged = null;
        }
        values = new CellValues(book.days(), source.style());
        List<CellFormat> formats = book.formats();
        SharedTexts texts = book.texts(source.host());
        opened.register(book);
        cells = opened.register(new SheetCells(book.open(sheet.part()), book, formats, texts));
    }

    static Optional<RowStream> open(SourceSpec source, InputFile file) throws IOException {
        if (file.size() == 0 && source.allowsEmpty()) {
            return Optional.empty();
        } else if (file.size() == 0) {
            throw file.empty();
        }
        Workbook book = new Workbook(file);
        Optional<RowStream> rows = Optional.empty();
        try {
            rows = new SheetReader(source, file, book).table();
            return rows;
        } finally {
            if (rows.isEmpty()) {
                book.close();
            }
        }
    }

    @Override
    public boolean next() throws IOException {
        SheetCells.Row next = ahead.isEmpty() ? read() : ahead.remove();
        if (next == null) {
            requireNoneMerged(cells.merged());
            return false;
        }
        line = next.number();
        lastRow = next.number();
        current = next.cells();
        fault = null;
        count = 0;
        row.truncate(0);
        for (Cell cell : current) {
            int position = cell.column() < positions.length ? positions[cell.column()] : -1;
            if (position >= 0) {
                put(cell, position);
            } else if (layout.ragged() != TextLayout.Ragged.SHORT_AND_LONG
                    && !cell.value().isBlank()) {
                fault = "the cell %s is in none of the table's columns; to leave such cells out, set ragged: true"
                        .formatted(Cell.name(cell.column(), line));
            }
        }
        fillTo(fields.size());
        bytes = row.array();
        return true;
    }

    @Override
    public boolean isBareLine() {
        return true;
    }

    @Override
    public String text() {
        return current.stream().map(this::shown).collect(Collectors.joining(","));
    }

    @Override
    public void close() throws IOException {
        opened.close();
    }

    private Optional<RowStream> table() throws IOException {
        List<SheetCells.Row> sample = new ArrayList<>();
        for (SheetCells.Row next = read(); next != null; next = sample.size() < Headers.SAMPLE_ROWS ? read() : null) {
            if (next.number() > Objects.requireNonNullElse(layout.skipRows(), 0) && Headers.filled(texts(next)) > 0) {
                sample.add(next);
            }
        }
        if (sample.isEmpty() && source.allowsEmpty()) {
            return Optional.empty();
        } else if (sample.isEmpty()) {
            throw InputFile.empty(place);
        }
        List<String> names = List.of();
        if (Boolean.FALSE.equals(layout.header())) {
            fields = source.columns()
                    .positional(sample.stream()
                            .mapToInt(each -> texts(each).size())
                            .max()
                            .orElseThrow());
            positions = IntStream.range(0, fields.size()).toArray();
            firstRow = sample.get(0).number();
            ahead.addAll(sample);
        } else {
            int header = header(sample);
            names = name(sample.get(header), sample.subList(header + 1, sample.size()));
            fields = source.columns().named(names, place, "");
            firstRow = sample.get(header).number() + 1;
            ahead.addAll(sample.subList(header + 1, sample.size()));
        }
        return Optional.of(new TextRows(
                this,
                new TextTable(place, names, fields, layout, TextLayout.EmptyRows.SKIP, false, true),
                source,
                source.rejects()));
    }

    private int header(List<SheetCells.Row> sample) {
        if (layout.skipRows() != null) {
            return 0;
        }
        List<List<String>> rows = sample.stream().map(this::texts).toList();
        Headers headers = new Headers(source.columns().likelyNames());
        int header = headers.position(rows);
        if (headers.known(rows.get(header)) > 0) {
            return header;
        }
        for (int below = 1; below < rows.size(); below++) {
            if (Headers.filled(rows.get(below))
                            > rows.get(0).stream()
                                    .filter(name -> !name.isBlank())
                                    .distinct()
                                    .count()
                    && layout.header() == null) {
                throw new SessionException(
                        ("%s:%d: this row has fewer cells than row %d. If it is a title, set skip-rows: %d,"
                                        + " or name the header's columns in columns. If it is the header, set"
                                        + " skip-rows: %d")
                                .formatted(
                                        place,
                                        sample.get(0).number(),
                                        sample.get(below).number(),
                                        sample.get(below).number() - 1,
                                        sample.get(0).number() - 1));
            }
        }
        if (layout.header() == null) {
            Headers.requireName(
                    shown(sample.get(0).cells().get(0)),
                    place + ":" + sample.get(0).number());
        }
        return 0;
    }

    /** The table ends at the last column that has a name. One before it that has none is left out if it is empty. */
    private List<String> name(SheetCells.Row header, List<SheetCells.Row> below) {
        Set<Integer> used = below.stream()
                .flatMap(each -> each.cells().stream())
                .map(Cell::column)
                .collect(Collectors.toSet());
        List<String> texts = texts(header);
        List<String> names = new ArrayList<>();
        positions = new int[texts.size()];
        for (int column = 0; column < texts.size(); column++) {
            String name = CharMatcher.whitespace().trimAndCollapseFrom(texts.get(column), ' ');
            name = used.contains(column) ? SourceColumns.nameAt(column, name) : name;
            positions[column] = name.isEmpty() ? -1 : names.size();
            if (!name.isEmpty()) {
                names.add(name);
            }
        }
        return names;
    }

    private SheetCells.@Nullable Row read() throws IOException {
        SheetCells.Row next = cells.next();
        return next == null || merged == null ? next : merged.apply(next);
    }

    private void put(Cell cell, int position) {
        fillTo(position);
        int start = row.size();
        Field field = fields.get(position);
        try {
            row.put(cell.value().equals(layout.nullText()) ? cell.value() : values.text(cell, field.type()));
        } catch (BadValue e) {
            fault = e.about(field.name(), cell.value());
        }
        add(start, row.size(), false);
    }

    private void fillTo(int position) {
        for (int at = count; at < position; at++) {
            add(0, 0, false);
        }
    }

    /** A merged name is meant for each of its rows, and a merged amount for one. */
    private void requireNoneMerged(List<MergedRanges.Range> ranges) {
        for (MergedRanges.Range range : merged == null ? ranges : List.<MergedRanges.Range>of()) {
            long columns = IntStream.rangeClosed(
                            Math.max(range.left(), 0), Math.min(range.right(), positions.length - 1))
                    .filter(column -> positions[column] >= 0)
                    .count();
            if (range.bottom() >= firstRow
                    && range.top() <= lastRow
                    && columns > (range.top() == range.bottom() ? 1 : 0)) {
                throw new SessionException(
                        ("%s has merged cells among its rows, such as %s; set merged-cells: fill if each of"
                                        + " them has the value, or merged-cells: first if only the first has")
                                .formatted(place, range));
            }
        }
    }

    /** By their columns. */
    private List<String> texts(SheetCells.Row of) {
        List<String> texts = new ArrayList<>();
        for (Cell cell : of.cells()) {
            texts.addAll(Collections.nCopies(cell.column() - texts.size(), ""));
            texts.add(shown(cell));
        }
        return texts;
    }

    private String shown(Cell cell) {
        try {
            return values.text(cell, DataType.TEXT);
        } catch (BadValue e) {
            return cell.value();
        }
    }
}
