package dev.pawl.connectors.sqlite;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pawl.spi.Host;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Equality;
import dev.pawl.spi.database.Filtering;
import dev.pawl.spi.database.Peculiarities;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.database.Sieve;
import dev.pawl.spi.database.Staging;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.TableName;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueReader;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.spi.rows.ValueWriter;
import java.math.BigDecimal;
import java.math.MathContext;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.sql.Types;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.sqlite.JDBC;

/** SQLite. It enforces no declared type, so Pawl does; dates and times are ISO 8601 text. */
public final class SqliteDialect extends Dialect {
    private static final String PREFIX = "jdbc:sqlite:";
    private static final Duration BUSY_TIMEOUT = Duration.ofSeconds(3);
    /** The last two are the driver's own statements. */
    private static final Pattern BEFORE_FILE =
            Pattern.compile("(?is)\\battach\\b(?:\\s+database\\b)?|\\bvacuum\\b.*?\\binto\\b|\\bload_extension\\b"
                    + "|\\A\\s*backup\\b.*?\\bto\\b|\\A\\s*restore\\b.*?\\bfrom\\b");

    private static final int READ_WRITE = 2;
    private static final int CREATE = 4;
    private static final int BUSY = 5;
    private static final int LOCKED = 6;
    private static final int READ_ONLY = 8;
    private static final int CONSTRAINT = 19;
    private static final int MISMATCH = 20;
    /** A decimal is stored as a double, which is sure to keep this many digits. */
    private static final int KEPT_DIGITS = 15;

    private static final int KEPT_EXPONENT = 306;

    /** The entries of the schema for a table, whose name is given in quotes and perhaps with its schema's. */
    private static final String ENTRIES = """
            SELECT 1 FROM sqlite_master
            WHERE '"' || replace(tbl_name, '"', '""') || '"' = replace(?, '"main".', '') COLLATE NOCASE AND
            """;

    @Override
    public Map<String, String> defaultProperties() {
        return Map.of(
                "foreign_keys",
                "true",
                "busy_timeout",
                Long.toString(BUSY_TIMEOUT.toMillis()),
                "open_mode",
                Integer.toString(READ_WRITE),
                "cache_size",
                "-65536",
                "jdbc.get_generated_keys",
                "false");
    }

    @Override
    public Map<String, String> creatingProperties() {
        return Map.of("open_mode", Integer.toString(READ_WRITE | CREATE));
    }

    @Override
    public Connection connect(String url, Properties properties, Host host) throws SQLException {
        String name = url.substring(PREFIX.length());
        String scheme = name.startsWith("file:") ? "file:" : "";
        if (name.isEmpty() || name.contains(":memory:")) {
            throw new SQLException("a database in memory ends with its connection; name a file");
        }
        Path file = host.workDirectory().resolve(name.substring(scheme.length()));
        String plain = file.toString().replaceFirst("\\?.*", "");
        host.checkReach(Path.of(scheme.isEmpty() ? plain : URLDecoder.decode(plain.replace("+", "%2B"), UTF_8)));
        boolean creating = (Integer.parseInt(properties.getProperty("open_mode")) & CREATE) != 0;
        if (!creating && !Files.exists(Path.of(plain))) {
            throw new SQLException("there is no file " + file + "; make the database, or give its target create: true");
        }
        return JDBC.createConnection(PREFIX + scheme + file, properties);
    }

    @Override
    public Optional<Pattern> wordsBeforeFile() {
        return Optional.of(BEFORE_FILE);
    }

    @Override
    public Query adapt(Connection connection, Query query) throws SQLException {
        return SqliteParameters.adapt(connection, query);
    }

    @Override
    public void forbidWrites(Connection connection) throws SQLException {
        execute(connection, "PRAGMA query_only = true");
    }

    @Override
    public boolean isForbiddenWrite(SQLException e) {
        return e.getErrorCode() == READ_ONLY;
    }

    @Override
    public boolean isTransient(SQLException e) {
        return e.getErrorCode() == BUSY || e.getErrorCode() == LOCKED;
    }

    @Override
    public Duration waitedBefore(SQLException e) {
        return BUSY_TIMEOUT.dividedBy(2);
    }

    @Override
    public boolean isAboutData(SQLException e) {
        return super.isAboutData(e) || e.getErrorCode() == CONSTRAINT || e.getErrorCode() == MISMATCH;
    }

    @Override
    public String describe(SQLException e) {
        return super.describe(e).replaceFirst("^\\[SQLITE_\\w+] [^(]*\\((.*)\\)$", "$1");
    }

    @Override
    public String typeName(DataType type) {
        return type.toString();
    }

    @Override
    public List<TableColumn> describe(Connection connection, TableName table, ResultSetMetaData described)
            throws SQLException {
        boolean strict = ask(connection, "SELECT 1 FROM pragma_table_list(?) WHERE strict", table.table())
                .isPresent();
        List<TableColumn> columns = new ArrayList<>();
        try (PreparedStatement query = connection.prepareStatement(
                "SELECT name, type, \"notnull\", pk, hidden FROM pragma_table_xinfo(?) WHERE hidden <> 1")) {
            query.setString(1, table.table());
            try (ResultSet column = query.executeQuery()) {
                while (column.next()) {
                    String declared = column.getString(2).toLowerCase(Locale.ROOT);
                    boolean generated = column.getInt(4) > 0 && declared.equals("integer");
                    columns.add(new TableColumn(
                            column.getString(1),
                            type(declared),
                            declared,
                            Types.NULL,
                            column.getBoolean(3) && !generated,
                            column.getBoolean(5),
                            SqliteAffinity.rule(declared, strict),
                            Equality.FOLDED));
                }
            }
        }
        return columns;
    }

    @Override
    public List<String> primaryKey(Connection connection, TableName table) throws SQLException {
        String query = "SELECT group_concat(name, char(10)) FROM pragma_table_info(?) WHERE pk > 0";
        return ask(connection, query, table.table()).stream()
                .flatMap(String::lines)
                .toList();
    }

    /** The driver describes an expression by its value in the first row, and calls NULL numeric. */
    @Override
    public DataType type(ResultSetMetaData described, int column, String nativeType) throws SQLException {
        boolean computed = described.getTableName(column).isEmpty();
        int precision = described.getPrecision(column);
        String size = precision > 0 ? "(" + precision + "," + described.getScale(column) + ")" : "";
        DataType type = computed && nativeType.equals("numeric") ? null : type(nativeType + size);
        return type == null ? DataType.TEXT : type;
    }

    @Override
    public boolean readsAsText(TableColumn column) {
        return column.typeOr(DataType.TEXT).kind() != DataType.Kind.DOUBLE;
    }

    /** A value has a type of its own, whatever its column's is. */
    @Override
    public void take(ResultSet row, int at, TableColumn column, Column into) throws SQLException {
        Object value = row.getObject(at);
        if (value == null) {
            into.addNull();
        } else if (value instanceof Double number) {
            takeFloating(number, into);
        } else {
            ValueReader.PLAIN.read(
                    value instanceof byte[] bytes ? "\\x" + HexFormat.of().formatHex(bytes) : value.toString(), into);
        }
    }

    /**
     * A decimal that SQL has worked out, such as 0.1 + 0.2, is only good to the digits that SQLite keeps. What follows
     * them is taken for noise if that is well beyond the column's last place.
     */
    private static void takeFloating(double number, Column into) {
        Column exact = new Column(DataType.DOUBLE, 1);
        exact.addFloating(number);
        String text = ValueWriter.PLAIN.text(exact, 0);
        if (into.type().kind() != DataType.Kind.DECIMAL || !Double.isFinite(number)) {
            ValueReader.PLAIN.read(text, into);
            return;
        }
        BigDecimal decimal = new BigDecimal(text);
        int scale = into.type().scale();
        int wanted = decimal.precision() - decimal.scale() + scale;
        boolean noisy = into.type().precision() > 0 && decimal.scale() > scale && wanted <= KEPT_DIGITS - 2;
        into.addDecimal(noisy ? decimal.round(new MathContext(KEPT_DIGITS)) : decimal);
    }

    @Override
    public void bind(PreparedStatement statement, int parameter, Value value) throws SQLException {
        if (value.isNull() || value.type() == ValueType.INTEGER || value.type() == ValueType.BOOLEAN) {
            super.bind(statement, parameter, value);
        } else if (value.type() == ValueType.DECIMAL) {
            statement.setDouble(parameter, value.asNumber().doubleValue());
        } else {
            statement.setString(
                    parameter, value.type().isTime() ? value.asText().replace('T', ' ') : value.asText());
        }
    }

    @Override
    public void bind(PreparedStatement statement, int parameter, Column values, int row) throws SQLException {
        switch (values.type().kind()) {
            case BOOLEAN, INTEGER -> statement.setLong(parameter, values.number(row));
            case TEXT -> statement.setString(parameter, values.text(row));
            case BINARY -> super.bind(statement, parameter, values, row);
            case DATE, TIME, TIMESTAMP, TIMESTAMPTZ ->
                statement.setString(parameter, ValueWriter.PLAIN.text(values, row));
            case DECIMAL -> bindDecimal(statement, parameter, values, row);
            case REAL, DOUBLE -> {
                if (Double.isNaN(values.floating(row))) {
                    throw new SQLDataException("SQLite would store NaN as NULL", "22000");
                }
                statement.setDouble(
                        parameter,
                        values.type().kind() == DataType.Kind.REAL
                                ? Double.parseDouble(ValueWriter.PLAIN.text(values, row))
                                : values.floating(row));
            }
        }
    }

    @Override
    public String firstRows(String table, long rows) {
        return "SELECT 1 AS one FROM " + table + " LIMIT " + rows;
    }

    @Override
    public Filtering filtering() {
        return new Filtering() {
            /** Any column can hold a value of any type. */
            @Override
            public boolean comparesAsRead(TableColumn column) {
                return false;
            }
        };
    }

    @Override
    public Optional<Sieve> sieve(Connection connection, TableName table, List<TableColumn> columns)
            throws SQLException {
        // A refusal that ends the transaction would take the sieve's work with it.
        return hasEntry(connection, table.sql(this), "type = 'view'")
                        || ask(
                                        connection,
                                        "SELECT 1 FROM sqlite_master WHERE upper(sql) GLOB '*[^A-Z_]ROLLBACK[^A-Z_]*'")
                                .isPresent()
                ? Optional.empty()
                : Optional.of(new SqliteSieve(connection, this, table.sql(this), columns));
    }

    /** A trigger's RAISE(ROLLBACK) ends the transaction, which the driver takes to be still open. */
    @Override
    public boolean rollBack(Connection connection, Savepoint savepoint) throws SQLException {
        try {
            return super.rollBack(connection, savepoint);
        } catch (SQLException e) {
            if (!String.valueOf(e.getMessage()).contains("no such savepoint")) {
                throw e;
            }
            execute(connection, "BEGIN");
            return false;
        }
    }

    @Override
    public RowWriter inserter(Connection connection, String table, List<TableColumn> columns) throws SQLException {
        return hasEntry(connection, table, "type = 'view'")
                ? new SqliteViewInsert(connection, this, table, columns)
                : new ManyRowInsert(connection, this, table, columns);
    }

    @Override
    public boolean mayDropRows(Connection connection, String table) throws SQLException {
        return hasEntry(connection, table, "type = 'trigger'");
    }

    /** Only where a constraint has its own ON CONFLICT, since this also overrides that of the triggers' statements. */
    @Override
    public String strict(Connection connection, String table, String change) throws SQLException {
        return hasEntry(connection, table, "type = 'table' AND upper(sql) GLOB '*ON[^!-~]*CONFLICT[^!-~]*'")
                ? change.replaceFirst("^(INSERT|UPDATE)", "$1 OR ABORT")
                : change;
    }

    private static boolean hasEntry(Connection connection, String table, String condition) throws SQLException {
        return ask(connection, ENTRIES + condition, table).isPresent();
    }

    @Override
    public Optional<Staging> staging() {
        return Optional.of(new Staging() {
            @Override
            public String create(Connection connection, TableName table, List<TableColumn> columns)
                    throws SQLException {
                execute(
                        connection,
                        "CREATE TEMPORARY TABLE pawl_staged AS SELECT %s FROM %s LIMIT 0"
                                .formatted(quoted(columns), table.sql(SqliteDialect.this)));
                return "pawl_staged";
            }

            @Override
            public String update(String table, String staged, List<String> columns, String joined) {
                return Staging.updateFrom(table, staged, columns, joined);
            }

            @Override
            public String delete(String table, String staged, List<String> key, String joined) {
                return "DELETE FROM %1$s WHERE (%2$s) IN (SELECT %2$s FROM pawl_staged)"
                        .formatted(table, String.join(", ", key));
            }

            /** A copy of a table loses its collations, and a union takes those of its first part. */
            @Override
            public String collated(String table, String staged, List<TableColumn> columns) {
                return "(SELECT %1$s FROM %2$s WHERE 0 UNION ALL SELECT %1$s FROM %3$s)"
                        .formatted(quoted(columns), table, staged);
            }

            @Override
            public String clear(String staged) {
                return "DROP TABLE pawl_staged";
            }
        });
    }

    /** Only this call runs more than the first statement. */
    @Override
    public void executeScript(Statement statement, String sql) throws SQLException {
        statement.executeUpdate(sql);
    }

    @Override
    public boolean needsNoTransaction(SQLException e) {
        return String.valueOf(e.getMessage()).contains("within a transaction");
    }

    @Override
    public boolean mayCommit(String sql) {
        return namesCommit(sql);
    }

    private static void bindDecimal(PreparedStatement statement, int parameter, Column values, int row)
            throws SQLException {
        int scale = values.type().scale();
        if (!values.isWide(row)
                && Math.abs(values.number(row)) < Column.powerOfTen(KEPT_DIGITS)
                && scale <= KEPT_DIGITS) {
            statement.setDouble(parameter, (double) values.number(row) / Column.powerOfTen(scale));
            return;
        }
        BigDecimal number = values.decimal(row).stripTrailingZeros();
        if (number.scale() <= 0 && number.toBigInteger().bitLength() < Long.SIZE) {
            statement.setLong(parameter, number.longValueExact());
        } else if (number.precision() <= KEPT_DIGITS
                && Math.abs(number.precision() - number.scale()) <= KEPT_EXPONENT) {
            statement.setDouble(parameter, number.doubleValue());
        } else {
            throw new SQLDataException(
                    "SQLite would round " + number.toPlainString() + " to 15 digits; make its column TEXT", "22003");
        }
    }

    /** By SQLite's own rules of affinity first, since they decide how it stores a value. */
    private static @Nullable DataType type(String declared) {
        if (declared.contains("int") && !declared.contains("point") && !declared.contains("interval")) {
            return DataType.BIGINT;
        }
        if (declared.contains("real") || declared.contains("floa") || declared.contains("doub")) {
            return DataType.DOUBLE;
        }
        if (declared.matches("(small)?money|currency")) {
            return DataType.NUMERIC;
        }
        boolean textual = declared.contains("char") || declared.contains("clob") || declared.contains("text");
        return DataType.parse(declared.replaceFirst("^dec\\b", "decimal").replace("unsigned", ""))
                .orElse(textual ? DataType.TEXT : null);
    }

    @Override
    public Peculiarities peculiarities(Connection connection) throws SQLException {
        return new Peculiarities(List.of(), SqliteCases.LOADS);
    }
}
