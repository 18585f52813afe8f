package dev.pawl.spi.database;

import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Moments;
import dev.pawl.spi.rows.ValueRule;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.time.LocalDate;

/** Rules that the columns of several databases have. */
public final class ValueRules {
    private ValueRules() {}

    /** @param scale negative for a column that keeps only tens, hundreds and so on */
    public static void checkScale(BigDecimal number, int scale) {
        if (number.signum() != 0 && number.stripTrailingZeros().scale() > scale) {
            throw new BadValue("would be rounded to " + scale + " decimal places; round it in the mapping");
        }
    }

    /** Of a column that would hold a stand-in, such as a question mark, for a character that it lacks. */
    public static ValueRule encodable(Charset charset, String advice) {
        return (values, row) -> {
            String text = values.text(row);
            if (text.length() != values.length(row) && !charset.newEncoder().canEncode(text)) {
                throw new BadValue("has a character that its column's " + charset + " lacks; " + advice);
            }
        };
    }

    /** Of a date or timestamp column that starts with the given year and ends with 9999. */
    public static ValueRule yearsFrom(int first) {
        long start = LocalDate.of(first, 1, 1).toEpochDay();
        long end = LocalDate.of(10_000, 1, 1).toEpochDay();
        return (values, row) -> {
            if (day(values, row) < start || day(values, row) >= end) {
                throw new BadValue("is not within the years " + first + " to 9999 of its column");
            }
        };
    }

    /** Days since 1970, of a date or a timestamp. */
    public static long day(Column values, int row) {
        return values.type().kind() == DataType.Kind.DATE
                ? values.number(row)
                : Math.floorDiv(values.number(row), Moments.MICROS_PER_DAY);
    }

    public static ValueRule both(ValueRule first, ValueRule second) {
        return (values, row) -> {
            first.check(values, row);
            second.check(values, row);
        };
    }

    /** Of a column that fills shorter values with zero bytes. */
    public static ValueRule exactBytes(int length) {
        return (values, row) -> {
            if (values.length(row) != length) {
                throw new BadValue("does not have the " + length + " bytes of its column; pad it in the mapping");
            }
        };
    }
}
