package dev.pawl.session.batch;

import dev.pawl.definition.Session;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SessionValues;
import dev.pawl.session.context.SourceStyles;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.Routine;
import dev.pawl.session.mapping.MarkValues;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.database.Cursor;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.JdbcCursor;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.wire.Binding;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Runs one statement or query of a sql task, and gives the values that it has for variables. A NULL gives none. */
record SqlResults(SessionAttempt attempt, Database database, List<Binding> earlier) {
    /** With those that the task's earlier statements gave. */
    private SessionValues values() {
        return attempt.context().values().with(earlier);
    }

    List<Binding> of(Session.Query query) throws SQLException {
        database.checkFiles(query.sql());
        return row(query.sql(), attempt.context().query(query.sql().text(), values()), query.name());
    }

    List<Binding> ofStatement(Sql sql) throws SQLException {
        database.checkFiles(sql);
        List<String> names = Session.outNames(sql);
        if (names.isEmpty()) {
            database.execute(attempt.context().query(sql.text(), values()));
            return List.of();
        }
        List<Optional<String>> given = new Routine(database, sql, values()).call();
        List<Binding> values = new ArrayList<>();
        for (int at = 0; at < names.size(); at++) {
            Batch.Builder value = new Batch.Builder(List.of(new Field(names.get(at), DataType.TEXT)));
            given.get(at).ifPresentOrElse(value.column(0)::addText, value.column(0)::addNull);
            value.endRow(1, 0);
            binding(sql, value).ifPresent(values::add);
        }
        return values;
    }

    private List<Binding> row(Sql sql, Query query, String name) throws SQLException {
        Dialect dialect = database.dialect();
        List<Binding> values = new ArrayList<>();
        try (Cursor cursor = new JdbcCursor(dialect, query.prepare(database.connection(), dialect), column -> false)) {
            for (int rows = 0; cursor.next(); rows++) {
                if (rows > 0) {
                    throw new SessionException(
                            sql.place() + ": set " + name + " gives more than one row; use an aggregate");
                }
                Batch.Builder value = new Batch.Builder(List.of(new Field(
                        name, cursor.columns().get(0).typeOr(DataType.TEXT).anyLength())));
                value.endRow(1, cursor.take(0, value.column(0)));
                binding(sql, value).ifPresent(values::add);
            }
        } catch (BadValue e) {
            throw new SessionException(sql.place() + ": " + e.about(name, "its value"));
        }
        dialect.keepSafe(database.connection(), attempt.context());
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
}
