package dev.pawl.client.cli;

import dev.pawl.api.UsersText;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Text in columns. A column with nothing in it is left out. */
public final class Table {
    private final List<List<String>> rows = new ArrayList<>();

    Table(String... headings) {
        rows.add(List.of(headings));
    }

    void add(Object... cells) {
        rows.add(Arrays.stream(cells)
                .map(cell -> UsersText.oneLine(cell.toString()))
                .toList());
    }

    static String count(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }

    /** The table, or the given words when it has no rows. */
    String or(String none) {
        return rows.size() == 1 ? none : toString();
    }

    @Override
    public String toString() {
        int[] widths = new int[rows.get(0).size()];
        for (List<String> row : rows.subList(1, rows.size())) {
            for (int column = 0; column < widths.length; column++) {
                if (!row.get(column).isEmpty()) {
                    int heading = rows.get(0).get(column).length();
                    widths[column] =
                            Math.max(widths[column], Math.max(row.get(column).length(), heading));
                }
            }
        }
        StringBuilder text = new StringBuilder();
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < widths.length; column++) {
                if (widths[column] > 0) {
                    line.append(row.get(column))
                            .append(" ".repeat(widths[column] - row.get(column).length() + 2));
                }
            }
            text.append(line.toString().stripTrailing()).append('\n');
        }
        return text.toString();
    }
}
