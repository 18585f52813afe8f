package dev.pawl.realtime;

import static dev.pawl.faults.CrashPoints.Action.PAUSE;
import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Artemis;
import dev.pawl.harness.Command;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestCluster;
import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The manual's examples on a cluster of real nodes, driven as a user drives them. */
class RealTimeClusterTest {
    @RegisterExtension
    static final TestCluster CLUSTER = new TestCluster();

    @BeforeAll
    static void start() {
        CLUSTER.withCrashPoints().start(3);
    }

    @Test
    void partitionedQueueIsExactThroughTheDeathOfOneNodeAndTheFreezeOfAnother() throws Exception {
        try (Artemis broker = new Artemis()) {
            String workflow = example("queue-to-table/wf_orders.yaml")
                    .replace(
                            "until: {idle: 3s}",
                            "partitions: {source: messages, count: 2}\n      commit-interval: 500");
            String connections =
                    example("queue-to-table/connections.yaml").replace("tcp://localhost:61616", broker.url());
            Path work = CLUSTER.deploy("shop", Map.of("wf_orders.yaml", workflow, "connections.yaml", connections));
            TestDatabase shop = TestDatabase.sqlite(work.resolve("shop.db"));
            shop.execute(example("queue-to-table/tables.sql"));
            broker.send("orders", 1, number -> "not JSON");
            long run = CLUSTER.startRun("shop/wf_orders");

            CLUSTER.arm("realtime.before-acknowledge", 2, PAUSE);
            send(broker, 0);
            String killed = CLUSTER.awaitPaused("realtime.before-acknowledge");
            CLUSTER.kill(killed);
            await("the first orders").until(() -> broker.depth("orders") == 0);
            CLUSTER.arm("realtime.before-acknowledge", 2, PAUSE);
            send(broker, 5000);
            String frozen = CLUSTER.awaitPaused("realtime.before-acknowledge");
            CLUSTER.freeze(frozen);
            await("the other orders").until(() -> broker.depth("orders") == 0);
            CLUSTER.thaw(frozen);
            CLUSTER.release("realtime.before-acknowledge");
            await("the token in the metrics")
                    .untilAsserted(() -> assertThat(metrics())
                            .containsPattern("pawl_realtime_token\\{.*run=\"" + run + "\",source=\"1\"} [1-9]"));
            CLUSTER.pawl("stop", run).run().succeeded();
            await("the token to go").until(() -> !metrics().contains("pawl_realtime_token{"));

            var task = CLUSTER.pawl("wait", run, "--json")
                    .run()
                    .json()
                    .getAsJsonArray("tasks")
                    .get(0)
                    .getAsJsonObject();
            assertThat(task.get("status").getAsString()).isEqualTo("SUCCEEDED");
            assertThat(shop.value("SELECT count(*), count(DISTINCT order_id) FROM orders"))
                    .isEqualTo("10000|10000");
            assertThat(CLUSTER.pawl("rejects", run).run().succeeded().out()).containsOnlyOnce("queue orders");
            CLUSTER.restartAll();
        }
    }

    @Test
    @Tag("long")
    void captureGoesOnFromRunToRunUntilItIsReset() throws IOException {
        TestDatabase bank = Postgres.shared().newDatabase();
        String connections =
                example("change-capture/connections.yaml").replaceFirst("bank: \\{.*}", "bank: " + bank.yaml());
        Path work = CLUSTER.deploy(
                "bank",
                Map.of(
                        "wf_accounts.yaml",
                        example("change-capture/wf_accounts.yaml"),
                        "connections.yaml",
                        connections));
        TestDatabase copy = TestDatabase.sqlite(work.resolve("copy.db"));
        String[] tables = example("change-capture/tables.sql").strip().split(";");
        List.of(bank, copy).forEach(database -> database.execute(tables));
        bank.execute("INSERT INTO accounts VALUES (1, 'Ada', 100)");

        CLUSTER.pawl("start", "bank/wf_accounts", "--wait").run().succeeded();
        bank.execute("UPDATE accounts SET cents = 70");
        String run = CLUSTER.pawl("start", "bank/wf_accounts", "--wait", "--fresh", "--json")
                .run()
                .succeeded()
                .json()
                .get("id")
                .getAsString();

        assertThat(copy.rows("SELECT * FROM accounts")).containsExactly("1|Ada|70");
        assertThat(copy.rows("SELECT * FROM account_history")).containsExactly("1|100|insert", "1|70|update");
        assertThat(CLUSTER.pawl("logs", run).run().out()).contains("Warm start");
        assertThat(CLUSTER.pawl("status", run).run().out()).containsPattern("accounts=\\w+/\\w+");
        assertThat(CLUSTER.pawl("reset", "bank/wf_accounts", "--token", "accounts=0/1")
                        .run()
                        .exitCode())
                .isNotZero();
        CLUSTER.pawl("reset", "bank/wf_accounts").run().succeeded();
        assertThat(bank.rows("SELECT 1 FROM pg_replication_slots WHERE database = current_database()"))
                .isEmpty();
    }

    private static String metrics() {
        String url = CLUSTER.process(CLUSTER.master()).httpAddress() + "/metrics";
        return Command.of(
                        "curl",
                        "-sH",
                        "Authorization: " + CLUSTER.profile().login().header(),
                        url)
                .run()
                .out();
    }

    private static void send(Artemis broker, int before) {
        broker.send(
                "orders",
                5000,
                number -> "{\"id\": " + (before + number) + ", \"customer\": \"Ada\", \"cents\": 1250}");
    }

    private static String example(String file) throws IOException {
        return Files.readString(Command.CHECKOUT.resolve("docs/examples").resolve(file));
    }
}
