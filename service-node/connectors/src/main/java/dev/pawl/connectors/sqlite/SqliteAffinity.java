package dev.pawl.connectors.sqlite;

import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.ValueRule;
import java.util.regex.Pattern;

/** SQLite makes a number of any text that looks like one, unless the column's type has one of a few words in it. */
public final class SqliteAffinity {
    private static final Pattern KEEPS_TEXT = Pattern.compile("(?s)(?!.*int).*(char|clob|text|blob).*|");
    private static final Pattern NUMBER = Pattern.compile("\\s*+[+-]?(\\d++\\.?\\d*+|\\.\\d++)([eE][+-]?\\d++)?\\s*+");

    /** The numbers that it spells again in the same way. */
    private static final Pattern KEPT =
            Pattern.compile("0|-?[1-9]\\d{0,17}|-?(?=.{3,12}$)(?!0\\.0000)(0|[1-9]\\d*)\\.\\d*[1-9]");

    private SqliteAffinity() {}

    /** @param declared in lower case */
    public static ValueRule rule(String declared, boolean inStrictTable) {
        return inStrictTable || KEEPS_TEXT.matcher(declared).matches() ? ValueRule.NONE : SqliteAffinity::check;
    }

    private static void check(Column values, int row) {
        if (values.type().kind() == DataType.Kind.TEXT
                && NUMBER.matcher(values.text(row)).matches()
                && !KEPT.matcher(values.text(row)).matches()) {
            throw new BadValue("would be turned into a number by SQLite; declare the table's column as TEXT, or give"
                    + " the source's a numeric type in columns");
        }
    }
}
