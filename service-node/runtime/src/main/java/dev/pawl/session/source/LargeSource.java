package dev.pawl.session.source;

import dev.pawl.definition.Source;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.RowFilter;
import dev.pawl.spi.database.Cursor;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A table or a plain query with so many rows that it pays to ask for only a part of it. */
public final class LargeSource {
    private static final int FEWEST_ROWS = 10_000;
    /** A view that takes longer to give its first rows would do all its work twice. */
    private static final int FIRST_ROWS_SECONDS = 1;
    /** Finding a row by its key costs about as much as reading so many. */
    private static final int ROWS_FOR_A_KEY = 8;
    /**
     * Another query around it would lose its order, or may not be allowed, and counting its rows may take as long as
     * reading them.
     */
    private static final Pattern NOT_PLAIN = Pattern.compile(
            "[;@]|\\b(order|group|distinct|union|intersect|except|minus|over|limit|offset|top|fetch|rownum"
                    + "|for|into|lock|option|nextval|(table)?sample)\\b");

    private final SessionContext context;
    private final Source.Database source;
    private final Query whole;
    private final List<TableColumn> columns;
    private final Dialect dialect;

    private LargeSource(Database database, Source.Database source, Query whole, List<TableColumn> columns) {
        this.context = database.context();
        this.dialect = database.dialect();
        this.source = source;
        this.whole = whole;
        this.columns = columns;
    }

    /**
     * Empty also if the database does not take the question; reading the source then tells what is wrong, if anything
     * is.
     */
    public static Optional<LargeSource> find(SessionContext context, Source.Database source) {
        try (Database database = Sources.forReading(context, source)) {
            Query whole = Sources.query(database, source);
            if (!whole.code().startsWith("select")
                    || NOT_PLAIN.matcher(whole.code()).find()
                    || !hasRows(database, whole, FEWEST_ROWS, FIRST_ROWS_SECONDS)) {
                return Optional.empty();
            }
            try (Cursor none = database.dialect()
                    .read(database.connection(), around("*", whole).then(" AND 1 = 0"), any -> false)) {
                List<TableColumn> columns = none.columns();
                boolean distinct = columns.stream()
                                .map(column -> column.name().toLowerCase(Locale.ROOT))
                                .distinct()
                                .count()
                        == columns.size();
                return none.next() || !distinct
                        ? Optional.empty()
                        : Optional.of(new LargeSource(database, source, whole, columns));
            }
        } catch (SQLException e) {
            return Optional.empty();
        }
    }

    public List<String> columnNames() {
        return columns.stream().map(TableColumn::name).toList();
    }

    /** The columns that a {@link RowFilter} may name. */
    public List<TableColumn> comparable() {
        return columns.stream()
                .filter(column -> !isDeclared(column) && dialect.filtering().comparesAsRead(column))
                .toList();
    }

    public int mostKeys() {
        return dialect.filtering().mostKeys();
    }

    /** Empty if all of it is to be read. */
    public Optional<RowStream> open(Predicate<String> used, List<RowFilter> filters, RejectSink rejects) {
        List<TableColumn> wanted = columns.stream()
                .filter(column -> column == columns.get(0) || used.test(column.name()) || isDeclared(column))
                .toList();
        Database database = Sources.forReading(context, source);
        boolean opened = false;
        try {
            long worth = ROWS_FOR_A_KEY
                    * filters.stream()
                            .mapToLong(filter -> filter.values().size())
                            .sum();
            List<RowFilter> applied = worth <= FEWEST_ROWS || hasRows(database, whole, worth, 0) ? filters : List.of();
            if (applied.isEmpty() && wanted.equals(columns)) {
                return Optional.empty();
            }
            Query part = around(dialect.quoted(wanted), whole);
            for (RowFilter filter : applied) {
                part = filter.appendTo(part, dialect);
            }
            RowStream rows = Sources.read(database, source, part, rejects);
            opened = true;
            context.log("Source %s: asking for %d of its %d columns%s"
                    .formatted(
                            source.name(),
                            wanted.size(),
                            columns.size(),
                            applied.isEmpty()
                                    ? ""
                                    : applied.stream()
                                            .map(RowFilter::column)
                                            .distinct()
                                            .collect(Collectors.joining(
                                                    ", ", ", and only for the rows that the SQL can use, by ", ""))));
            return Optional.of(rows);
        } catch (SQLException e) {
            context.log("Source " + source.name() + " is read whole, since a query for a part of it failed: "
                    + dialect.describe(e));
            return Optional.empty();
        } finally {
            if (!opened) {
                database.close();
            }
        }
    }

    private boolean isDeclared(TableColumn column) {
        return source.columns().stream().anyMatch(declared -> Field.find(List.of(declared.name()), column.name()) == 0);
    }

    private static boolean hasRows(Database database, Query query, long rows, int seconds) throws SQLException {
        String[] count = ("SELECT count(*) FROM (" + database.dialect().firstRows("(" + Query.GAP + "\n) whole", rows)
                        + ") counted")
                .split(Query.GAP, -1);
        try (PreparedStatement statement =
                query.after(count[0]).then(count[1]).prepare(database.connection(), database.dialect())) {
            statement.setQueryTimeout(seconds);
            try (ResultSet result = statement.executeQuery()) {
                return result.next() && result.getLong(1) >= rows;
            }
        }
    }

    private static Query around(String items, Query query) {
        return query.after("SELECT " + items + " FROM (").then("\n) whole WHERE 1 = 1");
    }
}
