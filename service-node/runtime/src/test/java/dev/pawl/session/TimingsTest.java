package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.v1.Status;
import dev.pawl.v1.Timing;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TimingsTest {
    private static final String LOAD = """
        sources: {orders: {connection: db, query: "SELECT n FROM generate_series(1, 10) n, pg_sleep(%s)"}}
        steps: {even: FROM orders WHERE n %% 2 = 0}
        targets: [{connection: db, table: facts, sql: FROM even}]
        """;

    @RegisterExtension
    static final Workshop shop = Workshop.inThisJvm();

    private TestDatabase database;

    @BeforeEach
    void connect() {
        database = shop.use(Postgres.shared().newDatabase());
        database.execute("CREATE TABLE facts (n int)");
    }

    @Test
    void eachPartHasItsRowsAndASlowSourceItsTime() throws IOException {
        Map<String, Timing> parts =
                parts(shop.load(LOAD + "store-steps: true", 0.3).succeeds());

        assertThat(parts.get("source orders").getRows()).isEqualTo(10);
        assertThat(parts.get("source orders").getMillis()).isGreaterThanOrEqualTo(300);
        assertThat(parts.get("step even").getRows()).isEqualTo(5);
        assertThat(parts).containsKey("target facts").doesNotContainKey("wait lock");
    }

    /** A count that is shown is the one that storing each step gives; and over a large source, some are not shown. */
    @Test
    void stepsThatAreNotStoredShowTheirTrueRowsOrNone() throws IOException {
        List<String> forms = List.of(
                "SELECT n + 1 AS n FROM %s",
                "FROM %s WHERE n %% 3 > 0",
                "SELECT DISTINCT n %% 50 AS n FROM %s",
                "FROM %s ORDER BY n LIMIT 40",
                "SELECT unnest([n, n]) AS n FROM %s",
                "SELECT max(n) AS n FROM %s",
                "SELECT n FROM %s, range(2)",
                "FROM %s ORDER BY n DESC",
                "FROM %s QUALIFY row_number() OVER () > 1",
                "SELECT n FROM %s UNION ALL SELECT 1");
        int[] shown = new int[2];
        for (int seed = 0; seed < 12; seed++) {
            Random random = new Random(seed);
            String steps = IntStream.rangeClosed(1, 3)
                    .mapToObj(step -> "s" + step + ": '"
                            + forms.get(random.nextBoolean() ? 0 : random.nextInt(forms.size()))
                                    .formatted("s" + (step - 1))
                            + "'")
                    .collect(Collectors.joining(", "));
            String load = ("sources: {s0: {connection: db, query: 'SELECT n FROM generate_series(1, %d)"
                            + " n'}}\nsteps: {%s}\ntargets: [{file: out.csv, sql: FROM s3}]\n")
                    .formatted(seed % 2 == 0 ? 100 : 80_000, steps);
            Map<String, Timing> stored =
                    parts(shop.load("%s", load + "store-steps: true").succeeds());
            for (Timing step : parts(shop.load("%s", load).succeeds()).values()) {
                if (step.getName().matches("s[123]") && step.hasRows()) {
                    assertThat(step.getRows())
                            .as("%s of %s", step.getName(), steps)
                            .isEqualTo(stored.get("step " + step.getName()).getRows());
                    shown[seed % 2]++;
                }
            }
        }
        assertThat(shown[0]).isGreaterThanOrEqualTo(shown[1]);
        assertThat(shown[1]).isGreaterThan(9);
    }

    @Test
    void waitForALockIsTimed() throws Exception {
        Workshop.Load load = shop.load(LOAD, 0);
        try (Connection other = database.connect()) {
            other.setAutoCommit(false);
            other.createStatement().execute("LOCK TABLE facts IN SHARE MODE");
            Future<Result> running = load.start();
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> !database.rows("SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND"
                                    + " wait_event_type = 'Lock' AND query_start < now() - interval '2s'")
                            .isEmpty());
            other.commit();
            assertThat(running.get().getStatus()).isEqualTo(Status.SUCCEEDED);
        }
        assertThat(parts(load).get("wait lock").getMillis()).isPositive();
    }

    @Test
    void sessionWithOnlyChecksNeedsNoTarget() throws IOException {
        String check = "sources: {f: {connection: db, table: facts}}\nchecks: {some_rows: SELECT count(*) > 0 FROM f}";
        shop.load(check).fails("some_rows");
        database.execute("INSERT INTO facts VALUES (1)");
        assertThat(parts(shop.load(check).succeeds()).get("source f").getRows()).isOne();
    }

    private static Map<String, Timing> parts(Workshop.Load load) {
        return load.done.get(0).getTimingsList().stream()
                .collect(Collectors.toMap(each -> each.getKind() + " " + each.getName(), each -> each));
    }
}
