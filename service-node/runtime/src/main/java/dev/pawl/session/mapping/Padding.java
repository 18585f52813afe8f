package dev.pawl.session.mapping;

import dev.pawl.spi.rows.DataType;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a text's origins say about blanks at its end. They are the widths of the {@code char(n)} columns that it may be
 * a value of, or be made from, and whether it may be other text.
 */
record Padding(Set<String> origins) {
    static final String NONE = "none";
    private static final String WIDTH = "width ";
    private static final String MADE = "made from ";

    /** Columns of one width in one connection are padded alike. */
    static String origin(@Nullable String connection, DataType type) {
        return type.isPadded() ? WIDTH + type.precision() + " in " + connection : NONE;
    }

    /** The origin of what a function makes of a text with this one. */
    static String made(String origin) {
        return origin.startsWith(WIDTH) ? MADE + origin : origin;
    }

    static Padding ofAll(Stream<Padding> each) {
        return new Padding(each.flatMap(one -> one.origins.stream()).collect(Collectors.toSet()));
    }

    boolean isOfColumn() {
        return origins.stream().anyMatch(origin -> origin.startsWith(WIDTH));
    }

    boolean isPossible() {
        return origins.stream().anyMatch(origin -> origin.startsWith(WIDTH) || origin.startsWith(MADE));
    }

    /**
     * Whether one value may come with more blanks and with fewer. A width of 0 is PostgreSQL's {@code bpchar}, whose
     * values keep the blanks that they were given.
     */
    boolean isUneven() {
        return isOfColumn()
                && (origins.stream()
                                        .filter(origin -> !origin.equals(TextOrigins.SQL))
                                        .count()
                                > 1
                        || origins.stream().anyMatch(origin -> origin.startsWith(WIDTH + "0 ")));
    }

    /** An expression that takes the blanks off {@code $1}. The binder leaves one branch of a test of its type. */
    String stripped() {
        return origins.isEmpty() || origins.contains(TextOrigins.SQL)
                ? "CASE WHEN typeof($1) = 'VARCHAR' THEN cast_to_type(rtrim(CAST($1 AS VARCHAR), ' '), $1) ELSE $1 END"
                : "rtrim($1, ' ')";
    }
}
