package dev.pawl.app.local;

import java.io.IOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.zip.CRC32C;

/** The demo's input file, its workflow and its SQLite table, in one work directory. */
record DemoData(Path directory, int rows) {
    static final String WORKFLOW = "wf_orders";

    private static final int COMMITS = 20;
    private static final String[] REGIONS = {"Africa", "Americas", "Asia", "Europe", "Oceania"};

    /** A count, and a checksum that does not depend on the order of the rows. */
    static final class Tally {
        private long count;
        private long checksum;

        private void add(String row) {
            CRC32C crc = new CRC32C();
            crc.update(row.getBytes(StandardCharsets.UTF_8));
            count++;
            checksum += crc.getValue();
        }

        boolean matches(Tally other) {
            return count == other.count && checksum == other.checksum;
        }

        @Override
        public String toString() {
            return String.format(Locale.ROOT, "%,d rows, checksum %x", count, checksum);
        }
    }

    /** The order is random and the table has no key, so only a true recovery gives the right rows. */
    Map<String, String> definitions() {
        return Map.of(
                "connections.yaml",
                "connections: {shop: {url: \"jdbc:sqlite:shop.db\"}}\n",
                WORKFLOW + ".yaml",
                """
                workflow: %s
                tasks:
                  s_orders:
                    session:
                      sources:
                        orders: {file: orders.csv, columns: {id: bigint, cents: bigint}}
                      targets:
                        - {connection: shop, table: orders, sql: SELECT * FROM orders ORDER BY random()}
                      commit-interval: %s
                """.formatted(WORKFLOW, rows / COMMITS));
    }

    Tally generate() throws IOException, SQLException {
        Tally tally = new Tally();
        SplittableRandom random = new SplittableRandom();
        try (Writer csv =
                Files.newBufferedWriter(Files.createDirectories(directory).resolve("orders.csv"))) {
            csv.write("id,customer,region,cents\n");
            for (int id = 1; id <= rows; id++) {
                String row = id + ",customer " + random.nextInt(100_000) + "," + REGIONS[random.nextInt(REGIONS.length)]
                        + "," + random.nextInt(1_000_000);
                csv.append(row).append('\n');
                tally.add(row);
            }
        }
        try (Connection database = connect();
                Statement statement = database.createStatement()) {
            // So that the demo can look at the table while it is being loaded.
            statement.execute("PRAGMA journal_mode = WAL");
            statement.execute("CREATE TABLE orders (id BIGINT, customer TEXT, region TEXT, cents BIGINT)");
        }
        return tally;
    }

    /** Rows are only ever added, so the last row's number is their count, with no scan. */
    long committed() throws SQLException {
        try (Connection database = connect();
                Statement statement = database.createStatement();
                ResultSet last = statement.executeQuery("SELECT max(rowid) FROM orders")) {
            return last.next() ? last.getLong(1) : 0;
        }
    }

    Tally loaded() throws SQLException {
        Tally tally = new Tally();
        try (Connection database = connect();
                Statement statement = database.createStatement();
                ResultSet row =
                        statement.executeQuery("SELECT concat_ws(',', id, customer, region, cents) FROM orders")) {
            while (row.next()) {
                tally.add(row.getString(1));
            }
        }
        return tally;
    }

    private Connection connect() throws SQLException {
        return DriverManager.getConnection("jdbc:sqlite:" + directory.resolve("shop.db") + "?busy_timeout=30000");
    }
}
