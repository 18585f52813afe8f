package dev.pawl.harness;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** MariaDB, with a binary log of whole rows. */
public final class MariaDb extends DatabaseServer {
    private static MariaDb shared;

    private final Path server;
    private final List<String> options;

    private MariaDb(Path server, List<String> options) {
        this.server = server;
        this.options = options;
    }

    /** One server for all the tests of this JVM, which ends with it. Take a {@link #newDatabase}; do not close it. */
    public static synchronized MariaDb shared() {
        if (shared == null) {
            shared = start();
        }
        return shared;
    }

    /** A server of the caller's own, with options such as {@code --binlog-format=MIXED} in place of the defaults. */
    public static MariaDb start(String... options) {
        MariaDb mariaDb = new MariaDb(Programs.need("mariadbd"), List.of(options));
        mariaDb.unprivileged(
                        Programs.need("mariadb-install-db"),
                        "--no-defaults",
                        "--datadir=" + mariaDb.directory.resolve("data"),
                        "--skip-test-db",
                        "--skip-name-resolve")
                .run()
                .succeeded();
        Command.unchecked(
                () -> Files.writeString(mariaDb.directory.resolve("init.sql"), """
                SET sql_log_bin = 0;
                CREATE USER IF NOT EXISTS '%1$s'@'127.0.0.1' IDENTIFIED BY '%2$s';
                GRANT ALL ON *.* TO '%1$s'@'127.0.0.1' WITH GRANT OPTION;
                """.formatted(USER, PASSWORD)));
        mariaDb.startAgain();
        return mariaDb;
    }

    @Override
    Command command() {
        Stream<Object> defaults = Stream.of(
                server,
                "--no-defaults",
                "--datadir=" + directory.resolve("data"),
                "--socket=" + directory.resolve("socket"),
                "--init-file=" + directory.resolve("init.sql"),
                "--bind-address=127.0.0.1",
                "--port=" + port(),
                "--skip-name-resolve",
                "--character-set-server=utf8mb4",
                "--server-id=1",
                "--log-bin=binlog",
                "--binlog-format=ROW",
                "--binlog-row-image=FULL");
        return unprivileged(Stream.concat(defaults, options.stream()).toArray());
    }

    @Override
    String url(String database) {
        return "jdbc:mariadb://127.0.0.1:" + port() + "/" + database;
    }

    @Override
    String firstDatabase() {
        return "mysql";
    }

    @Override
    String stopSignal() {
        return "KILL";
    }
}
