package dev.pawl.session.table;

import dev.pawl.definition.Target;
import dev.pawl.spi.rows.Column;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What is done with a row. Rows with different keys are applied in this order, in which a wrong one is at least loud:
 * a delete that came too early could cascade in silence.
 */
enum RowOperation {
    UPDATE,
    UPSERT,
    INSERT,
    DELETE;

    /** Null where each row says it for itself. */
    static @Nullable RowOperation of(Target.Mode mode) {
        return mode == Target.Mode.DATA_DRIVEN ? null : valueOf(mode.name());
    }

    /** What a row's {@code _op} names; null if it names nothing. */
    static @Nullable RowOperation of(Column operations, int row) {
        return switch (operations.isNull(row) ? "" : operations.text(row).toLowerCase(Locale.ROOT)) {
            case "insert" -> INSERT;
            case "update" -> UPDATE;
            case "upsert" -> UPSERT;
            case "delete" -> DELETE;
            default -> null;
        };
    }

    boolean adds() {
        return this == INSERT || this == UPSERT;
    }
}
