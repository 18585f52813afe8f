package dev.pawl.session.mapping;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One of DuckDB's integers or decimals, by its digits before and after the point. */
record ExactType(boolean integer, int whole, int scale) {
    static final int LONG_DIGITS = 19;
    static final ExactType QUOTIENT = decimal(Formula.QUOTIENT_SCALE);
    private static final Pattern DECIMAL = Pattern.compile("DECIMAL\\((\\d+), ?(\\d+)\\)");

    /** The widest with these places. */
    static ExactType decimal(int scale) {
        return new ExactType(false, Formula.DIGITS - scale, scale);
    }

    /** @param name as DuckDB's binder spells it */
    static Optional<ExactType> of(String name) {
        Matcher decimal = DECIMAL.matcher(name);
        if (decimal.matches()) {
            int scale = Integer.parseInt(decimal.group(2));
            return Optional.of(new ExactType(false, Integer.parseInt(decimal.group(1)) - scale, scale));
        }
        if (name.matches("U?(TINYINT|SMALLINT|INTEGER)|BIGINT|\"NULL\"")) {
            return Optional.of(new ExactType(true, LONG_DIGITS, 0));
        }
        return name.matches("UBIGINT|U?HUGEINT|INTEGER_LITERAL")
                ? Optional.of(new ExactType(true, Formula.DIGITS, 0))
                : Optional.empty();
    }

    String sql() {
        return !integer ? "DECIMAL(" + (whole + scale) + "," + scale + ")" : whole > LONG_DIGITS ? "HUGEINT" : "BIGINT";
    }
}
