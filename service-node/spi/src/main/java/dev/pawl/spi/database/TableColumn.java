package dev.pawl.spi.database;

import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.ValueRule;
import org.jspecify.annotations.Nullable;

/**
 * A column of a table or a query, as its database describes it.
 *
 * @param type null where it takes a value of any type; text where Pawl has no counterpart
 * @param nativeType the database's own name for the type, in lower case
 * @param jdbcType one of {@link java.sql.Types}
 * @param required NULL is refused, and is not replaced by a generated value
 * @param computed the database works it out from the row's other columns, and takes no value for it
 */
public record TableColumn(
        String name,
        @Nullable DataType type,
        String nativeType,
        int jdbcType,
        boolean required,
        boolean computed,
        ValueRule rule,
        Equality equality) {
    /** One that holds just what its type does. */
    public TableColumn(String name, @Nullable DataType type, String nativeType, int jdbcType, boolean required) {
        this(name, type, nativeType, jdbcType, required, false, ValueRule.NONE, Equality.EXACT);
    }

    public DataType typeOr(DataType otherwise) {
        return type == null ? otherwise : type;
    }

    /** The type in which a source gives it. The database has checked a text's length, in whatever unit it counts. */
    public DataType typeAsRead() {
        DataType own = typeOr(DataType.TEXT);
        return own.kind() == DataType.Kind.TEXT && JdbcCatalog.isPadded(this)
                ? DataType.padded(own.precision())
                : own.anyLength();
    }

    public TableColumn with(boolean isComputed, ValueRule ownRule, Equality ownEquality) {
        return new TableColumn(name, type, nativeType, jdbcType, required, isComputed, ownRule, ownEquality);
    }

    public TableColumn withType(DataType ownType) {
        return new TableColumn(name, ownType, nativeType, jdbcType, required, computed, rule, equality);
    }
}
