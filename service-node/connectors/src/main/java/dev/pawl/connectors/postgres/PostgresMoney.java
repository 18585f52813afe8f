package dev.pawl.connectors.postgres;

import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.ValueRule;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The type {@code money}, whose digits and spelling follow the server's {@code lc_monetary}. It is read as a decimal,
 * and written as text with the currency's symbol, which tells it from a number in some other spelling.
 *
 * @param spelled matches an exact amount in that spelling, less its symbol, sign and blanks
 */
public record PostgresMoney(int scale, String point, String symbol, Pattern spelled) implements ValueRule.Reading {
    private static final int DIGITS = 19;
    private static final Pattern ONE = Pattern.compile("(\\D*)1(?:(\\D)(0+))?(\\D*)");
    private static final Pattern DECORATION = Pattern.compile("[\\h()+-]");

    static PostgresMoney of(Connection connection) throws SQLException {
        return of(
                Dialect.ask(connection, "SELECT CAST(CAST(1 AS money) AS text)").orElseThrow());
    }

    /** @param one as the server spells it */
    public static PostgresMoney of(String one) throws SQLException {
        Matcher parts = ONE.matcher(one);
        if (!parts.matches()) {
            throw new SQLException("its lc_monetary spells 1 as " + one + ", which is not understood; use numeric");
        }
        int scale = Objects.requireNonNullElse(parts.group(3), "").length();
        String point = Objects.requireNonNullElse(parts.group(2), ".");
        String amount = "(\\d+|\\d{1,3}([^\\d%1$s]\\d{2,3}){0,8}[^\\d%1$s]\\d{3})([%1$s]\\d{0,%2$d}0*)?";
        return new PostgresMoney(
                scale,
                point,
                (parts.group(1) + parts.group(4)).replaceAll("^\\h+|\\h+$", ""),
                Pattern.compile(amount.formatted(Pattern.quote(point), scale)));
    }

    DataType decimal() {
        return DataType.decimal(DIGITS, scale);
    }

    @Override
    public DataType type() {
        return DataType.TEXT;
    }

    @Override
    public void read(Column from, int row, Function<DataType, Column> converted, Column into) {
        if (from.type().kind() == DataType.Kind.TEXT && from.text(row).contains(symbol)) {
            checkSpelled(from.text(row));
            into.addFrom(from, row);
            return;
        }
        Column number = converted.apply(decimal());
        if (number.isNull(0)) {
            into.addNull();
        } else {
            BigDecimal amount = number.decimal(0);
            into.addText((amount.signum() < 0 ? "-" : "")
                    + symbol
                    + amount.abs().toPlainString().replace(".", point));
        }
    }

    public void checkSpelled(String text) {
        if (!spelled.matcher(DECORATION.matcher(text.replace(symbol, "")).replaceAll(""))
                .matches()) {
            throw new BadValue("is not an amount of money with at most " + scale + " decimal places");
        }
    }
}
