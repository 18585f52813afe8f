package dev.pawl.harness;

import static org.awaitility.Awaitility.await;

import dev.pawl.access.Ports;
import dev.pawl.storage.DurableFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** A private database server on a loopback port. Its files are in a temporary directory, which closing removes. */
public abstract class DatabaseServer implements AutoCloseable {
    public static final String USER = "etl";
    public static final String PASSWORD = "s3cret-of-the-tests";

    final Path directory = Command.unchecked(() -> Files.createTempDirectory("pawl-database-"));
    final Path passwordFile = Command.unchecked(() -> Files.writeString(directory.resolve("password"), PASSWORD));
    private final int port = Command.unchecked(Ports::free);
    private final AtomicInteger databases = new AtomicInteger();
    private final Thread reaper = new Thread(this::remove);
    private Command.Running server;

    DatabaseServer() {
        Runtime.getRuntime().addShutdownHook(reaper);
    }

    abstract Command command();

    abstract String url(String database);

    /** The database that is there from the start. */
    abstract String firstDatabase();

    abstract String stopSignal();

    public int port() {
        return port;
    }

    /** A new, empty database, owned by a user who may do anything. */
    public TestDatabase newDatabase() {
        String name = "test" + databases.incrementAndGet();
        new TestDatabase(firstDatabase(), url(firstDatabase()), USER, passwordFile).execute("CREATE DATABASE " + name);
        return new TestDatabase(name, url(name), USER, passwordFile);
    }

    /** Starts it, on the same port and files as before, and returns once it takes connections. */
    public void startAgain() {
        server = command().start();
        await().atMost(Duration.ofSeconds(90))
                .pollInterval(Duration.ofMillis(50))
                .failFast(() -> {
                    if (!server.process().isAlive()) {
                        throw new IllegalStateException("the database server ended:\n" + server.err());
                    }
                })
                .ignoreExceptionsInstanceOf(SQLException.class)
                .until(() -> {
                    try (Connection connection = TestDatabase.connect(url(firstDatabase()), USER, PASSWORD)) {
                        return connection.isValid(0);
                    }
                });
    }

    /** Ends it as a crash would: connections are cut, and it recovers from its log at the next start. */
    public void crash() {
        if (server != null) {
            server.signal(stopSignal());
            server.await();
            server.close();
            server = null;
        }
    }

    public void restart() {
        crash();
        startAgain();
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(reaper);
        remove();
    }

    /** Database servers refuse to run as root. */
    Command unprivileged(Object... words) {
        if (!Programs.isRoot()) {
            return Command.of(words);
        }
        Command.of("chown", "nobody", directory).run().succeeded();
        List<Object> asNobody = List.of("setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups");
        return Command.of(asNobody, List.of(words)).in(directory);
    }

    private void remove() {
        crash();
        Command.unchecked(() -> {
            DurableFiles.deleteTree(directory);
            return null;
        });
    }
}
