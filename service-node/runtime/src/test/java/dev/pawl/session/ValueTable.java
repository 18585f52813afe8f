package dev.pawl.session;

import dev.pawl.session.StoredType.Store;
import java.math.BigDecimal;
import java.math.MathContext;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.HexFormat;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A table whose column {@code v} is under test, as the database's own driver fills and reads it. For Parquet that is
 * DuckDB. Its column {@code x} is there to turn a load from one write path to the other.
 */
record ValueTable(Connection connection, String name, StoredType type) {
    /** What a database shows for a value that is not NULL. */
    record Reading(String text, ValueFamily family) {
        @Override
        public String toString() {
            return "<" + text + ">";
        }
    }

    ValueTable create() throws SQLException {
        String other = type.store() == Store.POSTGRESQL ? "inet" : "blob";
        execute("DROP TABLE IF EXISTS " + name);
        execute("CREATE TABLE %s (id integer, v %s, x %s)".formatted(name, type.declared(), other));
        return this;
    }

    void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    /** Says whether the database took it, as whatever value. */
    boolean insert(int id, String text) {
        try {
            change("INSERT INTO %s (id, v) VALUES (" + id + ", %s)", text);
            return true;
        } catch (SQLException | IllegalArgumentException refused) {
            return false;
        }
    }

    /** @param sql with places for the table's name and for the value */
    int change(String sql, String text) throws SQLException {
        boolean bytes = type.family() == ValueFamily.BYTES && text != null && text.startsWith("\\x");
        String value = type.declared().equals("money") && type.store() == Store.POSTGRESQL
                ? "CAST(CAST(? AS numeric) AS money)"
                : isMariaDbBit()
                        ? "CAST(? AS unsigned)"
                        : type.declared().equals("line_item") ? "CAST(? AS line_item)" : "?";
        try (PreparedStatement statement = connection.prepareStatement(sql.formatted(name, value))) {
            if (bytes) {
                statement.setBytes(1, HexFormat.of().parseHex(text.substring(2)));
            } else {
                bind(statement, text);
            }
            return statement.executeUpdate();
        }
    }

    /** By id, with null for NULL. */
    SortedMap<Integer, Reading> read() throws SQLException {
        SortedMap<Integer, Reading> rows = new TreeMap<>();
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SELECT id, " + shown() + " FROM " + name)) {
            while (row.next()) {
                if (rows.containsKey(row.getInt(1))) {
                    throw new AssertionError(name + " has row " + row.getInt(1) + " twice");
                }
                rows.put(row.getInt(1), reading(row.getObject(2)));
            }
        }
        return rows;
    }

    /** The database's spelling of what a text means in the widest type; the text itself where it means nothing. */
    String widened(String text) {
        String cast = type.store() == Store.POSTGRESQL ? "concat(CAST(? AS %s))" : "CAST(CAST(? AS %s) AS char)";
        try (PreparedStatement statement = connection.prepareStatement("SELECT " + cast.formatted(type.widest()))) {
            bind(statement, text);
            try (ResultSet row = statement.executeQuery()) {
                row.next();
                // Numbers within it keep the zeros that they were written with.
                return Objects.requireNonNullElse(row.getString(1), text)
                        .replaceAll("(\\.\\d*?)0+(?!\\d)", "$1")
                        .replaceAll("\\.(?!\\d)", "");
            }
        } catch (SQLException meaningless) {
            return text;
        }
    }

    private void bind(PreparedStatement statement, String text) throws SQLException {
        if (type.store() == Store.POSTGRESQL) {
            statement.setObject(1, text, Types.OTHER);
        } else {
            statement.setString(1, text);
        }
    }

    private boolean isMariaDbBit() {
        return type.store() == Store.MARIADB && type.declared().startsWith("bit");
    }

    private String shown() {
        boolean bytes = type.family() == ValueFamily.BYTES;
        return switch (type.store()) {
            case POSTGRESQL ->
                type.declared().equals("money")
                        ? "CAST(CAST(v AS numeric) AS text)"
                        : "CASE WHEN num_nonnulls(v) = 1 THEN concat(v) END";
            case MARIADB ->
                bytes
                        ? "v"
                        : type.family() == ValueFamily.SINGLE
                                ? "CAST(v AS double)"
                                : "CAST(" + (isMariaDbBit() ? "CAST(v AS unsigned)" : "v") + " AS char)";
            case SQLITE -> "v";
            default -> bytes ? "'\\x' || lower(hex(v))" : "CAST(v AS varchar)";
        };
    }

    /** In SQLite it is the value that has a type, whatever its column's is. */
    private Reading reading(Object value) {
        if (value instanceof byte[] bytes) {
            return new Reading("\\x" + HexFormat.of().formatHex(bytes), ValueFamily.BYTES);
        }
        if (value instanceof Double number && type.family() == ValueFamily.SINGLE) {
            return new Reading(shortest(number.floatValue(), true), ValueFamily.SINGLE);
        }
        if (value instanceof Double number) {
            return new Reading(shortest(number, false), ValueFamily.DOUBLE);
        }
        return value == null ? null : new Reading(value.toString(), type.family());
    }

    /** Java 17's own spelling has a digit too many for some numbers. */
    private static String shortest(double number, boolean single) {
        for (int digits = 1; Double.isFinite(number); digits++) {
            BigDecimal rounded = new BigDecimal(number).round(new MathContext(digits));
            if (number == (single ? rounded.floatValue() : rounded.doubleValue())) {
                return Math.abs(number) >= 1e-7 && Math.abs(number) < 1e21
                        ? rounded.toPlainString()
                        : rounded.toString();
            }
        }
        return Double.toString(number);
    }
}
