package dev.pawl.benchmark;

import dev.pawl.harness.Artemis;
import dev.pawl.harness.DatabaseServer;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.session.realtime.FeedRunners;
import dev.pawl.session.realtime.FeedRunners.Attempt;
import dev.pawl.session.realtime.FeedRunners.Workflow;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSProducer;
import jakarta.jms.Message;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * Real-time sessions on default settings, beside programs that only read, and ones that write by batched JDBC with no
 * protection against doubles. Each works off a backlog, in a warm JVM; the time includes connecting. Takes any of
 * {@code changes}, {@code queue} and {@code latency}.
 */
public final class RealTimeBenchmark {
    private static final int CHANGES = 400_000;
    private static final int MESSAGES = 100_000;
    private static final int PLAIN_BATCH = 5000;
    private static final int PACED_EVENTS = 12_000;
    private static final int UNCOUNTED_EVENTS = 2000;
    private static final String ORDERS =
            "CREATE TABLE orders (id bigint PRIMARY KEY, customer integer, amount float8, status text, note text)";

    private final FeedRunners runners;
    private final Artemis broker;
    private final Map<String, List<Double>> rates = new LinkedHashMap<>();

    private interface Sender {
        void send(int number) throws Exception;
    }

    private RealTimeBenchmark(FeedRunners runners, Artemis broker) {
        this.runners = runners;
        this.broker = broker;
    }

    public static void main(String[] arguments) throws Exception {
        List<String> parts = arguments.length == 0 ? List.of("changes", "queue", "latency") : List.of(arguments);
        try (FeedRunners runners = new FeedRunners("", List.of());
                Artemis broker = new Artemis()) {
            RealTimeBenchmark benchmark = new RealTimeBenchmark(runners, broker);
            if (parts.contains("changes")) {
                benchmark.compare(3, benchmark::changes);
            }
            if (parts.contains("queue")) {
                // A round takes under a second, so one says little.
                benchmark.compare(9, benchmark::queue);
            }
            if (parts.contains("latency")) {
                benchmark.latency();
            }
        }
        System.exit(0);
    }

    /** The first round only warms up. The first contestant is the yardstick. */
    private void compare(int rounds, Sender round) throws Exception {
        for (int number = 0; number <= rounds; number++) {
            round.send(number);
            if (number == 0) {
                rates.clear();
            }
        }
        double yardstick = median(rates.values().iterator().next());
        rates.forEach((name, each) ->
                System.out.printf("%-52s %,9.0f a second  %.2fx%n", name, median(each), median(each) / yardstick));
        rates.forEach((name, each) -> {
            if (name.contains("Pawl")) {
                Goal.ahead(name, median(each) / yardstick, 0.8, "reading alone");
            }
        });
    }

    private void changes(int round) throws Exception {
        TestDatabase source = Postgres.shared().newDatabase();
        TestDatabase target = Postgres.shared().newDatabase();
        TestDatabase plain = Postgres.shared().newDatabase();
        List.of(source, target, plain).forEach(database -> database.execute(ORDERS));
        Workflow feed = capture(source, target);
        feed.start().underWay().stop().succeeded();
        source.execute("CREATE PUBLICATION peers FOR TABLE orders");
        for (String slot : List.of("bare" + round, "plain" + round)) {
            source.execute("SELECT pg_create_logical_replication_slot('" + slot + "', 'pgoutput')");
        }
        // Transactions of 75 inserts and 25 updates.
        source.execute("""
                DO $$ BEGIN FOR t IN 0..%d LOOP
                  INSERT INTO orders SELECT n, n %% 1000, n * 0.25, 'NEW', md5(n::text)
                    FROM generate_series(t * 75 + 1, t * 75 + 75) n;
                  UPDATE orders SET status = 'PAID' WHERE id BETWEEN t * 25 + 1 AND t * 25 + 25;
                  COMMIT;
                END LOOP; END $$""".formatted(CHANGES / 100 - 1));
        long last = CHANGES * 3L / 4;

        time("changes: Debezium reading into nothing", CHANGES, () -> debezium(source, "bare" + round, null));
        try (Connection connection = plain.connect()) {
            time("changes: Debezium and batched JDBC", CHANGES, () -> debezium(source, "plain" + round, connection));
        }
        try (Connection connection = target.connect()) {
            time("changes: Pawl", CHANGES, () -> {
                Attempt attempt = feed.newRun().start();
                attempt.awaiting().until(() -> highest(connection, "orders") == last);
                return () -> attempt.stop().succeeded();
            });
        }
        String digest = "SELECT count(*), sum(hashtext(orders::text)) FROM orders";
        check(source.value(digest).equals(target.value(digest))
                && source.value(digest).equals(plain.value(digest)));
    }

    private AutoCloseable debezium(TestDatabase source, String slot, Connection into) throws SQLException {
        Properties properties = new Properties();
        properties.putAll(Map.of(
                "name", slot,
                "connector.class", "io.debezium.connector.postgresql.PostgresConnector",
                "offset.storage", "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
                "topic.prefix", slot,
                "plugin.name", "pgoutput",
                "slot.name", slot,
                "publication.name", "peers",
                "snapshot.mode", "no_data",
                "poll.interval.ms", "10"));
        properties.putAll(Map.of(
                "database.hostname",
                "127.0.0.1",
                "database.port",
                Integer.toString(Postgres.shared().port()),
                "database.dbname",
                source.name(),
                "database.user",
                DatabaseServer.USER,
                "database.password",
                DatabaseServer.PASSWORD));
        CompletableFuture<Void> done = new CompletableFuture<>();
        int[] count = {0};
        DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine = DebeziumEngine.create(Connect.class)
                .using(properties)
                .using((success, message, error) ->
                        done.completeExceptionally(new IllegalStateException(message, error)))
                .notifying((events, committer) -> {
                    List<Struct> rows = events.stream()
                            .filter(event -> event.value().topic().endsWith(".orders"))
                            .map(event -> ((Struct) event.value().value()).getStruct("after"))
                            .toList();
                    if (into != null) {
                        upsert(into, rows);
                    }
                    count[0] += rows.size();
                    if (count[0] >= CHANGES) {
                        done.complete(null);
                    }
                })
                .build();
        new Thread(engine).start();
        done.join();
        return engine;
    }

    private static void upsert(Connection into, List<Struct> rows) {
        try (PreparedStatement upsert =
                into.prepareStatement("INSERT INTO orders VALUES (?, ?, ?, ?, ?) ON CONFLICT (id)"
                        + " DO UPDATE SET (customer, amount, status, note)"
                        + " = (excluded.customer, excluded.amount, excluded.status, excluded.note)")) {
            into.setAutoCommit(false);
            for (Struct row : rows) {
                for (var field : row.schema().fields()) {
                    upsert.setObject(field.index() + 1, row.get(field));
                }
                upsert.addBatch();
            }
            upsert.executeBatch();
            into.commit();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private void queue(int round) throws Exception {
        TestDatabase target = Postgres.shared().newDatabase();
        target.execute(
                "CREATE TABLE copied (id text, body text, properties text)",
                "CREATE TABLE plain (id text, body text)",
                "CREATE TABLE parsed (id bigint, customer integer, note text)");
        fill();
        time("queue: reading and acknowledging", MESSAGES, () -> consume(null));
        fill();
        try (Connection connection = target.connect()) {
            time("queue: batched JDBC", MESSAGES, () -> consume(connection));
        }
        Map<String, String> sessions = new LinkedHashMap<>();
        sessions.put("queue: Pawl, copying", "table: copied");
        sessions.put(
                "queue: Pawl, parsing JSON",
                "table: parsed, sql: \"SELECT body ->> 'id' AS id,"
                        + " body ->> 'customer' AS customer, body ->> 'note' AS note FROM m\"");
        for (Map.Entry<String, String> session : sessions.entrySet()) {
            fill();
            Workflow feed = reader(target, session.getValue() + "}]\nuntil: {messages: " + MESSAGES + "}");
            time(session.getKey(), MESSAGES, () -> {
                feed.start().succeeded();
                return () -> {};
            });
        }
        check(List.of("copied", "plain", "parsed").stream().allMatch(table -> target.count(table) == MESSAGES));
    }

    private void fill() {
        broker.send(
                "orders",
                MESSAGES,
                number -> "{\"id\": %d, \"customer\": %d, \"note\": \"%s\"}"
                        .formatted(number, number % 1000, "note ".repeat(12)));
    }

    private AutoCloseable consume(Connection into) throws Exception {
        PreparedStatement insert = into == null ? null : into.prepareStatement("INSERT INTO plain VALUES (?, ?)");
        ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory(broker.url());
        JMSContext context = factory.createContext(JMSContext.SESSION_TRANSACTED);
        JMSConsumer consumer = context.createConsumer(context.createQueue("orders"));
        for (int number = 1; number <= MESSAGES; number++) {
            Message message = consumer.receive();
            String body = message.getBody(String.class);
            if (insert != null) {
                insert.setString(1, message.getJMSMessageID());
                insert.setString(2, body);
                insert.addBatch();
            }
            if (number % PLAIN_BATCH == 0) {
                if (insert != null) {
                    into.setAutoCommit(false);
                    insert.executeBatch();
                    into.commit();
                }
                context.commit();
            }
        }
        return () -> {
            context.close();
            factory.close();
        };
    }

    private void latency() throws Exception {
        TestDatabase source = Postgres.shared().newDatabase();
        TestDatabase target = Postgres.shared().newDatabase();
        source.execute(ORDERS);
        target.execute(ORDERS, "CREATE TABLE parsed (id bigint PRIMARY KEY)");
        Attempt capture = capture(source, target).start().underWay();
        try (Connection connection = source.connect();
                Statement statement = connection.createStatement()) {
            pace(
                    "changes",
                    target,
                    "orders",
                    number -> statement.execute("INSERT INTO orders VALUES (" + number + ", 1, 2, 'NEW', 'x')"));
        }
        capture.stop().succeeded();
        Attempt reader = reader(target, "table: parsed, sql: \"SELECT body ->> 'id' AS id FROM m\"}]")
                .start()
                .underWay();
        try (ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory(broker.url());
                JMSContext context = factory.createContext(JMSContext.SESSION_TRANSACTED)) {
            var orders = context.createQueue("orders");
            JMSProducer producer = context.createProducer();
            pace("queue", target, "parsed", number -> {
                producer.send(orders, "{\"id\": " + number + "}");
                // One sender cannot wait for the broker's disk a thousand times a second.
                if (number % 20 == 0) {
                    context.commit();
                }
            });
        }
        reader.stop().succeeded();
    }

    /** An event's time counts from when it was due, so a sender that falls behind cannot flatter the result. */
    private static void pace(String name, TestDatabase target, String table, Sender sender) throws Exception {
        AtomicLongArray seen = new AtomicLongArray(PACED_EVENTS + 1);
        CompletableFuture<Void> watcher = CompletableFuture.runAsync(() -> {
            try (Connection connection = target.connect()) {
                for (int next = 1; next <= PACED_EVENTS; LockSupport.parkNanos(5_000_000)) {
                    for (long highest = highest(connection, table); next <= highest; next++) {
                        seen.set(next, System.nanoTime());
                    }
                }
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        });
        long start = System.nanoTime();
        for (int number = 1; number <= PACED_EVENTS; number++) {
            LockSupport.parkNanos(start + number * 1_000_000L - System.nanoTime());
            sender.send(number);
        }
        long senderLate = (System.nanoTime() - start) / 1_000_000 - PACED_EVENTS;
        watcher.join();
        long[] millis = new long[PACED_EVENTS - UNCOUNTED_EVENTS];
        Arrays.setAll(
                millis, at -> (seen.get(at + UNCOUNTED_EVENTS + 1) - start) / 1_000_000 - (at + UNCOUNTED_EVENTS + 1));
        Arrays.sort(millis);
        System.out.printf(
                "%s at 1,000 a second: half in the target within %d ms, 99%% within %d ms"
                        + " (the sender ended %d ms late)%n",
                name, millis[millis.length / 2], millis[millis.length * 99 / 100], senderLate);
        check(target.count(table) == PACED_EVENTS);
    }

    private Workflow capture(TestDatabase source, TestDatabase target) throws Exception {
        return runners.workflow(Map.of("app", source.yaml(), "dwh", target.yaml()), """
                sources: {orders: {connection: app, changes: public.orders}}
                targets: [{connection: dwh, table: orders, mode: data-driven}]""");
    }

    private Workflow reader(TestDatabase target, String rest) throws Exception {
        return runners.workflow(
                Map.of("broker", "{jms: \"" + broker.url() + "\"}", "dwh", target.yaml()),
                "sources: {m: {connection: broker, queue: orders}}\ntargets: [{connection: dwh, " + rest);
    }

    private static long highest(Connection connection, String table) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery("SELECT max(id) FROM " + table)) {
            result.next();
            return result.getLong(1);
        }
    }

    /** The work gives what has to be closed, which is not timed. */
    private void time(String name, int events, Callable<AutoCloseable> work) throws Exception {
        long start = System.nanoTime();
        try (AutoCloseable unused = work.call()) {
            rates.computeIfAbsent(name, key -> new ArrayList<>()).add(events * 1e9 / (System.nanoTime() - start));
        }
    }

    private static double median(List<Double> values) {
        return values.stream().sorted().toList().get(values.size() / 2);
    }

    private static void check(boolean right) {
        if (!right) {
            throw new IllegalStateException("a target does not hold what was sent");
        }
    }
}
