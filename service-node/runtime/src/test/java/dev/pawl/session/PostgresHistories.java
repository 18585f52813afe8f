package dev.pawl.session;

import dev.pawl.harness.DatabaseServer;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.session.ChangeHistory.Step;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** The changes generator's cases for PostgreSQL. */
record PostgresHistories(Postgres postgres, int version) implements ChangeServer {
    /** Only the server's processes are ever killed, so nothing needs to reach the disk. */
    static final String[] SERVER_SETTINGS = {"max_prepared_transactions=20", "fsync=off"};

    PostgresHistories(Postgres postgres) {
        this(postgres, Integer.parseInt(postgres.newDatabase().value("SHOW server_version_num")) / 10_000);
    }

    @Override
    public DatabaseServer server() {
        return postgres;
    }

    @Override
    public ChangeHistory make(Random random) {
        List<RandomPostgresTable> tables = IntStream.range(0, random.nextInt(5) == 0 ? 2 : 1)
                .mapToObj(number -> new RandomPostgresTable("t" + number, version, random))
                .toList();
        List<String> setup = new ArrayList<>(RandomPostgresTable.TYPES);
        tables.forEach(table -> setup.addAll(table.setup()));
        List<Step> steps = new ArrayList<>();
        for (int count = 4 + random.nextInt(12); count > 0; count--) {
            RandomPostgresTable table = tables.get(random.nextInt(tables.size()));
            int choice = random.nextInt(200);
            if (choice < 90) {
                steps.add(Step.sql(List.of(table.change())));
            } else if (choice < 130) {
                steps.add(transaction(tables, random, random.nextInt(5) == 0 ? "ROLLBACK" : "COMMIT"));
            } else if (choice < 142) {
                steps.add(transaction(tables, random, "PREPARE TRANSACTION 'p" + count + "'"));
                steps.add(random.nextBoolean() ? Step.RUN : Step.sql(List.of(table.change())));
                steps.add(Step.sql(
                        List.of((random.nextBoolean() ? "COMMIT" : "ROLLBACK") + " PREPARED 'p" + count + "'")));
            } else if (choice < 172) {
                steps.add(table.definitionChange());
            } else {
                steps.add(choice < 198 ? Step.RUN : choice == 198 ? Step.RESTART : Step.PURGE);
            }
        }
        return new ChangeHistory(
                setup,
                tables.stream().map(RandomPostgresTable::table).toList(),
                tables.stream().anyMatch(RandomPostgresTable::mayBeRefused),
                steps);
    }

    private static Step transaction(List<RandomPostgresTable> tables, Random random, String end) {
        List<String> statements = new ArrayList<>(List.of("BEGIN", "SET CONSTRAINTS ALL DEFERRED", "SAVEPOINT s"));
        for (int count = 1 + random.nextInt(5); count > 0; count--) {
            statements.add(tables.get(random.nextInt(tables.size())).change());
            statements.add(random.nextInt(4) == 0 ? "ROLLBACK TO s" : "SAVEPOINT s");
        }
        // Also leaves a statement that failed behind.
        statements.addAll(List.of("ROLLBACK TO s", end));
        return Step.sql(statements);
    }

    @Override
    public String schema(TestDatabase database) {
        return "public";
    }

    @Override
    public List<String> settings() {
        return List.of("SET lock_timeout = 30");
    }

    @Override
    public boolean blamesCapture(SQLException failure) {
        return failure.getMessage().matches("(?is).*(publish|publication|replica identity must).*");
    }

    @Override
    public void settle(TestDatabase database) {
        for (String id : database.rows("SELECT gid FROM pg_prepared_xacts WHERE database = current_database()")) {
            database.execute("COMMIT PREPARED '" + id + "'");
        }
    }

    @Override
    public void purge(TestDatabase database) {
        database.execute("""
                DO $$ BEGIN
                  WHILE EXISTS (SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE active) LOOP
                    PERFORM pg_sleep(0.01);
                  END LOOP;
                  PERFORM pg_drop_replication_slot(slot_name) FROM pg_replication_slots;
                END $$""");
    }

    @Override
    public void discard(TestDatabase database) {
        purge(database);
        String first = database.url().replaceFirst("\\w+$", "postgres");
        new TestDatabase("postgres", first, database.user(), database.passwordFile())
                .execute("DROP DATABASE " + database.name() + " (FORCE)");
    }
}
