package dev.pawl.connectors.postgres;

import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.ValueRule;
import java.math.BigInteger;
import java.util.function.Function;

/**
 * The types {@code bit} and {@code varbit}, which would read the number 10 as two bits.
 *
 * @param length negative for any
 */
record PostgresBits(int length) implements ValueRule.Reading {
    @Override
    public DataType type() {
        return DataType.TEXT;
    }

    @Override
    public void read(Column from, int row, Function<DataType, Column> converted, Column into) {
        if (from.type().kind() == DataType.Kind.TEXT) {
            if (!from.text(row).matches("[01]*")) {
                throw new BadValue("is not a string of bits; if it is a number, declare it as one in columns");
            }
            into.addFrom(from, row);
            return;
        }
        BigInteger number = converted.apply(DataType.decimal(38, 0)).decimal(0).toBigInteger();
        if (number.signum() < 0) {
            throw new BadValue("is negative, and its column holds bits");
        }
        String bits = number.toString(2);
        into.addText("0".repeat(Math.max(0, length - bits.length())) + bits);
    }
}
