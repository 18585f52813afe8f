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
 * @param ragged a short row is filled with NULLs, and a long one is cut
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
        boolean ragged,
        boolean trim) {

    public enum Format {
        CSV,
        FIXED,
        JSON,
        PARQUET
    }

    /**
     * A declared column.
     *
     * @param type in SQL, such as {@code decimal(18,2)}
     * @param width characters in a fixed-width file; otherwise 0
     */
    public record Column(String name, String type, int width) {}
}
