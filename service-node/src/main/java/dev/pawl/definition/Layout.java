package dev.pawl.definition;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the rows of a file are written. What is null was not said, and is left to the reader or writer.
 *
 * @param columns empty when none are declared
 * @param quote one character, or empty where nothing is quoted
 * @param nullText what stands for NULL, besides an empty field
 * @param skipRows lines before the header, or before the first row where there is none
 * @param trim the blanks that pad a fixed-width field are not part of its value
 */
public record Layout(
        @Nullable Format format,
        List<Column> columns,
        @Nullable String delimiter,
        @Nullable Boolean header,
        @Nullable String encoding,
        @Nullable String dateFormat,
        @Nullable String decimalSeparator,
        @Nullable String thousandsSeparator,
        String quote,
        @Nullable String nullText,
        @Nullable Integer skipRows,
        Ragged ragged,
        @Nullable Boolean trim,
        @Nullable WidthUnit widthUnit,
        @Nullable EmptyRows emptyRows) {

    public enum Format {
        CSV,
        FIXED,
        JSON,
        PARQUET
    }

    /** Which rows of another length than the layout's are taken. */
    public enum Ragged {
        NONE,
        /** A short row is filled with NULLs. */
        SHORT,
        /** A long one is also cut. */
        SHORT_AND_LONG
    }

    /** What the widths of a fixed-width file count. */
    public enum WidthUnit {
        CHARACTERS,
        BYTES
    }

    /** Whether a row with nothing in any field is a row of NULLs. */
    public enum EmptyRows {
        KEEP,
        SKIP
    }

    /**
     * Whether it takes whatever a file holds, by position and as text, as PowerCenter does. Such a layout, which is
     * what the importer writes, claims nothing that an empty file or an empty row could contradict.
     */
    public boolean takesAnything() {
        return format != null
                && Boolean.FALSE.equals(header)
                && skipRows != null
                && encoding != null
                && ragged == Ragged.SHORT_AND_LONG
                && !columns.isEmpty()
                && columns.stream().allMatch(column -> column.type().matches("text|varchar"));
    }

    /** Whether it leaves all quoting to the SQL, as the importer's targets do, so that no value is out of place. */
    public boolean writesVerbatim() {
        return format == Format.CSV && quote.isEmpty() && encoding != null && header != null;
    }

    /**
     * A declared column.
     *
     * @param type in SQL, such as {@code decimal(18,2)}
     * @param width in a fixed-width file; otherwise 0
     */
    public record Column(String name, String type, int width) {}
}
