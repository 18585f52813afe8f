package dev.pawl.session.table;

import dev.pawl.session.database.Database;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Equality;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.database.Staging;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.ValueWriter;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Compares keys as their table does. Most can be told apart here; whether the others are the same, such as {@code ab}
 * and {@code AB}, is asked of the database. Every batch here has just the key's columns.
 */
public record Keys(TableTarget table) {
    /** Gives one of the rows that a stream has more than once. */
    @FunctionalInterface
    public interface Search {
        Optional<String> repeated(RowStream rows) throws IOException;
    }

    /**
     * A key that comes twice, if any does. Keys that the database refuses are passed over, and become rejects later.
     * It may use the connection, whose transaction it leaves open.
     *
     * @param keys opens them, each time from the first
     */
    public Optional<String> repeated(Database database, Supplier<RowStream> keys, Search search) throws IOException {
        AtomicBoolean plain = new AtomicBoolean(true);
        RowStream given = keys.get();
        List<Field> fields = IntStream.range(0, given.fields().size())
                .mapToObj(position ->
                        isFolded(position, given.fields().get(position).type())
                                ? new Field(given.fields().get(position).name(), DataType.TEXT)
                                : given.fields().get(position))
                .toList();
        Optional<String> alike = search.repeated(given.map(fields, batch -> {
            plain.compareAndSet(true, arePlain(batch));
            return folded(fields, batch);
        }));
        Dialect dialect = database.dialect();
        if (isExact() || dialect.staging().isEmpty() || (alike.isEmpty() && plain.get())) {
            return alike;
        }
        try {
            Connection connection = database.connection();
            String staged = dialect.staging().get().create(connection, table.name(), table.key());
            RowStream again = keys.get();
            for (Batch batch = again.next(); batch != null; batch = again.next()) {
                database.context().supervisor().checkStop();
                Batch some = batch;
                BadRowSearch.run(
                        some.size(),
                        (from, to) -> BadRowSearch.refusalOf(database, () -> {
                            try (RowWriter writer = dialect.inserter(connection, staged, table.key())) {
                                writer.write(some.slice(from, to));
                                writer.finish();
                            }
                        }),
                        (reason, row) -> {});
            }
            return repeated(connection, dialect, staged);
        } catch (SQLException e) {
            throw database.failure("comparing the keys of " + table.name(), e);
        }
    }

    /** Whether the database takes two of the keys for one, although they differ even {@linkplain #loosely loosely}. */
    boolean haveTwins(Connection connection, Dialect dialect, List<Batch> keys) throws SQLException {
        if (dialect.staging().isEmpty()
                || keys.stream().mapToLong(Batch::size).sum() < 2
                || keys.stream().allMatch(this::arePlain)) {
            return false;
        }
        String staged = dialect.staging().get().create(connection, table.name(), table.key());
        try (RowWriter writer = dialect.inserter(connection, staged, table.key())) {
            for (Batch batch : keys) {
                writer.write(whole(batch));
            }
            writer.finish();
        }
        return repeated(connection, dialect, staged).isPresent();
    }

    /** Leaves out the keys that a sequence or the database is still to complete. */
    public static Batch whole(Batch keys) {
        return keys.columns().stream().allMatch(column -> column.firstNull() < 0)
                ? keys
                : keys.filter(row -> keys.columns().stream().noneMatch(column -> column.isNull(row)));
    }

    /** The same for values that the usual collations take for one, and for equal numbers. */
    static Object loosely(Column values, int row) {
        return switch (values.type().kind()) {
            case TEXT -> {
                String text = values.text(row);
                yield fold(
                        text.length() == values.length(row)
                                ? text
                                : Normalizer.normalize(text, Normalizer.Form.NFKD)
                                        .replaceAll("\\p{M}", ""));
            }
            case DECIMAL -> values.decimal(row).stripTrailingZeros();
            case REAL, DOUBLE -> values.floating(row) + 0d;
            case BINARY -> ValueWriter.PLAIN.text(values, row);
            case BOOLEAN, INTEGER, DATE, TIME, TIMESTAMP, TIMESTAMPTZ -> values.number(row);
        };
    }

    private static String fold(String text) {
        return text.stripTrailing().toUpperCase(Locale.ROOT);
    }

    /** Whether keys that were compared in rows of these columns, with no table at hand, need not be compared again. */
    public boolean areTakenAsTheyAre(List<Field> fields) {
        return isExact()
                && table.key().stream()
                        .allMatch(column -> fields.contains(new Field(column.name(), column.typeOr(DataType.TEXT))));
    }

    private boolean isExact() {
        return table.key().stream().allMatch(column -> column.equality() == Equality.EXACT);
    }

    /** A search has no exact decimals of any scale, or of more than 38 digits. */
    private boolean isFolded(int position, DataType type) {
        return type.kind() == DataType.Kind.TEXT
                ? table.key().get(position).equality() != Equality.EXACT
                : type.kind() == DataType.Kind.DECIMAL && (type.precision() == 0 || type.precision() > 38);
    }

    private Batch folded(List<Field> fields, Batch keys) {
        List<Column> columns = new ArrayList<>(keys.columns());
        for (int position = 0; position < columns.size(); position++) {
            Column values = keys.column(position);
            if (isFolded(position, values.type())) {
                Column folded = new Column(DataType.TEXT, keys.size());
                for (int row = 0; row < keys.size(); row++) {
                    folded.addText(
                            values.type().isBytes()
                                    ? fold(values.text(row))
                                    : values.decimal(row).stripTrailingZeros().toPlainString());
                }
                columns.set(position, folded);
            }
        }
        return new Batch(fields, columns, keys.size(), keys.origin());
    }

    private boolean arePlain(Batch keys) {
        for (int position = 0; position < keys.columns().size(); position++) {
            Equality equality = table.key().get(position).equality();
            Column values = keys.column(position);
            if (equality != Equality.EXACT
                    && values.type().kind() == DataType.Kind.TEXT
                    && !IntStream.range(0, keys.size())
                            .allMatch(row -> values.isNull(row) || equality.isPlain(values.text(row)))) {
                return false;
            }
        }
        return true;
    }

    private Optional<String> repeated(Connection connection, Dialect dialect, String staged) throws SQLException {
        Staging staging = dialect.staging().orElseThrow();
        List<TableColumn> key = table.key();
        String query = "SELECT %1$s FROM %2$s GROUP BY %1$s HAVING count(*) > 1 LIMIT 1"
                .formatted(dialect.quoted(key), staging.collated(table.name().sql(dialect), staged, key));
        StringJoiner shown = new StringJoiner(",");
        boolean found;
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(query)) {
            found = row.next();
            for (int column = 1; found && column <= key.size(); column++) {
                shown.add(row.getString(column));
            }
        }
        Dialect.execute(connection, staging.clear(staged));
        return found ? Optional.of(shown.toString()) : Optional.empty();
    }
}
