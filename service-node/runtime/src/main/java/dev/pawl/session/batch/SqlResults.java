package dev.pawl.session.batch;

import dev.pawl.definition.Session;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SessionValues;
import dev.pawl.session.context.SourceStyles;
import dev.pawl.session.database.Database;
import dev.pawl.session.mapping.MarkValues;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.database.BatchedStatement;
import dev.pawl.spi.database.Cursor;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.JdbcCursor;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.wire.Binding;
import java.math.BigDecimal;
import java.sql.CallableStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;

/** Runs one statement or query of a sql task, and gives the values that it has for variables. A NULL gives none. */
record SqlResults(SessionAttempt attempt, Database database, List<Binding> earlier) {
    /** Takes the place of an OUT value among the bound ones. */
    private static final String OUT_MARK = "\u0001";

    /** With those that the task's earlier statements gave. */
    private SessionValues values() {
        return attempt.context().values().with(earlier);
    }

    List<Binding> of(Session.Query query) throws SQLException {
        database.checkFiles(query.sql());
        return row(query.sql(), attempt.context().query(query.sql().text(), values()), List.of(query.name()), false);
    }

    List<Binding> ofStatement(Sql sql) throws SQLException {
        database.checkFiles(sql);
        List<String> names = Session.outNames(sql);
        if (names.isEmpty()) {
            database.execute(attempt.context().query(sql.text(), values()));
            return List.of();
        }
        boolean asRow = database.dialect().returnsOutValuesAsRow();
        Query call = attempt.context()
                .query(
                        Session.OUT.matcher(sql.text()).replaceAll(found -> {
                            Matcher part = (Matcher) found;
                            String value = "$$" + part.group("out");
                            return Matcher.quoteReplacement(
                                    part.group("out") == null
                                            ? part.group()
                                            : !asRow
                                                    ? (part.group("in") == null ? OUT_MARK : "") + OUT_MARK + value
                                                    : part.group("in") == null ? "NULL" : value);
                        }),
                        values());
        return asRow ? row(sql, call, names, true) : call(sql, call, names);
    }

    private List<Binding> row(Sql sql, Query query, List<String> names, boolean all) throws SQLException {
        Dialect dialect = database.dialect();
        List<Binding> values = new ArrayList<>();
        try (Cursor cursor = new JdbcCursor(dialect, query.prepare(database.connection(), dialect), column -> false)) {
            if (all && cursor.columns().size() != names.size()) {
                throw new SessionException(
                        "%s: the procedure gives %d values; write OUT $$NAME or INOUT $$NAME for each"
                                .formatted(sql.place(), cursor.columns().size()));
            }
            for (int rows = 0; cursor.next(); rows++) {
                if (rows > 0) {
                    throw new SessionException(
                            sql.place() + ": set " + names.get(0) + " gives more than one row; use an aggregate");
                }
                for (int at = 0; at < names.size(); at++) {
                    Batch.Builder value = new Batch.Builder(List.of(new Field(
                            names.get(at),
                            cursor.columns().get(at).typeOr(DataType.TEXT).anyLength())));
                    value.endRow(1, cursor.take(at, value.column(0)));
                    binding(sql, value).ifPresent(values::add);
                }
            }
        } catch (BadValue e) {
            throw new SessionException(sql.place() + ": " + e.about(String.join(", ", names), "its value"));
        }
        dialect.keepSafe(database.connection(), attempt.context());
        return values;
    }

    /** A mark before a value says that it is an INOUT one, and two that it is only OUT. */
    private List<Binding> call(Sql sql, Query call, List<String> names) throws SQLException {
        List<Integer> outs = new ArrayList<>();
        List<Binding> values = new ArrayList<>();
        try (CallableStatement statement = database.connection()
                .prepareCall(call.text((value, position) -> "?").replace(OUT_MARK, ""))) {
            for (int at = 0; at < call.values().size(); at++) {
                if (!call.pieces().get(at).endsWith(OUT_MARK + OUT_MARK)) {
                    database.dialect().bind(statement, at + 1, call.values().get(at));
                }
                if (call.pieces().get(at).endsWith(OUT_MARK)) {
                    statement.registerOutParameter(
                            at + 1, jdbcType(call.values().get(at).type()));
                    outs.add(at + 1);
                }
            }
            BatchedStatement.lastCount(statement, statement.execute());
            for (int at = 0; at < names.size(); at++) {
                Object given = statement.getObject(outs.get(at));
                if (given != null) {
                    Batch.Builder value = new Batch.Builder(List.of(new Field(names.get(at), DataType.TEXT)));
                    value.column(0)
                            .addText(given instanceof BigDecimal number ? number.toPlainString() : given.toString());
                    value.endRow(1, 0);
                    binding(sql, value).ifPresent(values::add);
                }
            }
        }
        database.dialect().keepSafe(database.connection(), attempt.context());
        return values;
    }

    private Optional<Binding> binding(Sql sql, Batch.Builder value) {
        Batch row = value.build(sql.place() + ", row ");
        SessionContext context = attempt.context();
        String name = row.fields().get(0).name();
        return Optional.of(row)
                .filter(found -> !found.column(0).isNull(0))
                .map(found -> Spooler.withoutSecret(
                        attempt,
                        SessionValues.binding(
                                name,
                                new MarkValues(
                                                sql.place() + ": " + name,
                                                new SourceStyles(context, attempt.session(), List.of(Set.of())),
                                                context.zone())
                                        .value(
                                                name,
                                                context.values().variable(name).type(),
                                                found,
                                                ""))));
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
