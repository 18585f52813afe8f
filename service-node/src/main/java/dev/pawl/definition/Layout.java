package dev.pawl.definition;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the rows of a file are written. What is null was not said, and is left to the reader or writer.
 *
 * @param columns empty when none are declared
 */
public record Layout(
        @Nullable Format format,
        List<Column> columns,
        @Nullable String delimiter,
        @Nullable Boolean header,
        @Nullable String encoding,
        @Nullable String dateFormat,
        @Nullable String decimalSeparator) {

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
