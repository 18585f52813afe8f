package dev.pawl.connectors.excel;

import org.jspecify.annotations.Nullable;

/**
 * A cell that holds something.
 *
 * @param column from 0
 * @param value as it is stored; for a fault, what the cell shows
 * @param format null unless it is a number
 * @param fault why it has no value, as in "is an error"; empty if it has one
 */
record Cell(int column, String value, @Nullable CellFormat format, String fault) {
    static final int MOST_COLUMNS = 16_384;

    Cell at(int other) {
        return new Cell(other, value, format, fault);
    }

    /** Such as B7. */
    static String name(int column, long row) {
        return letters(column) + row;
    }

    /** From a name such as B7; negative if it has no column. */
    static int columnOf(String name) {
        int number = 0;
        for (int at = 0;
                at < name.length() && number <= MOST_COLUMNS && name.charAt(at) >= 'A' && name.charAt(at) <= 'Z';
                at++) {
            number = number * 26 + name.charAt(at) - 'A' + 1;
        }
        return number > MOST_COLUMNS ? -1 : number - 1;
    }

    private static String letters(int column) {
        return (column < 26 ? "" : letters(column / 26 - 1)) + (char) ('A' + column % 26);
    }
}
