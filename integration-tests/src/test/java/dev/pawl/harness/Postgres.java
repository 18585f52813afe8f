package dev.pawl.harness;

import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** PostgreSQL, set up for logical decoding. */
public final class Postgres extends DatabaseServer {
    private static Postgres shared;

    private final Path server;
    private final List<String> settings;

    private Postgres(Path server, List<String> settings) {
        this.server = server;
        this.settings = settings;
    }

    /** One server for all the tests of this JVM, which ends with it. Take a {@link #newDatabase}; do not close it. */
    public static synchronized Postgres shared() {
        if (shared == null) {
            shared = start();
        }
        return shared;
    }

    /** A server of the caller's own, with settings such as {@code wal_level=replica} in place of the defaults. */
    public static Postgres start(String... settings) {
        Postgres postgres = new Postgres(program("postgres"), List.of(settings));
        postgres.unprivileged(
                        program("initdb"),
                        "--pgdata=" + postgres.directory.resolve("data"),
                        "--username=" + USER,
                        "--pwfile=" + postgres.passwordFile,
                        "--auth=scram-sha-256",
                        "--encoding=UTF8",
                        "--locale=C",
                        "--no-sync")
                .run()
                .succeeded();
        postgres.startAgain();
        return postgres;
    }

    /** {@code psql}, connected to the database, with further arguments. */
    public Command psql(TestDatabase database, Object... arguments) {
        List<Object> connection = List.of("-h", "127.0.0.1", "-p", port(), "-U", USER, "-d", database.name());
        return Command.of(program("psql"), "-Xq", "-v", "ON_ERROR_STOP=1", connection, List.of(arguments))
                .env("PGPASSWORD", PASSWORD);
    }

    /** One of PostgreSQL's programs, which Debian keeps off the PATH. */
    public static Path program(String name) {
        File[] versions = Objects.requireNonNullElse(new File("/usr/lib/postgresql").listFiles(), new File[0]);
        return Programs.need(
                name, Stream.of(versions).map(each -> each + "/bin").toArray(String[]::new));
    }

    @Override
    Command command() {
        List<String> options = Stream.concat(
                        Stream.of(
                                "listen_addresses=127.0.0.1",
                                "port=" + port(),
                                "unix_socket_directories=",
                                "wal_level=logical",
                                "max_replication_slots=50",
                                "max_wal_senders=50"),
                        settings.stream())
                .map(setting -> "--" + setting)
                .toList();
        return unprivileged(Stream.concat(Stream.of(server, "-D", directory.resolve("data")), options.stream())
                .toArray());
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
        return "QUIT";
    }
}
