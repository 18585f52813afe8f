package dev.pawl.session.table;

import dev.pawl.definition.Target;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.TableFacts;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.RowOperation;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.TableName;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.ValueRule;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A target's table, as its database describes it.
 *
 * @param key the target's, or else the table's primary key; empty for plain inserts
 * @param hidden the columns that {@code SELECT *} leaves out
 * @param whyUnsafe why its rows may not follow its transactions, if they may not
 */
public record TableTarget(
        Target.Table definition,
        TableName name,
        List<TableColumn> columns,
        List<TableColumn> key,
        List<String> hidden,
        Optional<String> whyUnsafe) {
    /** In a data-driven load, the column that says what to do with each row. */
    public static final String OPERATION = "_op";

    /** Asks the database, in its current transaction. */
    public static TableTarget describe(Database database, Target.Table definition) {
        Connection connection = database.connection();
        Dialect dialect = database.dialect();
        String written = definition.name().render(database.context().values());
        try {
            TableName name = database.tableName(written);
            List<TableColumn> columns = dialect.columns(connection, name);
            boolean lacksKey = definition.key().isEmpty()
                    && definition.mode() != Target.Mode.INSERT
                    && definition.updateSql() == null;
            List<String> key = lacksKey ? dialect.primaryKey(connection, name) : definition.key();
            return of(
                    definition,
                    name,
                    columns,
                    key,
                    dialect.hiddenColumns(connection, name),
                    dialect.whyUnsafe(connection, name));
        } catch (SQLException e) {
            throw database.failure(definition.place() + ": table " + written, e);
        }
    }

    /** The table that these rows would make, for one that does not exist yet. */
    public static TableTarget assume(Target.Table definition, String name, List<Field> rows) {
        List<Field> fields = new ArrayList<>(rows);
        fields.removeIf(field -> isOperation(definition, field));
        if (definition.sequence() != null && Field.find(Field.names(fields), definition.sequence()) < 0) {
            fields.add(0, new Field(definition.sequence(), DataType.BIGINT));
        }
        List<TableColumn> columns = fields.stream()
                .map(field -> new TableColumn(field.name(), field.type(), "", Types.NULL, false))
                .toList();
        return of(
                definition, new TableName(name, List.of(name)), columns, definition.key(), List.of(), Optional.empty());
    }

    static boolean isOperation(Target.Table definition, Field field) {
        return definition.mode() == Target.Mode.DATA_DRIVEN && field.name().equalsIgnoreCase(OPERATION);
    }

    /** The columns that take values, with text for any that has no type, or has spellings of its own. */
    public List<Field> fields() {
        return columns.stream()
                .filter(column -> !column.computed())
                .map(column -> new Field(
                        column.name(),
                        column.rule() instanceof ValueRule.Reading ? DataType.TEXT : column.typeOr(DataType.TEXT)))
                .toList();
    }

    /** Those that a file with no header is expected to have. */
    public List<Field> visibleFields() {
        return fields().stream().filter(field -> !hidden.contains(field.name())).toList();
    }

    /** In lower case, as {@link TableFacts#uniqueKeys} gives them. */
    public Set<String> keyNames() {
        return key.stream()
                .map(column -> column.name().toLowerCase(Locale.ROOT))
                .collect(Collectors.toSet());
    }

    /** Makes a table that was only {@linkplain #assume assumed}. */
    public void create(Database database) throws SQLException {
        Dialect dialect = database.dialect();
        StringJoiner parts = new StringJoiner(", ", " (", ")");
        for (TableColumn column : columns) {
            DataType type = column.typeOr(DataType.TEXT);
            boolean unbounded = key.contains(column) && type.equals(DataType.TEXT);
            parts.add(database.columnName(column.name()) + " "
                    + dialect.typeName(unbounded ? DataType.text(keyCharacters(dialect)) : type));
        }
        if (!key.isEmpty()) {
            StringJoiner names = new StringJoiner(", ", "PRIMARY KEY (", ")");
            for (TableColumn column : key) {
                names.add(database.columnName(column.name()));
            }
            parts.add(names.toString());
        }
        String table = database.tableName(name.written()).sql(dialect);
        Dialect.execute(database.connection(), "CREATE TABLE " + table + parts + dialect.tableOptions());
    }

    /** What each of the key's columns of unbounded text gets of the length that an index can hold. */
    private int keyCharacters(Dialect dialect) {
        List<Integer> lengths = key.stream()
                .map(column -> column.typeOr(DataType.TEXT))
                .filter(type -> type.kind() == DataType.Kind.TEXT)
                .map(DataType::precision)
                .toList();
        int left = dialect.keyCharacters()
                - lengths.stream().mapToInt(length -> length).sum();
        return Math.max(0, left / Collections.frequency(lengths, 0));
    }

    /** The highest value in its sequence column; 0 if it has none. */
    public long highestKey(Database database) throws SQLException {
        if (definition.sequence() == null) {
            return 0;
        }
        Dialect dialect = database.dialect();
        String query = "SELECT max(%s) FROM %s"
                .formatted(dialect.quote(column(definition.sequence()).name()), name.sql(dialect));
        try {
            return Dialect.ask(database.connection(), query)
                    .map(highest -> Math.max(0, new BigDecimal(highest).longValueExact()))
                    .orElse(0L);
        } catch (NumberFormatException | ArithmeticException e) {
            throw new SessionException(definition.place() + ": sequence needs a column of whole numbers");
        }
    }

    /** Those that rows of these fields go to. */
    List<TableColumn> columnsOf(List<Field> fields) {
        return fields.stream()
                .filter(field -> !isOperation(definition, field))
                .map(field -> column(field.name()))
                .toList();
    }

    /** By its name in any letter case or spacing. */
    TableColumn column(String wanted) {
        List<String> names = columns.stream().map(TableColumn::name).toList();
        int position = Field.find(names, wanted);
        if (position < 0) {
            throw new SessionException("%s: table %s has no column %s; it has %s. Choose or rename columns with sql"
                    .formatted(definition.place(), name, wanted, String.join(", ", names)));
        }
        return columns.get(position);
    }

    private static TableTarget of(
            Target.Table definition,
            TableName name,
            List<TableColumn> columns,
            List<String> key,
            List<String> hidden,
            Optional<String> whyUnsafe) {
        if (key.isEmpty() && definition.mode() != Target.Mode.INSERT && definition.updateSql() == null) {
            throw new SessionException(
                    definition.place() + ": table " + name + " has no primary key; name the columns to match in key");
        }
        TableTarget keyless = new TableTarget(definition, name, columns, List.of(), hidden, whyUnsafe);
        return new TableTarget(
                definition, name, columns, key.stream().map(keyless::column).toList(), hidden, whyUnsafe);
    }

    /** With no unique index on the key, two loads would each find a key missing, and both add it. */
    public boolean mayAddKeysTwice(Database database) throws SQLException {
        Target.Mode mode = definition.mode();
        return !definition.key().isEmpty()
                && (mode == Target.Mode.UPSERT || mode == Target.Mode.DATA_DRIVEN)
                && new TableFacts(database, name).uniqueKeys().stream().noneMatch(keyNames()::containsAll);
    }

    /** Those of the columns that an update sets. A row that is already there keeps its surrogate key. */
    List<TableColumn> changedOf(List<TableColumn> given) {
        String sequence = definition().sequence();
        return given.stream()
                .filter(column -> !key().contains(column))
                .filter(column -> sequence == null || !column.equals(column(sequence)))
                .toList();
    }

    /** Null where each row says it for itself. */
    @Nullable
    RowOperation operation() {
        return definition().mode() == Target.Mode.DATA_DRIVEN
                ? null
                : RowOperation.valueOf(definition().mode().name());
    }
}
