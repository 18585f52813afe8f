package dev.pawl.session.fence;

import dev.pawl.session.database.Database;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One of the tables that Pawl keeps in a target's database. It makes them when they are missing, and never drops them.
 *
 * @param suffix its name, after the connection's {@code recovery-prefix}
 * @param keyColumns how many of the first columns are its primary key
 */
public record RecoveryTable(String suffix, List<Field> columns, int keyColumns) {
    /** Names a target's partition: see {@link Claim#key}. */
    public static final Field TARGET_KEY = text("TARGET_KEY", 32);

    public static Field text(String name, int characters) {
        return new Field(name, DataType.text(characters));
    }

    public static Field number(String name) {
        return new Field(name, DataType.BIGINT);
    }

    public String name(Database database) {
        return database.definition().recoveryPrefix() + suffix;
    }

    public String ddl(Dialect dialect, String prefix) {
        String lines = columns.stream()
                .map(column -> "    " + column.name() + " " + dialect.typeName(column.type())
                        + (columns.indexOf(column) < keyColumns ? " NOT NULL,\n" : ",\n"))
                .collect(Collectors.joining());
        return "CREATE TABLE %s%s (\n%s    PRIMARY KEY (%s)\n)%s"
                .formatted(
                        prefix,
                        suffix,
                        lines,
                        String.join(", ", Field.names(columns.subList(0, keyColumns))),
                        dialect.tableOptions());
    }

    /** Makes it unless it is there. It uses transactions of its own, and leaves an outage to the caller. */
    public void ensure(Database database) throws IOException {
        if (exists(database)) {
            return;
        }
        try {
            String ddl = ddl(database.dialect(), database.definition().recoveryPrefix());
            database.transactOnce("making " + name(database), connection -> {
                Dialect.execute(connection, ddl);
                for (String user : otherUsers(database)) {
                    database.dialect().share(connection, name(database), user);
                }
                return true;
            });
        } catch (SessionException e) {
            // Another session may have made it just now.
            if (!exists(database)) {
                throw new SessionException(
                        e.getMessage() + ". Have the tables that pawl ddl prints made if they are missing,"
                                + " and grant this user SELECT, INSERT, UPDATE and DELETE on each");
            }
        }
    }

    /** @throws SessionException if another program's table has its name */
    public boolean exists(Database database) throws IOException {
        Set<String> found = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        database.connection();
        try {
            database.transactOnce(name(database), connection -> {
                try (Statement statement = connection.createStatement();
                        ResultSet none = statement.executeQuery("SELECT * FROM " + name(database) + " WHERE 1 = 0")) {
                    for (int column = 1; column <= none.getMetaData().getColumnCount(); column++) {
                        found.add(none.getMetaData().getColumnName(column));
                    }
                    return true;
                }
            });
        } catch (SessionException missing) {
            return false;
        }
        if (!found.containsAll(Field.names(columns))) {
            throw new SessionException(
                    ("%s in %s has other columns than Pawl's, so it may be PowerCenter's, and is left"
                                    + " alone; give the connection another recovery-prefix, such as PAWL_")
                            .formatted(name(database), database.definition().name()));
        }
        return true;
    }

    /** The folder's other logins to this database. Whichever of them comes first makes the tables for all. */
    private static List<String> otherUsers(Database database) {
        var own = database.definition();
        return database.context().folder().connections().values().stream()
                .filter(other -> Objects.equals(other.address(), own.address())
                        && other.recoveryPrefix().equals(own.recoveryPrefix())
                        && !Objects.equals(other.user(), own.user()))
                .flatMap(other -> Stream.ofNullable(other.user()))
                .distinct()
                .toList();
    }

    /** Adds a row, with a value for each column. */
    public void insert(Database database, Object... values) throws SQLException {
        String sql = "INSERT INTO %s (%s) VALUES (?%s)"
                .formatted(name(database), String.join(", ", Field.names(columns)), ", ?".repeat(columns.size() - 1));
        update(database.connection(), sql, values);
    }

    /** Runs a statement, and gives the number of rows that it matched. */
    public static int update(Connection connection, String sql, Object... values) throws SQLException {
        try (PreparedStatement statement = prepare(connection, sql, values)) {
            return statement.executeUpdate();
        }
    }

    public static PreparedStatement prepare(Connection connection, String sql, Object... values) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int position = 0; position < values.length; position++) {
            statement.setObject(position + 1, values[position]);
        }
        return statement;
    }
}
