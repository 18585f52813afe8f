package dev.pawl.harness;

import static org.awaitility.Awaitility.await;

import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** A PostgreSQL primary and a streaming standby, behind one URL that leads to whichever is the primary. */
public final class PostgresPair implements AutoCloseable {
    private Postgres primary = Postgres.start("fsync=off");
    private Postgres standby = primary.twin();

    public TestDatabase newDatabase() {
        String name = "pair" + Long.toHexString(System.nanoTime());
        admin(primary).execute("CREATE DATABASE " + name);
        String url = "jdbc:postgresql://127.0.0.1:%d,127.0.0.1:%d/%s?targetServerType=primary&hostRecheckSeconds=0"
                .formatted(primary.port(), standby.port(), name);
        return new TestDatabase(name, url, DatabaseServer.USER, primary.passwordFile);
    }

    /** Gives the standby all that is committed now, and nothing that comes later. */
    public void beginLag() throws IOException {
        standby.crash();
        Path data = standby.directory.resolve("data");
        DurableFiles.deleteTree(data);
        List<Object> from = List.of("-h", "127.0.0.1", "-p", primary.port(), "-U", DatabaseServer.USER);
        standby.unprivileged(Postgres.program("pg_basebackup"), from, "-D", data, "-R", "-c", "fast", "--no-sync")
                .env("PGPASSWORD", DatabaseServer.PASSWORD)
                .run()
                .succeeded();
        standby.startAgain();
        awaitValue("SELECT count(*) FROM pg_stat_wal_receiver WHERE status = 'streaming'", "1");
        admin(standby).execute("ALTER SYSTEM SET primary_conninfo = ''", "SELECT pg_reload_conf()");
        awaitValue("SELECT count(*) FROM pg_stat_wal_receiver", "0");
    }

    /** Crashes the primary and promotes the standby, which loses what was committed since {@link #beginLag}. */
    public void failOver() {
        primary.crash();
        admin(standby).execute("SELECT pg_promote()");
        Postgres lost = primary;
        primary = standby;
        standby = lost;
    }

    @Override
    public void close() {
        standby.close();
        primary.close();
    }

    private void awaitValue(String query, String value) {
        await().atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(20))
                .until(() -> admin(standby).value(query).equals(value));
    }

    private static TestDatabase admin(Postgres server) {
        return new TestDatabase("postgres", server.url("postgres"), DatabaseServer.USER, server.passwordFile);
    }
}
