package dev.pawl.harness;

import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.StringJoiner;

/**
 * One database, as a test sets it up and looks at it. Each call takes a connection of its own.
 *
 * @param user null, as is the password file, where there is no log-in
 */
public record TestDatabase(String name, String url, String user, Path passwordFile) {
    public static TestDatabase sqlite(Path file) {
        return new TestDatabase("main", "jdbc:sqlite:" + file, null, null);
    }

    /** Its entry in connections.yaml, with further keys such as {@code retry-period: 2s}. */
    public String yaml(String... keys) {
        StringJoiner entry = new StringJoiner(", ", "{", "}").add("url: \"" + url + "\"");
        if (user != null) {
            entry.add("user: " + user).add("password-file: \"" + passwordFile + "\"");
        }
        List.of(keys).forEach(entry::add);
        return entry.toString();
    }

    public Connection connect() {
        return Command.unchecked(() ->
                user == null ? DriverManager.getConnection(url) : connect(url, user, Files.readString(passwordFile)));
    }

    static Connection connect(String url, String user, String password) throws SQLException {
        Properties properties = new Properties();
        properties.putAll(Map.of("user", user, "password", password));
        // For MySQL's first log-in. It is not in the URL, which Pawl is given as users write it.
        properties.put("allowPublicKeyRetrieval", "true");
        return DriverManager.getConnection(url, properties);
    }

    public void execute(String... statements) {
        Command.unchecked(() -> {
            try (Connection connection = connect();
                    Statement statement = connection.createStatement()) {
                for (String sql : statements) {
                    statement.execute(sql);
                }
                return null;
            }
        });
    }

    /** Each row as its values with {@code |} between them, and {@code null} for NULL. */
    public List<String> rows(String query) {
        return Command.unchecked(() -> {
            try (Connection connection = connect();
                    Statement statement = connection.createStatement();
                    ResultSet result = statement.executeQuery(query)) {
                List<String> rows = new ArrayList<>();
                while (result.next()) {
                    StringJoiner row = new StringJoiner("|");
                    for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                        row.add(result.getString(column));
                    }
                    rows.add(row.toString());
                }
                return rows;
            }
        });
    }

    /** The first row of a query, spelled as by {@link #rows}. */
    public String value(String query) {
        return rows(query).get(0);
    }

    public long count(String table) {
        return Long.parseLong(value("SELECT count(*) FROM " + table));
    }
}
