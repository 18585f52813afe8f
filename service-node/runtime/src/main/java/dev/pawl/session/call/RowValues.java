package dev.pawl.session.call;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.spi.rows.ValueWriter;
import java.math.BigDecimal;
import java.time.ZoneId;

/** A column's values as a statement is given them. */
public final class RowValues {
    private RowValues() {}

    public static Value of(Column column, int row, ZoneId zone) {
        ValueType type = typeOf(column.type());
        if (column.isNull(row)) {
            return Value.nullOf(type);
        }
        if (column.type().kind() == DataType.Kind.DOUBLE && Double.isFinite(column.floating(row))) {
            // A whole number is sent as one, so that it meets an integer column or parameter.
            BigDecimal number = BigDecimal.valueOf(column.floating(row)).stripTrailingZeros();
            return number.scale() <= 0 && Math.abs(column.floating(row)) < Long.MAX_VALUE
                    ? Value.of(number.longValue())
                    : Value.of(number);
        }
        return type.parse(new ValueWriter(TextStyle.in(zone)).text(column, row));
    }

    static ValueType typeOf(DataType type) {
        return switch (type.kind()) {
            case BOOLEAN -> ValueType.BOOLEAN;
            case INTEGER -> ValueType.INTEGER;
            case DECIMAL, REAL, DOUBLE -> ValueType.DECIMAL;
            case DATE -> ValueType.DATE;
            case TIMESTAMP, TIMESTAMPTZ -> ValueType.TIMESTAMP;
            case TEXT, TIME -> ValueType.STRING;
            case BINARY -> throw new SessionException("a call takes and gives no binary value; use to_base64 or hex");
        };
    }
}
