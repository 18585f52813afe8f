package dev.pawl.session.database;

import dev.pawl.definition.Session;
import dev.pawl.session.context.SessionValues;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.database.BatchedStatement;
import dev.pawl.spi.database.Cursor;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.JdbcCursor;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.spi.rows.ValueWriter;
import java.math.BigDecimal;
import java.sql.CallableStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;

/**
 * The call of a stored procedure, with {@code OUT $$NAME} and {@code INOUT $$NAME} among its arguments, or of a
 * function as {@code OUT $$NAME = CALL ...}.
 */
public record Routine(Database database, Sql sql, SessionValues values) {
    /** Once before a bound value for an INOUT one, and twice for one that is only OUT. */
    private static final String MARK = "\u0001";

    /** Calls it, and gives the OUT values as text, in their order. */
    public List<Optional<String>> call() throws SQLException {
        boolean asRow = database.dialect().returnsOutValuesAsRow();
        Query call = database.context()
                .query(
                        Session.OUT
                                .matcher(
                                        asRow
                                                ? sql.text()
                                                        .replaceFirst(
                                                                "(?is)^OUT\\s+\\S+\\s*=\\s*CALL\\b", "SELECT * FROM")
                                                : sql.text())
                                .replaceAll(found -> {
                                    Matcher part = (Matcher) found;
                                    String value = "$$" + part.group("out");
                                    boolean in = part.group("in") != null;
                                    return Matcher.quoteReplacement(
                                            part.group("out") == null
                                                    ? part.group()
                                                    : !asRow ? (in ? MARK : MARK + MARK) + value : in ? value : "NULL");
                                }),
                        values);
        List<Optional<String>> given = asRow ? row(call) : parameters(call);
        database.dialect().keepSafe(database.connection(), database.context());
        return given;
    }

    private List<Optional<String>> row(Query call) throws SQLException {
        Dialect dialect = database.dialect();
        List<Optional<String>> given = new ArrayList<>();
        try (Cursor cursor = new JdbcCursor(dialect, call.prepare(database.connection(), dialect), column -> false)) {
            if (!cursor.next()
                    || cursor.columns().size() != Session.outNames(sql).size()) {
                throw new SessionException(
                        "%s: the procedure gives %d values; write OUT or INOUT before a name for each"
                                .formatted(sql.place(), cursor.columns().size()));
            }
            for (int at = 0; at < cursor.columns().size(); at++) {
                Column value = new Column(
                        cursor.columns().get(at).typeOr(DataType.TEXT).anyLength(), 1);
                cursor.take(at, value);
                given.add(Optional.of(value)
                        .filter(found -> !found.isNull(0))
                        .map(found ->
                                new ValueWriter(TextStyle.in(database.context().zone())).text(found, 0)));
            }
        }
        return given;
    }

    private List<Optional<String>> parameters(Query call) throws SQLException {
        String text = call.text((value, position) -> "?").replace(MARK, "");
        List<Integer> outs = new ArrayList<>();
        List<Optional<String>> given = new ArrayList<>();
        try (CallableStatement statement = database.connection()
                .prepareCall(text.matches("(?is)(\\?\\s*=\\s*)?call\\b.*") ? "{" + text + "}" : text)) {
            for (int at = 0; at < call.values().size(); at++) {
                if (!call.pieces().get(at).endsWith(MARK + MARK)) {
                    database.dialect().bind(statement, at + 1, call.values().get(at));
                }
                if (call.pieces().get(at).endsWith(MARK)) {
                    statement.registerOutParameter(
                            at + 1, jdbcType(call.values().get(at).type()));
                    outs.add(at + 1);
                }
            }
            BatchedStatement.lastCount(statement, statement.execute());
            for (int out : outs) {
                given.add(Optional.ofNullable(statement.getObject(out))
                        .map(value -> value instanceof BigDecimal number ? number.toPlainString() : value.toString()));
            }
        }
        return given;
    }

    private static int jdbcType(ValueType type) {
        return switch (type) {
            case STRING, SQL -> Types.VARCHAR;
            case INTEGER, DECIMAL -> Types.DECIMAL;
            case BOOLEAN -> Types.BOOLEAN;
            case DATE, TIMESTAMP -> Types.TIMESTAMP;
        };
    }
}
