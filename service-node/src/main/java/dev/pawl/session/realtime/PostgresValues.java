package dev.pawl.session.realtime;

import dev.pawl.session.rows.DataType;
import java.util.List;
import java.util.Locale;

/** PostgreSQL's log has each value as the text that a query would give. Only its years need another spelling. */
final class PostgresValues {
    /** For a large value that an update left alone, and so did not log. No real value holds a NUL. */
    static final String UNCHANGED = "\0unchanged";

    /** For the snapshot and the log alike, so that they spell a value in one way, whatever the server's defaults. */
    static final List<String> SPELLINGS =
            List.of("IntervalStyle = postgres", "bytea_output = hex", "extra_float_digits = 3");

    private static final String BEFORE_CHRIST = " BC";
    private static final int YEAR_DIGITS = 4;

    private PostgresValues() {}

    static boolean hasYear(DataType type) {
        return switch (type.kind()) {
            case DATE, TIMESTAMP, TIMESTAMPTZ -> true;
            default -> false;
        };
    }

    static String withIsoYear(String moment) {
        int digits = moment.indexOf('-');
        if (moment.endsWith(BEFORE_CHRIST)) {
            int year = Integer.parseInt(moment, 0, digits, 10) - 1;
            return String.format(Locale.ROOT, year == 0 ? "%04d" : "-%04d", year)
                    + moment.substring(digits, moment.length() - BEFORE_CHRIST.length());
        }
        return digits > YEAR_DIGITS ? "+" + moment : moment;
    }
}
