package dev.pawl.harness;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * MySQL, with GTIDs and a binary log of whole rows. {@code integration-tests/run} installs it. It is built only for
 * x86-64, so on another processor it runs under QEMU, some ten times slower.
 */
public final class MySql extends DatabaseServer {

    private static MySql shared;

    private final List<Object> server = new ArrayList<>();
    private final List<String> options;

    private MySql(List<String> options) {
        this.options = options;
        // Not from the PATH, where MariaDB's server goes by this name too.
        server.addAll(Programs.forX86("mysql/bin/mysqld"));
        server.addAll(List.of(
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--performance-schema=OFF",
                "--innodb-use-native-aio=OFF",
                "--innodb-redo-log-capacity=16M"));
    }

    /** One server for all the tests of this JVM, which ends with it. Take a {@link #newDatabase}; do not close it. */
    public static synchronized MySql shared() {
        if (shared == null) {
            shared = start();
        }
        return shared;
    }

    /** A server of the caller's own, with further options. */
    public static MySql start(String... options) {
        MySql mySql = new MySql(List.of(options));
        Command.of("cp", "-r", mySql.initialized(), mySql.directory.resolve("data"))
                .run()
                .succeeded();
        Command.unchecked(() -> Files.writeString(mySql.directory.resolve("init.sql"), """
                SET sql_log_bin = 0;
                CREATE USER IF NOT EXISTS '%1$s'@'127.0.0.1' IDENTIFIED BY '%2$s';
                GRANT ALL ON *.* TO '%1$s'@'127.0.0.1' WITH GRANT OPTION;
                """.formatted(USER, PASSWORD)));
        mySql.startAgain();
        return mySql;
    }

    /** An empty server's files. Making them takes a minute under QEMU, so they are kept. */
    private Path initialized() {
        Path kept = Programs.INSTALLED.resolve("mysql/initialized");
        if (!Files.exists(kept)) {
            Path made = Command.unchecked(() -> Files.createTempDirectory(kept.getParent(), "initializing"));
            Command.of(server, "--datadir=" + made, "--initialize-insecure")
                    .within(Duration.ofMinutes(10))
                    .run()
                    .succeeded();
            Command.unchecked(() -> Files.move(made, kept));
        }
        return kept;
    }

    @Override
    Command command() {
        return Command.of(
                server,
                "--datadir=" + directory.resolve("data"),
                "--socket=" + directory.resolve("socket"),
                "--init-file=" + directory.resolve("init.sql"),
                "--bind-address=127.0.0.1",
                "--port=" + port(),
                "--mysqlx=OFF",
                "--skip-name-resolve",
                "--gtid-mode=ON",
                "--enforce-gtid-consistency=ON",
                options);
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
