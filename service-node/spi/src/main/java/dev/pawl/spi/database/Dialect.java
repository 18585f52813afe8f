package dev.pawl.spi.database;

import dev.pawl.spi.Host;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueReader;
import dev.pawl.spi.rows.ValueRule;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTransientException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.sql.Types;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** How to work with one kind of database. This class is standard SQL over plain JDBC; the others say what differs. */
public class Dialect {
    private static final Pattern ONLY_CHANGES_ROWS =
            Pattern.compile("(?is)\\s*(insert|update|delete|merge)\\b[^;]*+;?\\s*");
    private static final Pattern COMMIT = Pattern.compile("(?i)(^|;)\\s*(commit|rollback)\\b");

    public Dialect() {}

    // Connecting

    public Map<String, String> defaultProperties() {
        return Map.of();
    }

    public Connection connect(String url, Properties properties, Host host) throws SQLException {
        for (Driver driver : ServiceLoader.load(Driver.class, host.drivers())) {
            // DuckDB is here for mappings, where it is confined; as a database it would be one file with one writer.
            if (!url.startsWith("jdbc:duckdb:") && driver.acceptsURL(url)) {
                return driver.connect(url, properties);
            }
        }
        throw new SQLException("no driver takes its URL; put the driver's jar into the drivers directory of each node");
    }

    /** The properties that let a connection make its database, where that is a file. */
    public Map<String, String> creatingProperties() {
        return Map.of();
    }

    /** Whether a pooler may give each of its transactions to another connection of the server. */
    public boolean isPooled(Connection connection) throws SQLException {
        return false;
    }

    /** Behind a pooler it is called in each transaction, and otherwise once, outside any. */
    public void configure(Connection connection, Host host) throws SQLException {}

    /** Finds the words after which a statement names a file of this host, where a statement can. */
    public Optional<Pattern> wordsBeforeFile() {
        return Optional.empty();
    }

    /** After a user's SQL, puts back the settings that keep values exact and commits durable. */
    public void keepSafe(Connection connection, Host host) throws SQLException {
        configure(connection, host);
    }

    /** Has the server give up the connection's statement. It is called from another thread. */
    public void cancel(Connection connection) throws SQLException {
        connection.abort(Runnable::run);
    }

    /** Null where their text cannot be read. */
    public @Nullable Routines routines() {
        return null;
    }

    /** Has the database refuse changes on this connection, as far as it can be told to. */
    public void forbidWrites(Connection connection) throws SQLException {
        connection.setReadOnly(true);
    }

    /** Whether {@link #forbidWrites} caused it. */
    public boolean isForbiddenWrite(SQLException e) {
        return hasState(e, "25006");
    }

    /** Makes a connection as good as new, if that can be done. */
    public boolean reset(Connection connection) throws SQLException {
        return false;
    }

    /** Whether doing the same again on a new connection may succeed. */
    public boolean isTransient(SQLException e) {
        return e instanceof SQLRecoverableException || e instanceof SQLTransientException || hasState(e, "08", "40001");
    }

    /** Whether it is the server's own trouble, such as a full disk, and not that of the statement or its rows. */
    public boolean isFaultOfServer(SQLException e) {
        return hasState(e, "53", "57", "58", "XX");
    }

    /** How long the database waited before it reported a transient error. */
    public Duration waitedBefore(SQLException e) {
        return Duration.ZERO;
    }

    /** Whether a row's values caused it. */
    public boolean isAboutData(SQLException e) {
        return hasState(e, "22", "23", "44");
    }

    /** The database's message, on one line. */
    public String describe(SQLException e) {
        SQLException first = Objects.requireNonNullElse(e.getNextException(), e);
        return String.valueOf(first.getMessage()).strip().replaceAll("\\s*\\R\\s*", " ");
    }

    // Names and types

    public String quote(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    public final String quoted(List<TableColumn> columns) {
        return each(columns, "%s", ", ");
    }

    /** The columns' quoted names, each put into a form. */
    public final String each(List<TableColumn> columns, String form, String separator) {
        return columns.stream()
                .map(column -> form.formatted(quote(column.name())))
                .collect(Collectors.joining(separator));
    }

    /** The type to declare for a new column. */
    public String typeName(DataType type) {
        return switch (type.kind()) {
            case BOOLEAN, INTEGER, REAL, DATE, BINARY -> type.toString();
            case DECIMAL -> type.precision() == 0 ? "decimal(38,10)" : type.toString();
            case DOUBLE -> "double precision";
            case TIME -> "time(" + type.scale() + ")";
            case TIMESTAMP -> "timestamp(" + type.scale() + ")";
            case TIMESTAMPTZ -> "timestamp(" + type.scale() + ") with time zone";
            case TEXT -> type.precision() == 0 ? "clob" : type.toString();
        };
    }

    /** The characters that a key's text columns may have between them; 0 for any number. */
    public int keyCharacters() {
        return 0;
    }

    /** What follows the columns of a new table. */
    public String tableOptions() {
        return "";
    }

    public final List<TableColumn> columns(Connection connection, TableName table) throws SQLException {
        String query = hiddenColumns(connection, table).stream()
                .map(name -> ", " + quote(name))
                .collect(Collectors.joining("", "SELECT *", " FROM " + table.sql(this) + " WHERE 1 = 0"));
        try (Statement statement = connection.createStatement();
                ResultSet none = statement.executeQuery(query)) {
            return describe(connection, table, none.getMetaData());
        }
    }

    /** Those that {@code SELECT *} leaves out. */
    public List<String> hiddenColumns(Connection connection, TableName table) throws SQLException {
        return List.of();
    }

    /** A table's columns, with what is known of them beyond their types. */
    public List<TableColumn> describe(Connection connection, TableName table, ResultSetMetaData described)
            throws SQLException {
        return new JdbcCatalog(connection, table).columns(this, described);
    }

    /** @param size its precision, or its length */
    public ValueRule rule(TableColumn column, int size, int scale) {
        if (DataType.NUMERIC.equals(column.type()) && size > 0 && (scale < 0 || scale > size)) {
            return (values, row) -> ValueRules.checkScale(values.decimal(row), scale);
        }
        return column.nativeType().equals("binary") ? ValueRules.exactBytes(size) : ValueRule.NONE;
    }

    /** The schema that the name leads to, or the database where there are no schemas. The table need not exist. */
    public String schemaOf(Connection connection, TableName table) throws SQLException {
        if (table.schema() != null) {
            return table.schema();
        }
        boolean hasSchemas = connection.getMetaData().supportsSchemasInTableDefinitions();
        return Objects.requireNonNullElse(hasSchemas ? connection.getSchema() : connection.getCatalog(), "main");
    }

    /** Whether tables whose names differ only in letter case are different ones. */
    public boolean tellsNamesByCase(Connection connection) throws SQLException {
        return connection.getMetaData().supportsMixedCaseQuotedIdentifiers();
    }

    /** Empty if it has none. */
    public List<String> primaryKey(Connection connection, TableName table) throws SQLException {
        return new JdbcCatalog(connection, table).primaryKey();
    }

    /** Why the table's rows may not follow its transactions, as in "is unlogged"; empty when they do. */
    public Optional<String> whyUnsafe(Connection connection, TableName table) throws SQLException {
        return Optional.empty();
    }

    public final List<TableColumn> columns(ResultSetMetaData described) throws SQLException {
        List<TableColumn> columns = new ArrayList<>();
        for (int column = 1; column <= described.getColumnCount(); column++) {
            String nativeType = nativeType(described, column);
            columns.add(new TableColumn(
                    described.getColumnLabel(column),
                    type(described, column, nativeType),
                    nativeType,
                    described.getColumnType(column),
                    described.isNullable(column) == ResultSetMetaData.columnNoNulls
                            && !described.isAutoIncrement(column)));
        }
        return columns;
    }

    public String nativeType(ResultSetMetaData described, int column) throws SQLException {
        return described.getColumnTypeName(column).toLowerCase(Locale.ROOT);
    }

    public DataType type(ResultSetMetaData described, int column, String nativeType) throws SQLException {
        int precision = described.getPrecision(column);
        int scale = described.getScale(column);
        return switch (described.getColumnType(column)) {
            case Types.BOOLEAN, Types.BIT -> DataType.BOOLEAN;
            case Types.TINYINT, Types.SMALLINT -> DataType.SMALLINT;
            case Types.INTEGER -> DataType.INTEGER;
            case Types.BIGINT -> DataType.BIGINT;
            case Types.DECIMAL, Types.NUMERIC ->
                scale < 0 || scale > precision || nativeType.equals("decfloat")
                        ? DataType.NUMERIC
                        : DataType.decimal(precision, scale);
            case Types.REAL -> DataType.REAL;
            case Types.FLOAT, Types.DOUBLE -> DataType.DOUBLE;
            case Types.DATE -> DataType.DATE;
            case Types.TIME -> DataType.TIME.withFraction(scale);
            case Types.TIMESTAMP -> DataType.TIMESTAMP.withFraction(scale);
            case Types.TIMESTAMP_WITH_TIMEZONE -> DataType.TIMESTAMPTZ.withFraction(scale);
            case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY, Types.BLOB ->
                nativeType.equals("uuid") ? DataType.TEXT : DataType.BINARY;
            case Types.CHAR, Types.VARCHAR, Types.NCHAR, Types.NVARCHAR ->
                DataType.text(precision >= 1_000_000_000 ? 0 : Math.max(precision, 0));
            default -> DataType.TEXT;
        };
    }

    // Reading

    /** Starts a query. The columns that {@code asText} accepts, by name, are fetched as text. */
    public Cursor read(Connection connection, Query query, Predicate<String> asText) throws SQLException {
        return new JdbcCursor(this, query.prepare(connection, this), asText);
    }

    public Filtering filtering() {
        return new Filtering() {};
    }

    /** A query of one column, with a row for each of the table's, up to so many. */
    public String firstRows(String table, long rows) {
        return "SELECT 1 AS one FROM " + table + " FETCH FIRST " + rows + " ROWS ONLY";
    }

    /** Whether its values are only exact by way of their {@link #text}. */
    public boolean readsAsText(TableColumn column) {
        return false;
    }

    /** A value of the current row as text; null for NULL. */
    public @Nullable String text(ResultSet row, int at, TableColumn column) throws SQLException {
        return row.getString(at);
    }

    /** Adds a value of the current row by way of its text. */
    public void take(ResultSet row, int at, TableColumn column, Column into) throws SQLException {
        String text = text(row, at, column);
        if (text == null) {
            into.addNull();
        } else {
            ValueReader.PLAIN.read(text, into);
        }
    }

    // Writing

    /** The query in a form in which the database compares its values with columns exactly. */
    public Query adapt(Connection connection, Query query) throws SQLException {
        return query;
    }

    public void bind(PreparedStatement statement, int parameter, Value value) throws SQLException {
        if (value.isNull()) {
            statement.setNull(parameter, Types.NULL);
        } else {
            statement.setObject(parameter, value.content());
        }
    }

    /** Binds a value that is not NULL. */
    public void bind(PreparedStatement statement, int parameter, Column values, int row) throws SQLException {
        statement.setObject(parameter, values.object(row));
    }

    /** Binds a value that is not NULL, and is for the given column. */
    public void bind(PreparedStatement statement, int parameter, TableColumn column, Column values, int row)
            throws SQLException {
        bind(statement, parameter, values, row);
    }

    /** A parameter that is compared with the column, so that it finds the rows which were given the same value. */
    public String keyParameter(TableColumn column) {
        return "?";
    }

    /** Prepares a change of the table that is to be made for each of many rows. */
    public BatchedStatement batched(Connection connection, String table, String sql, List<TableColumn> columns)
            throws SQLException {
        return new BatchedStatement(connection, this, sql, columns);
    }

    public void bindNull(PreparedStatement statement, int parameter, TableColumn column) throws SQLException {
        statement.setNull(parameter, column.jdbcType());
    }

    public Route route(Connection connection, String table) throws SQLException {
        return Route.DIRECT;
    }

    /** Whether a trigger or a rule may take a row, so that the statement which was to write it does not count it. */
    public boolean mayDropRows(Connection connection, String table) throws SQLException {
        return false;
    }

    /** A change of the table in a form that fails for a row which it would otherwise pass over. */
    public String strict(Connection connection, String table, String change) throws SQLException {
        return change;
    }

    /** The refusal of a row that the database was sent, and did not keep. */
    public static SQLException droppedRow() {
        return new SQLDataException(
                "a trigger or a rule of the table dropped the row, or sent it where Pawl cannot count it, or a policy"
                        + " hides it from the change; filter such rows out in the mapping, or load the table"
                        + " that they go to",
                "22000");
    }

    /** The fastest safe way to insert many rows, whose columns come in the given order. It fails if one is dropped. */
    public RowWriter inserter(Connection connection, String table, List<TableColumn> columns) throws SQLException {
        return batched(connection, table, BatchedStatement.insert(this, table, columns), columns);
    }

    /** Empty where rows are changed one statement each. */
    public Optional<Staging> staging() {
        return Optional.empty();
    }

    /** Empties tables, which are listed parents first, in a way that a rollback undoes. */
    public void truncate(Connection connection, List<TableName> tables) throws SQLException {
        for (int position = tables.size() - 1; position >= 0; position--) {
            execute(connection, "DELETE FROM " + tables.get(position).sql(this));
        }
    }

    /** Empty if the rows that the table refuses can only be found by sending fewer and fewer. */
    public Optional<Sieve> sieve(Connection connection, TableName table, List<TableColumn> columns)
            throws SQLException {
        return Optional.empty();
    }

    /** After an error. False if the error has ended the whole transaction, so that what came before is undone too. */
    public boolean rollBack(Connection connection, Savepoint savepoint) throws SQLException {
        connection.rollback(savepoint);
        return true;
    }

    public void release(Connection connection, Savepoint savepoint) throws SQLException {
        connection.releaseSavepoint(savepoint);
    }

    /** A user's statement, whose closing semicolon was taken off, with the ending that the database needs. */
    public Query terminated(Query statement) {
        return statement;
    }

    /** Runs a user's SQL, which may be several statements where the database allows that. */
    public void executeScript(Statement statement, String sql) throws SQLException {
        BatchedStatement.lastCount(statement, statement.execute(sql));
    }

    /** Whether a user's SQL might commit the transaction that it runs in, as DDL does in some databases. */
    public boolean mayCommit(String sql) {
        return !ONLY_CHANGES_ROWS.matcher(sql).matches();
    }

    /** Whether a statement failed because it commits by itself, or cannot be in a transaction at all. */
    public boolean needsNoTransaction(SQLException e) {
        return hasState(e, "25001", "2D000");
    }

    /** Whether a procedure takes NULL for its OUT parameters, and gives their values as a row. */
    public boolean returnsOutValuesAsRow() {
        return false;
    }

    /** The server's name for a connection, if {@link #lockHolder} can look that up. */
    public Optional<String> sessionOf(Connection connection) throws SQLException {
        return Optional.empty();
    }

    /** Who has the lock that another session waits for, in words; empty if it waits for none. */
    public Optional<String> lockHolder(Connection connection, String session) throws SQLException {
        return Optional.empty();
    }

    /** Whether rows can be inserted uncommitted for a long time without holding up those who read the table. */
    public boolean insertsWithoutBlocking() {
        return false;
    }

    /**
     * Ends the connections of other attempts at a target, and marks this one so that a later attempt can end it. That
     * only frees their locks sooner: it is the fence that stops them.
     */
    public void takeOver(Connection connection, String target, String load) throws SQLException {}

    /** Ends the connections that {@link #takeOver} marked for this load, and no other load's. */
    public void evict(Connection connection, String target, String load) throws SQLException {}

    /** Lets another user change a recovery table that this one has made, if that user could have made it too. */
    public void share(Connection connection, String table, String user) throws SQLException {}

    /** Locks a recovery table's row before its update, where an update would wait for the lock without a limit. */
    public void lockRow(Connection connection, String table, String keyColumn, String key) throws SQLException {}

    /** What it does for its database alone, as cases for {@code pawl doctor} to try. */
    public Peculiarities peculiarities(Connection connection) throws SQLException {
        return new Peculiarities(List.of(), List.of());
    }

    /** The JDBC type under which a text is compared with a column of any type. */
    public int typeOfAnyText() {
        return Types.VARCHAR;
    }

    public static long execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
            return statement.getUpdateCount();
        }
    }

    /** The first value of a query whose parameters are texts; empty for no row or NULL. */
    public static Optional<String> ask(Connection connection, String sql, String... parameters) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int position = 0; position < parameters.length; position++) {
                statement.setString(position + 1, parameters[position]);
            }
            try (ResultSet result = statement.executeQuery()) {
                return result.next() ? Optional.ofNullable(result.getString(1)) : Optional.empty();
            }
        }
    }

    /** For databases whose DDL rolls back: only the script's own COMMIT ends its transaction. */
    public static boolean namesCommit(String sql) {
        return COMMIT.matcher(sql).find();
    }

    public static boolean hasState(SQLException e, String... prefixes) {
        String state = Objects.requireNonNullElse(e.getSQLState(), "");
        return List.of(prefixes).stream().anyMatch(state::startsWith);
    }
}
