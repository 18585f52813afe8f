package dev.pawl.session;

import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.session.StoredType.Store;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** The databases that values are copied between, each with a plain connection for the judge and odd ones for Pawl. */
final class ValueStores implements AutoCloseable {
    private static final List<String> POSTGRES_MODES = List.of(
            "TimeZone=Asia/Kathmandu",
            "DateStyle=German,DMY",
            "IntervalStyle=sql_standard",
            "IntervalStyle=iso_8601",
            "extra_float_digits=0",
            "bytea_output=escape",
            "array_nulls=off",
            "standard_conforming_strings=off");
    private static final List<String> MARIADB_MODES = List.of(
            "sql_mode=''",
            "sql_mode='EMPTY_STRING_IS_NULL'",
            "sql_mode='ANSI,NO_BACKSLASH_ESCAPES'",
            "sql_mode='ORACLE'",
            "sql_mode='TRADITIONAL,TIME_ROUND_FRACTIONAL'",
            "sql_mode='ALLOW_INVALID_DATES,PAD_CHAR_TO_FULL_LENGTH'",
            "time_zone='-09:30'",
            "max_error_count=0",
            "sql_notes=0",
            "sql_select_limit=3",
            "sql_auto_is_null=1");

    private final Map<Store, TestDatabase> databases = new HashMap<>();
    private final Map<Store, Connection> connections = new HashMap<>();
    private final List<String> currencies = new ArrayList<>();

    ValueStores(Path directory) throws SQLException {
        databases.put(Store.POSTGRESQL, Postgres.shared().newDatabase());
        databases.put(Store.MARIADB, MariaDb.shared().newDatabase());
        databases.put(Store.SQLITE, TestDatabase.sqlite(directory.resolve("values.db")));
        databases.forEach((store, database) -> connections.put(store, database.connect()));
        connections.put(Store.PARQUET, DriverManager.getConnection("jdbc:duckdb:"));
        execute(Store.POSTGRESQL, StoredType.POSTGRES_SETUP + "; SET TimeZone = 'UTC'; SET synchronous_commit = off");
        execute(Store.MARIADB, "SET time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'");
        execute(Store.SQLITE, "PRAGMA synchronous = off");
        execute(Store.PARQUET, "SET TimeZone = 'UTC'");
        for (String locale : List.of("C", "de_DE.utf8", "ja_JP.utf8")) {
            try {
                execute(Store.POSTGRESQL, "SET lc_monetary = '" + locale + "'");
                currencies.add(locale);
            } catch (SQLException notInstalled) {
                continue;
            }
        }
    }

    /** A setting of the server's that must not matter, or none. */
    static String mode(Store store, Random random) {
        List<String> modes = store == Store.POSTGRESQL ? POSTGRES_MODES : MARIADB_MODES;
        return store.compareTo(Store.SQLITE) >= 0 || random.nextInt(4) == 0
                ? ""
                : modes.get(random.nextInt(modes.size()));
    }

    /** The values of {@code lc_monetary} that this machine has. */
    List<String> currencies() {
        return currencies;
    }

    ValueTable table(String name, StoredType type) {
        return new ValueTable(connections.get(type.store()), name, type);
    }

    /** The database as Pawl is to find it. */
    TestDatabase under(Store store, String mode, String currency) throws SQLException {
        TestDatabase plain = databases.get(store);
        String settings = mode.isEmpty() ? "" : "?sessionVariables=" + mode;
        if (store == Store.POSTGRESQL) {
            execute(store, "SET lc_monetary = '" + currency + "'");
            settings = "?options=--lc_monetary=" + currency + (mode.isEmpty() ? "" : "%20--" + mode);
        }
        return new TestDatabase(plain.name(), plain.url() + settings, plain.user(), plain.passwordFile());
    }

    @Override
    public void close() throws SQLException {
        for (Connection connection : connections.values()) {
            connection.close();
        }
    }

    private void execute(Store store, String sql) throws SQLException {
        try (Statement statement = connections.get(store).createStatement()) {
            statement.execute(sql);
        }
    }
}
