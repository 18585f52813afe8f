package dev.pawl.session.database;

import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.TableName;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the catalog says of a table beyond its columns, asked in the database's current transaction. */
public record TableFacts(Database database, TableName name) {
    /** The same for every way to write the table's name. It need not exist. */
    public String identity() throws SQLException {
        Connection connection = database.connection();
        String named = name.catalog();
        boolean elsewhere = named != null && !named.equalsIgnoreCase(connection.getCatalog());
        String identity = (elsewhere ? named + "." : "") + schema() + "." + name.table();
        return database.dialect().tellsNamesByCase(connection) ? identity : identity.toLowerCase(Locale.ROOT);
    }

    /** The columns of each unique index, in lower case. An index of only some rows also has its condition. */
    public List<Set<String>> uniqueKeys() throws SQLException {
        Map<String, Set<String>> keys = new TreeMap<>();
        for (String column : database.dialect().primaryKey(database.connection(), name)) {
            keys.computeIfAbsent("", index -> new TreeSet<>()).add(column.toLowerCase(Locale.ROOT));
        }
        try (ResultSet part = catalog().getIndexInfo(catalogName(), schemaName(), name.table(), true, true)) {
            while (part.next()) {
                String index = part.getString("INDEX_NAME");
                if (index != null && !part.getBoolean("NON_UNIQUE")) {
                    Stream.of(String.valueOf(part.getString("COLUMN_NAME")), part.getString("FILTER_CONDITION"))
                            .filter(Objects::nonNull)
                            .map(column -> column.toLowerCase(Locale.ROOT))
                            .forEach(keys.computeIfAbsent(index, each -> new TreeSet<>())::add);
                }
            }
        }
        return List.copyOf(keys.values());
    }

    /** Whether it may have a foreign key to the other: only the name is compared, and not its schema. */
    public boolean refersTo(TableName other) throws SQLException {
        try (ResultSet part = catalog().getImportedKeys(catalogName(), schemaName(), name.table())) {
            while (part.next()) {
                if (other.table().equalsIgnoreCase(part.getString("PKTABLE_NAME"))) {
                    return true;
                }
            }
            return false;
        }
    }

    /** Its rows, counted no further than the limit, so that a large table costs no more than a small one. */
    public long countUpTo(long limit) throws SQLException {
        Dialect dialect = database.dialect();
        String query = "SELECT count(*) FROM (" + dialect.firstRows(name.sql(dialect), limit) + ") q";
        return Long.parseLong(Dialect.ask(database.connection(), query).orElseThrow());
    }

    private String schema() throws SQLException {
        return database.dialect().schemaOf(database.connection(), name);
    }

    private @Nullable String catalogName() throws SQLException {
        return catalog().supportsSchemasInTableDefinitions() ? name.catalog() : schema();
    }

    private @Nullable String schemaName() throws SQLException {
        return catalog().supportsSchemasInTableDefinitions() ? schema() : null;
    }

    private DatabaseMetaData catalog() throws SQLException {
        return database.connection().getMetaData();
    }
}
