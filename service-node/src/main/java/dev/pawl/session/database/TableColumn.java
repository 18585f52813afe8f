package dev.pawl.session.database;

import dev.pawl.session.rows.DataType;
import org.jspecify.annotations.Nullable;

/**
 * A column of a table or a query, as its database describes it.
 *
 * @param type null where it takes a value of any type; text where Pawl has no counterpart
 * @param nativeType the database's own name for the type, in lower case
 * @param jdbcType one of {@link java.sql.Types}
 * @param required NULL is refused, and is not replaced by a generated value
 */
public record TableColumn(String name, @Nullable DataType type, String nativeType, int jdbcType, boolean required) {
    public DataType typeOr(DataType otherwise) {
        return type == null ? otherwise : type;
    }
}
