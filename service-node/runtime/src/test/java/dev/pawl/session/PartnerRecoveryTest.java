package dev.pawl.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pawl.faults.CrashPoints;
import dev.pawl.harness.Command;
import dev.pawl.harness.GnuPg;
import dev.pawl.harness.OpenSsh;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.Programs;
import dev.pawl.harness.RunnerProcess;
import dev.pawl.harness.S3Server;
import dev.pawl.harness.TestDatabase;
import dev.pawl.v1.Status;
import dev.pawl.wire.Result;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real runners that are killed or frozen at each crash point of a load from or to a server. */
class PartnerRecoveryTest {
    private static final int ROWS = 20_000;
    private static final List<String> REGIONS = List.of("east", "north", "west");

    @RegisterExtension
    static final Workshop SHOP = new Workshop();

    private final String home = "home-" + UUID.randomUUID();

    @ParameterizedTest
    @CsvSource({"load.before-commit, true", "rejects.after-seal, false"})
    void encryptedZipOnSftpArrivesOnce(String point, boolean freeze) throws Exception {
        OpenSsh server = OpenSsh.shared();
        Path in = Files.createDirectories(server.files.resolve(home));
        SHOP.write("orders.csv", "id,amount", ROWS, id -> id + "," + (id == 7 ? "seven" : id == 9 ? -1 : id));
        Command.of(Programs.need("zip"), "orders.zip", "orders.csv")
                .in(SHOP.directory)
                .run()
                .succeeded();
        GnuPg.shared().send(SHOP.directory.resolve("orders.zip"), in.resolve("orders.zip.pgp"));
        TestDatabase database = SHOP.use(Postgres.shared().newDatabase());
        database.execute(
                "CREATE TABLE orders (id integer, amount integer CHECK (amount > 0))",
                "CREATE TABLE bad (place text, reason text)");
        SHOP.connect("p", server.yaml());

        strike(SHOP.load("""
                sources: {a: {connection: p, file: "%s/*.pgp", archive: %1$s/done, %s}}
                targets: [{connection: db, table: orders, truncate: true}]
                rejects-to: {connection: db, table: bad}
                commit-interval: 5000""", home, GnuPg.shared().reading()), point, freeze);

        assertThat(database.rows("SELECT count(*) || ' ' || count(DISTINCT id) FROM orders"))
                .containsExactly((ROWS - 2) + " " + (ROWS - 2));
        assertThat(database.rows("SELECT regexp_replace(place, '.*:', '') FROM bad"))
                .containsExactlyInAnyOrder("8", "10");
        assertThat(in.toFile().list()).containsExactly("done");
        assertThat(in.resolve("done").toFile().list()).containsExactly("orders.zip.pgp");
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(
            strings = {
                "spool.after-batch",
                "spool.before-seal",
                "spool.after-seal",
                "load.after-fence",
                "load.after-truncate",
                "load.after-batch",
                "load.before-commit",
                "load.after-commit",
                "rejects.before-seal",
                "rejects.after-seal",
                "session.before-result",
                "epilogue.after-archive",
                "epilogue.before-remove"
            })
    void encryptedZipOnSftpArrivesOnceAtEachPoint(String point) throws Exception {
        for (boolean freeze : List.of(false, true)) {
            SHOP.begin();
            new PartnerRecoveryTest().encryptedZipOnSftpArrivesOnce(point, freeze);
        }
    }

    @ParameterizedTest
    @CsvSource({"file.after-rename, false"})
    void eachRegionsFileOnS3IsPublishedOnce(String point, boolean freeze) throws Exception {
        S3Server server = S3Server.shared();
        TestDatabase database = SHOP.use(Postgres.shared().newDatabase());
        database.execute(("CREATE TABLE sales AS SELECT id, (ARRAY['east', 'north', 'west'])[id %% 3 + 1] AS"
                        + " region FROM generate_series(1, %d) id")
                .formatted(ROWS));
        SHOP.connect("p", server.yaml());
        server.put(home + "/east.csv", "id\n0\n".getBytes(UTF_8));

        Workshop.Load load = SHOP.load("""
                sources: {a: {connection: db, query: "SELECT id, region || '.csv' AS name FROM sales ORDER BY id"}}
                targets: [{connection: p, file: %s, format: csv, file-name-column: name, append: true}]
                """, home);
        strike(load, point, freeze);

        assertThat(server.keys(home))
                .isEqualTo(REGIONS.stream()
                        .map(region -> home + "/" + region + ".csv")
                        .toList());
        for (String region : REGIONS) {
            String rows = IntStream.rangeClosed(0, ROWS)
                    .filter(id -> id % 3 == REGIONS.indexOf(region))
                    .mapToObj(id -> id + "\n")
                    .collect(Collectors.joining("", "id\n", ""));
            assertThat(new String(server.get(home + "/" + region + ".csv"), UTF_8).equals(rows))
                    .as(region)
                    .isTrue();
        }
        assertThat(server.uploads(home)).isEmpty();
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(
            strings = {
                "spool.after-batch",
                "spool.before-seal",
                "spool.after-seal",
                "file.before-rename",
                "file.after-rename",
                "session.before-result",
                "epilogue.before-remove"
            })
    void eachRegionsFileOnS3IsPublishedOnceAtEachPoint(String point) throws Exception {
        for (boolean freeze : List.of(false, true)) {
            SHOP.begin();
            new PartnerRecoveryTest().eachRegionsFileOnS3IsPublishedOnce(point, freeze);
        }
    }

    /** A frozen attempt wakes when its successor has ended, or else waits for a lock that it holds. */
    private static void strike(Workshop.Load load, String point, boolean freeze) throws Exception {
        if (!freeze) {
            load.diesAt(point, 1).succeeds();
            return;
        }
        if (point.startsWith("epilogue")) {
            load.diesAt(point, 1);
        }
        try (RunnerProcess sleeper = SHOP.otherRunner("")) {
            SHOP.points.arm(point, 1, CrashPoints.Action.PAUSE);
            Future<Result> first = load.startOn(sleeper);
            SHOP.awaitReached(point);
            Command.signal("STOP", sleeper.pid());
            SHOP.points.release(point);
            Future<Result> second = load.start();
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> second.isDone()
                            || SHOP.runner().progress().getPhase().contains("another writer"));
            Command.signal("CONT", sleeper.pid());
            first.get(1, TimeUnit.MINUTES);
            Result result = second.get(1, TimeUnit.MINUTES);
            assertThat(result.getStatus())
                    .as("%s%n%s", result.getError(), load.log())
                    .isEqualTo(Status.SUCCEEDED);
        }
    }
}
