package dev.pawl.connectors.postgres;

import com.google.common.base.CharMatcher;
import dev.pawl.spi.rows.DataType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;

/** PostgreSQL's log has each value as the text that a query would give. Its years and money need another spelling. */
public final class PostgresValues {

    /** For the snapshot and the log alike, so that they spell a value in one way, whatever the server's defaults. */
    static final List<String> SPELLINGS =
            List.of("IntervalStyle = postgres", "bytea_output = hex", "extra_float_digits = 3");

    private static final String BEFORE_CHRIST = " BC";
    private static final int YEAR_DIGITS = 4;
    private static final CharMatcher DIGITS = CharMatcher.inRange('0', '9');
    private static final CharMatcher NUMERAL =
            DIGITS.or(CharMatcher.anyOf("-.")).precomputed();
    private static final CharMatcher NEGATIVE = CharMatcher.anyOf("-(\u2212");

    private PostgresValues() {}

    static UnaryOperator<String> respelling(DataType type) {
        return switch (type.kind()) {
            case DATE, TIMESTAMP, TIMESTAMPTZ -> PostgresValues::withIsoYear;
            case DECIMAL -> text -> withoutCurrency(text, type.scale());
            default -> UnaryOperator.identity();
        };
    }

    /** In any locale, money has all its places, and a minus or brackets if it is negative. */
    private static String withoutCurrency(String text, int scale) {
        String digits = DIGITS.retainFrom(text);
        return digits.isEmpty() || NUMERAL.matchesAllOf(text)
                ? text
                : new BigDecimal(new BigInteger((NEGATIVE.matchesAnyOf(text) ? "-" : "") + digits), scale)
                        .toPlainString();
    }

    private static String withIsoYear(String moment) {
        int digits = moment.indexOf('-');
        if (moment.endsWith(BEFORE_CHRIST)) {
            int year = Integer.parseInt(moment, 0, digits, 10) - 1;
            return String.format(Locale.ROOT, year == 0 ? "%04d" : "-%04d", year)
                    + moment.substring(digits, moment.length() - BEFORE_CHRIST.length());
        }
        return digits > YEAR_DIGITS ? "+" + moment : moment;
    }
}
