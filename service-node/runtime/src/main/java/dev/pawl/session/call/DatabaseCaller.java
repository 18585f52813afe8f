package dev.pawl.session.call;

import dev.pawl.definition.RowCall;
import dev.pawl.definition.Session;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SessionValues;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.Routine;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.database.Cursor;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.JdbcCursor;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.spi.rows.ValueWriter;
import dev.pawl.wire.Binding;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;

/** Sends a statement with a row's values. Each is a transaction of its own. */
final class DatabaseCaller implements Caller {
    /** Sets a column's name apart from those of the run's values. */
    private static final String PREFIX = "pawl_column_";

    private static final int MOST_ROWS = 1_000_000;

    private final SessionContext context;
    private final List<Field> answer;
    private final Database database;
    private final Sql sql;
    private final List<String> outs;
    private final Set<String> pasted = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final Set<String> named = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

    private boolean refusedRow;

    DatabaseCaller(SessionContext context, RowCall.Statement statement, List<Field> answer) {
        this.context = context;
        this.answer = answer;
        Sql written = statement.sql();
        sql = new Sql(
                RowCall.COLUMN.matcher(written.text()).replaceAll(part -> {
                    String name = part.group(3) != null ? part.group(3) : part.group(4);
                    if (name == null) {
                        return Matcher.quoteReplacement(part.group());
                    }
                    if (!written.text().substring(0, part.start()).matches("(?is).*\\bOUT\\s+")) {
                        named.add(name);
                    }
                    if (part.group(4) != null) {
                        pasted.add(name);
                    }
                    return Matcher.quoteReplacement("$$" + PREFIX + (part.group(4) != null ? "pasted_" : "") + name);
                }),
                written.place());
        outs = Session.outNames(sql).stream()
                .map(name -> name.replace(PREFIX, ""))
                .toList();
        database = new Database(context, statement.connection());
        database.checkFiles(written);
        if (!statement.changes()) {
            database.forbidWrites();
        }
    }

    @Override
    public List<String> reads(List<String> columns) {
        return List.copyOf(named);
    }

    @Override
    public List<List<Optional<String>>> answer(Map<String, Value> row) throws IOException {
        List<Binding> values = new ArrayList<>();
        for (Field field : answer) {
            values.add(SessionValues.binding(PREFIX + field.name(), Value.nullOf(RowValues.typeOf(field.type()))));
        }
        row.forEach((name, value) -> {
            values.add(SessionValues.binding(PREFIX + name, value));
            if (pasted.contains(name)) {
                values.add(SessionValues.binding(PREFIX + "pasted_" + name, ValueType.SQL.parse(value.asText())));
            }
        });
        SessionValues all = context.values().with(values);
        refusedRow = false;
        return database.transactOnce(sql.place().toString(), connection -> {
            try {
                return outs.isEmpty()
                        ? rows(context.query(sql.text(), all))
                        : List.of(inOrder(new Routine(database, sql, all).call()));
            } catch (SQLException e) {
                refusedRow = database.dialect().isAboutData(e);
                throw e;
            }
        });
    }

    @Override
    public boolean isAboutRow(SessionException failure) {
        return refusedRow;
    }

    @Override
    public void close() {
        database.close();
    }

    private List<Optional<String>> inOrder(List<Optional<String>> given) {
        return answer.stream()
                .map(field -> {
                    int position = Field.find(outs, field.name());
                    if (position < 0) {
                        throw new SessionException(sql.place() + ": the call has no OUT :" + field.name());
                    }
                    return given.get(position);
                })
                .toList();
    }

    private List<List<Optional<String>>> rows(Query query) throws SQLException {
        Dialect dialect = database.dialect();
        if (answer.isEmpty()) {
            database.execute(query);
            return List.of();
        }
        ValueWriter writer = new ValueWriter(TextStyle.in(context.zone()));
        List<List<Optional<String>>> rows = new ArrayList<>();
        try (Cursor cursor = new JdbcCursor(dialect, query.prepare(database.connection(), dialect), column -> false)) {
            if (cursor.columns().size() != answer.size()) {
                throw new SessionException("%s: the query gives %d columns, and columns names %d"
                        .formatted(sql.place(), cursor.columns().size(), answer.size()));
            }
            while (cursor.next()) {
                if (rows.size() == MOST_ROWS) {
                    throw new SessionException(sql.place() + ": one answer has at most " + MOST_ROWS
                            + " rows; read them as a source, and join that");
                }
                List<Optional<String>> texts = new ArrayList<>();
                for (int at = 0; at < answer.size(); at++) {
                    Column value = new Column(
                            cursor.columns().get(at).typeOr(DataType.TEXT).anyLength(), 1);
                    cursor.take(at, value);
                    texts.add(value.isNull(0) ? Optional.empty() : Optional.of(writer.text(value, 0)));
                }
                rows.add(texts);
            }
        } catch (BadValue e) {
            throw new SessionException(sql.place() + ": " + e.about("the answer", "a value"));
        }
        return rows;
    }
}
