package dev.pawl.session.database;

import dev.pawl.session.rows.BadValue;
import dev.pawl.session.rows.ValueRule;
import java.math.BigDecimal;

/** Rules that the columns of several databases have. */
final class ValueRules {
    private ValueRules() {}

    /** @param scale negative for a column that keeps only tens, hundreds and so on */
    static void checkScale(BigDecimal number, int scale) {
        if (number.signum() != 0 && number.stripTrailingZeros().scale() > scale) {
            throw new BadValue("would be rounded to " + scale + " decimal places; round it in the mapping");
        }
    }

    /** Of a column that fills shorter values with zero bytes. */
    static ValueRule exactBytes(int length) {
        return (values, row) -> {
            if (values.length(row) != length) {
                throw new BadValue("does not have the " + length + " bytes of its column; pad it in the mapping");
            }
        };
    }
}
