package dev.pawl.connectors.excel;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.text.XmlInput;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Gives the cells of a sheet's merged ranges their values, row by row. */
final class MergedRanges {
    private static final int MOST = 2_000_000;
    private static final Pattern NAME = Pattern.compile("([A-Z]{1,3})(\\d{1,8})(?::([A-Z]{1,3})(\\d{1,8}))?");

    /** Rows count from 1 and columns from 0. It includes its ends. */
    record Range(int top, int left, int bottom, int right) {
        @Override
        public String toString() {
            return Cell.name(left, top) + ":" + Cell.name(right, bottom);
        }
    }

    private record Open(Range range, @Nullable Cell first) {}

    private final Deque<Range> coming;
    private final List<Open> open = new ArrayList<>();
    private final boolean fills;

    MergedRanges(List<Range> ranges, boolean fills) {
        this.coming = ranges.stream()
                .sorted(Comparator.comparingInt(Range::top))
                .collect(Collectors.toCollection(ArrayDeque::new));
        this.fills = fills;
    }

    /** Those in the rest of a sheet. */
    static List<Range> read(XmlInput xml) throws IOException {
        List<Range> ranges = new ArrayList<>();
        while (xml.find("mergeCell")) {
            Matcher name = NAME.matcher(xml.attribute("ref"));
            if (name.matches() && name.group(3) != null) {
                ranges.add(new Range(
                        Integer.parseInt(name.group(2)),
                        Cell.columnOf(name.group(1)),
                        Integer.parseInt(name.group(4)),
                        Cell.columnOf(name.group(3))));
            }
            if (ranges.size() > MOST) {
                throw new SessionException(
                        xml.place() + ": the sheet has more than the limit of " + MOST + " merged ranges");
            }
        }
        return ranges;
    }

    /** Call it for each row that holds anything, in order. */
    SheetCells.Row apply(SheetCells.Row row) {
        if (open.isEmpty() && (coming.isEmpty() || coming.element().top() > row.number())) {
            return row;
        }
        TreeMap<Integer, Cell> cells = new TreeMap<>();
        row.cells().forEach(cell -> cells.put(cell.column(), cell));
        while (!coming.isEmpty() && coming.element().top() <= row.number()) {
            Range range = coming.remove();
            open.add(new Open(range, range.top() == row.number() ? cells.get(range.left()) : null));
        }
        open.removeIf(each -> each.range().bottom() < row.number());
        for (Open each : open) {
            Range range = each.range();
            for (int column = range.left() + (range.top() == row.number() ? 1 : 0); column <= range.right(); column++) {
                // LibreOffice keeps what was in the cells that a range hides.
                cells.remove(column);
                if (fills && each.first() != null) {
                    cells.put(column, each.first().at(column));
                }
            }
        }
        return new SheetCells.Row(row.number(), List.copyOf(cells.values()));
    }
}
