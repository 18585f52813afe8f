package dev.pawl.spi.database;

import dev.pawl.spi.rows.Column;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What is done with a row. Rows with different keys are applied in this order, in which a wrong one is at least loud:
 * a delete that came too early could cascade in silence.
 */
public enum RowOperation {
    UPDATE,
    UPSERT,
    INSERT,
    DELETE;

    /** What a row's {@code _op} names; null if it names nothing. */
    public static @Nullable RowOperation of(Column operations, int row) {
        return switch (operations.isNull(row) ? "" : operations.text(row).toLowerCase(Locale.ROOT)) {
            case "insert" -> INSERT;
            case "update" -> UPDATE;
            case "upsert" -> UPSERT;
            case "delete" -> DELETE;
            default -> null;
        };
    }

    public boolean adds() {
        return this == INSERT || this == UPSERT;
    }
}
