package dev.pawl.session;

import dev.pawl.harness.DatabaseServer;
import dev.pawl.harness.TestDatabase;
import dev.pawl.session.ChangeHistory.Step;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** The changes generator's cases for MariaDB and MySQL. */
record BinlogHistories(DatabaseServer server, boolean mariaDb) implements ChangeServer {
    /** Only the server's process is ever killed, so nothing needs to reach the disk. */
    static final String[] SERVER_SETTINGS = {"--innodb-flush-log-at-trx-commit=2", "--sync-binlog=0"};

    /** A server can take neither out of its log, so with one of them it logs what is rolled back too. */
    private static final List<String> STAYS =
            List.of("INSERT INTO diary VALUES (1)", "CREATE TEMPORARY TABLE IF NOT EXISTS scratch (n int)");

    @Override
    public ChangeHistory make(Random random) {
        List<RandomBinlogTable> tables = IntStream.range(0, random.nextInt(5) == 0 ? 2 : 1)
                .mapToObj(number -> new RandomBinlogTable("t" + number, mariaDb, random))
                .toList();
        List<String> setup =
                new ArrayList<>(List.of("SET sql_mode = ''", "CREATE TABLE diary (n int) ENGINE = MyISAM"));
        tables.forEach(table -> setup.addAll(table.setup()));
        List<Step> steps = new ArrayList<>();
        for (int count = 4 + random.nextInt(12); count > 0; count--) {
            RandomBinlogTable table = tables.get(random.nextInt(tables.size()));
            int choice = random.nextInt(400);
            if (choice < 150) {
                steps.add(Step.sql(List.of(table.change())));
            } else if (choice < 220) {
                steps.add(transaction(tables, random, "BEGIN", random.nextInt(4) == 0 ? "ROLLBACK" : "COMMIT"));
            } else if (choice < 260) {
                steps.addAll(distributed(tables, random, "'x" + random.nextInt(2) + "'"));
            } else if (choice < 315) {
                steps.add(table.definitionChange());
            } else if (choice < 335) {
                steps.add(withSetting(table, random));
            } else {
                steps.add(
                        choice < 345 ? rotate() : choice < 397 ? Step.RUN : choice == 397 ? Step.RESTART : Step.PURGE);
            }
        }
        return new ChangeHistory(
                setup,
                tables.stream().map(RandomBinlogTable::table).toList(),
                tables.stream().anyMatch(RandomBinlogTable::mayBeRefused),
                steps);
    }

    private static Step rotate() {
        return Step.sql(List.of("FLUSH BINARY LOGS"));
    }

    private static List<Step> distributed(List<RandomBinlogTable> tables, Random random, String id) {
        if (random.nextInt(5) == 0) {
            return List.of(
                    transaction(tables, random, "XA START " + id, "XA END " + id, "XA COMMIT " + id + " ONE PHASE"));
        }
        List<Step> steps = new ArrayList<>();
        steps.add(transaction(tables, random, "XA START " + id, "XA END " + id, "XA PREPARE " + id));
        for (int count = random.nextInt(3); count > 0; count--) {
            steps.add(random.nextInt(3) == 0 ? rotate() : Step.RUN);
        }
        steps.add(Step.sql(List.of((random.nextBoolean() ? "XA COMMIT " : "XA ROLLBACK ") + id)));
        return steps;
    }

    private static Step transaction(List<RandomBinlogTable> tables, Random random, String begin, String... end) {
        List<String> statements = new ArrayList<>(List.of(begin));
        for (int count = 2 + random.nextInt(8); count > 0; count--) {
            String savepoint = List.of("a", "A", "`b c`").get(random.nextInt(3));
            statements.add(
                    switch (random.nextInt(9)) {
                        case 0, 1 -> "SAVEPOINT " + savepoint;
                        case 2, 3 -> "ROLLBACK TO " + savepoint;
                        case 4 -> begin.equals("BEGIN") ? STAYS.get(random.nextInt(STAYS.size())) : "DO 0";
                        default -> tables.get(random.nextInt(tables.size())).change();
                    });
        }
        statements.addAll(List.of(end));
        return Step.sql(statements);
    }

    private Step withSetting(RandomBinlogTable table, Random random) {
        String compression = mariaDb
                ? "SET GLOBAL log_bin_compress_min_len = 10, GLOBAL log_bin_compress = " + random.nextBoolean()
                : "SET binlog_transaction_compression = ON";
        return switch (random.nextInt(7)) {
            case 0 -> Step.refusable(List.of("SET binlog_format = STATEMENT", table.change()));
            case 1 -> Step.sql(List.of("SET binlog_format = STATEMENT", "INSERT INTO diary VALUES (2)"));
            case 2 -> Step.refusable(List.of("SET binlog_row_image = MINIMAL", table.change()));
            case 3 -> Step.refusable(List.of("SET binlog_row_image = NOBLOB", table.change()));
            case 4 -> table.changeThroughATrigger();
            default -> Step.sql(List.of(compression, table.change()));
        };
    }

    @Override
    public String schema(TestDatabase database) {
        return database.name();
    }

    @Override
    public List<String> settings() {
        return List.of("SET lock_wait_timeout = 1, innodb_lock_wait_timeout = 1");
    }

    /** A reader of the log holds nothing that a statement could meet. */
    @Override
    public boolean blamesCapture(SQLException failure) {
        return false;
    }

    @Override
    public void settle(TestDatabase database) {
        for (String prepared : database.rows("XA RECOVER")) {
            try {
                database.execute("XA COMMIT '" + prepared.substring(prepared.lastIndexOf('|') + 1) + "'");
            } catch (RuntimeException e) {
                // MariaDB rolls back one that changed nothing, and says so with an error.
                if (!String.valueOf(e.getCause()).contains("XA_RBROLLBACK")) {
                    throw e;
                }
            }
        }
    }

    @Override
    public void purge(TestDatabase database) {
        database.execute("FLUSH BINARY LOGS");
        List<String> files = database.rows("SHOW BINARY LOGS");
        database.execute("PURGE BINARY LOGS TO '" + files.get(files.size() - 1).split("\\|", -1)[0] + "'");
    }

    @Override
    public void discard(TestDatabase database) {
        database.execute("DROP DATABASE " + database.name());
    }
}
