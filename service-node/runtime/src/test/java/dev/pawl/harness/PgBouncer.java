package dev.pawl.harness;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** PgBouncer in transaction mode. It gives each transaction to the next of its connections, and resets none. */
public final class PgBouncer extends DatabaseServer {
    private final Path settings = directory.resolve("pgbouncer.ini");

    private PgBouncer() {}

    public static PgBouncer before(Postgres server) {
        PgBouncer pooler = new PgBouncer();
        Command.unchecked(
                () -> Files.writeString(pooler.settings, """
                [databases]
                * = host=127.0.0.1 port=%d user=%s password=%s
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %d
                unix_socket_dir =
                auth_type = any
                pool_mode = transaction
                server_round_robin = 1
                """.formatted(server.port(), USER, PASSWORD, pooler.port())));
        pooler.startAgain();
        return pooler;
    }

    /** The same database, by way of the pooler, which has three connections to it. */
    public TestDatabase to(TestDatabase database) {
        TestDatabase pooled = new TestDatabase(database.name(), url(database.name()), USER, passwordFile);
        return Command.unchecked(() -> {
            try (var first = pooled.connect();
                    var second = pooled.connect();
                    var third = pooled.connect()) {
                for (var each : List.of(first, second, third)) {
                    each.createStatement().execute("BEGIN");
                }
                for (var each : List.of(first, second, third)) {
                    each.createStatement().execute("COMMIT");
                }
            }
            return pooled;
        });
    }

    @Override
    Command command() {
        return unprivileged(Programs.need("pgbouncer", "/usr/sbin"), settings);
    }

    @Override
    String url(String database) {
        return "jdbc:postgresql://127.0.0.1:" + port() + "/" + database;
    }

    @Override
    String firstDatabase() {
        return "postgres";
    }

    @Override
    String stopSignal() {
        return "KILL";
    }
}
