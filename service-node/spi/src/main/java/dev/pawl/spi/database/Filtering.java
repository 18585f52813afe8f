package dev.pawl.spi.database;

import java.util.Optional;

/** How a database is asked for only those rows of a large table that a mapping can use. */
public interface Filtering {
    /**
     * Whether a row whose value, as it is read, equals or exceeds another is sure to do so in a WHERE. Texts are only
     * asked for equality.
     */
    default boolean comparesAsRead(TableColumn column) {
        return column.nativeType()
                .matches("(tiny|small|medium|big)?(int(eger|[248])?|serial)( unsigned)?|numeric|number|decimal"
                        + "|n?varchar2?|text|date(time2?)?|timestamp(tz)?");
    }

    /** How many values the IN lists of one query may have. */
    default int mostKeys() {
        return 1000;
    }

    /** A text as a constant, where many are too slow as parameters. */
    default Optional<String> constant(String text) {
        return Optional.empty();
    }
}
