package dev.pawl.session.realtime;

import static dev.pawl.faults.CrashPoints.Action.HALT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Artemis;
import dev.pawl.harness.TestDatabase;
import dev.pawl.session.realtime.FeedRunners.Attempt;
import dev.pawl.session.realtime.FeedRunners.Workflow;
import dev.pawl.storage.Backup;
import dev.pawl.v1.Status;
import dev.pawl.wire.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What else can happen to the files, tables and queues that a queue session feeds. */
class QueueTargetsTest {
    /** A provider that only the drivers directory has. It is Artemis, with IBM MQ's limit on a transaction. */
    private static final String PROVIDER = """
            import jakarta.jms.*;
            import java.lang.reflect.*;
            import java.util.Hashtable;
            import javax.naming.Context;

            public class Limited implements javax.naming.spi.InitialContextFactory {
                public Context getInitialContext(Hashtable<?, ?> settings) {
                    Object factory = wrap(ConnectionFactory.class,
                            new org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory(
                                    (String) settings.get("url")),
                            new int[] {0, Integer.parseInt((String) settings.get("limit"))});
                    return (Context) Proxy.newProxyInstance(Limited.class.getClassLoader(),
                            new Class<?>[] {Context.class}, (proxy, method, arguments) -> factory);
                }

                static Object wrap(Class<?> type, Object real, int[] count) {
                    return Proxy.newProxyInstance(
                            type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                        Object result = method.invoke(real, arguments);
                        String name = method.getName();
                        count[0] = name.equals("commit") || name.equals("rollback") ? 0 : count[0];
                        if ((name.equals("send") || result != null && name.equals("receive"))
                                && ++count[0] > count[1]) {
                            throw new ResourceAllocationException("JMSWMQ2007: Failed to send a message", "JMSWMQ2007",
                                    new Exception("JMSCMQ0001: IBM MQ call failed with compcode '2' ('MQCC_FAILED')"
                                            + " reason '2024' ('MQRC_SYNCPOINT_LIMIT_REACHED')."));
                        }
                        return name.matches("create(Connection|Session|Producer|Consumer)")
                                ? wrap(method.getReturnType(), result, count) : result;
                    });
                }
            }
            """;

    @TempDir
    static Path drivers;

    private static Artemis broker;
    private static FeedRunners runners;
    private static int queues;

    private final String in = "in" + ++queues;
    private final String out = "out" + queues;
    private final Path file = runners.home.resolve(out + ".csv");
    private final TestDatabase database = TestDatabase.sqlite(runners.home.resolve(out + ".db"));

    @BeforeAll
    static void start() throws Exception {
        Path source = Files.writeString(drivers.resolve("Limited.java"), PROVIDER);
        tool("javac", "-proc:none", "-cp", System.getProperty("java.class.path"), source.toString());
        tool("jar", "cf", drivers + "/limited.jar", "-C", drivers.toString(), "Limited.class");
        broker = new Artemis();
        runners = new FeedRunners("", List.of("-XX:TieredStopAtLevel=1", "-Dpawl.runner.drivers=" + drivers));
    }

    @AfterEach
    void clear() throws IOException {
        runners.clear();
    }

    @AfterAll
    static void stop() throws Exception {
        runners.close();
        broker.close();
    }

    @Test
    void restoredBackupLeavesAFileThatHasGoneOnAsItIs() throws Exception {
        Workflow feed = toFile();
        broker.send(in, 3, Integer::toString);
        runners.arm("in-append", 1, HALT);
        feed.start().ended(Status.TERMINATED);
        Backup backup = runners.backUp();
        broker.send(in, 2, number -> Integer.toString(3 + number));
        feed.start().succeeded();

        runners.restore(backup);
        broker.send(in, 1, number -> "6");

        assertThat(feed.start().failure()).contains("is from a backup", "--force");
        assertThat(file).hasContent("body\n1\n2\n3\n4\n5\n");
        feed.force().succeeded();
        assertThat(file).hasContent("body\n1\n2\n3\n4\n5\n6\n");

        runners.restore(runners.backUp());
        feed.newRun().start().succeeded();
    }

    @Test
    void fileThatHasGoneBackIsRefusedAndOneThatWasTakenAwayIsBegunAnew() throws Exception {
        Workflow feed = toFile();
        broker.send(in, 3, Integer::toString);
        feed.start().succeeded();

        Files.writeString(file, "body\n1\n");
        assertThat(feed.newRun().start().failure()).contains("has gone back", "from byte 7 to byte 11");

        Files.writeString(file, "body\nx\n");
        broker.send(in, 1, number -> "4");
        feed.start().succeeded();
        assertThat(file).hasContent("body\nx\n4\n");
    }

    @Test
    void lookupsKeepTheirOwnTextStylesAndEachSourceCountsItsRows() throws Exception {
        database.execute("CREATE TABLE t (price decimal(10,2), fee decimal(10,2), sent decimal(10,2))");
        Files.writeString(runners.home.resolve("prices.csv"), "k;price\n1.25;1.234\n2;5\n");
        Files.writeString(runners.home.resolve("fees.csv"), "fee\n\"1,234\"\n");
        broker.send(in, 1, number -> "1.25");
        broker.with(context -> context.createProducer().send(context.createQueue(in), new byte[] {(byte) 0xff}));
        String rows = "sql: 'SELECT price, fee, body AS sent FROM m JOIN prices ON k = body, fees'";

        Progress progress =
                workflow("""
                sources:
                  m: {connection: broker, queue: %s}
                  prices: {file: prices.csv, delimiter: ";", decimal-separator: ",", thousands-separator: "."}
                  fees: {file: fees.csv, thousands-separator: ","}
                targets:
                  - {connection: db, table: t, %s}
                  - {file: %s.csv, append: true, columns: {price: integer}, %2$s}
                reject-limit: 1
                until: {idle: 500ms}""".formatted(in, rows, out)).start().succeeded().getProgress();

        assertThat(database.rows("SELECT price = 1234, fee = 1234, sent = 1.25 FROM t"))
                .containsExactly("1|1|1");
        assertThat(file).content().contains("\n1234,");
        assertThat(progress.getSourcesList())
                .map(source -> source.getName() + " " + source.getRowsRead() + " " + source.getRowsRejected())
                .containsExactly("m 2 1", "prices 2 0", "fees 1 0");
    }

    @Test
    void batchLoadThatEmptiesAFedTableFailsTheFeed() throws Exception {
        database.execute("CREATE TABLE t (body text)");
        Files.writeString(file, "body\nloaded\n");
        Workflow feed = workflow(source() + "targets: [{connection: db, table: t, sql: SELECT body FROM m}]");
        broker.send(in, 3, Integer::toString);
        Attempt attempt = feed.start().underWay();

        workflow("sources: {a: {file: %s}}\ntargets: [{connection: db, table: t, truncate: true}]".formatted(file))
                .start()
                .succeeded();

        assertThat(attempt.stop().failure()).contains("t was emptied by task s of test/", "--force");
        assertThat(feed.start().failure()).contains("was emptied");
        broker.send(in, 1, Integer::toString);
        feed.force().underWay().stop().succeeded();
        assertThat(database.rows("SELECT body FROM t")).containsExactly("loaded", "1");
    }

    @Test
    void fullBatchAndItsStateFitIbmMqsDefaultLimit() throws Exception {
        broker.send(in, 10_050, Integer::toString);

        Attempt attempt = limited(10_000, "SELECT body FROM m", "flush: 1m\nuntil: {messages: 10050}");

        attempt.succeeded();
        assertThat(broker.depth(out)).isEqualTo(10_050);
        assertThat(attempt.log()).doesNotContain("MQRC");
    }

    @Test
    void lowerLimitMakesCommitsSmallerUntilOneMessageIsTooMuch() throws Exception {
        broker.send(in, 100, Integer::toString);
        Attempt attempt = limited(200, "SELECT body FROM m, range(3)", "flush: 1m\nuntil: {messages: 100}");
        attempt.succeeded();
        assertThat(attempt.log()).contains("going on with at most 39 rows");
        assertThat(broker.depth(out)).isEqualTo(300);

        broker.send(in, 1, Integer::toString);
        attempt = limited(200, "SELECT body FROM m, range(300)", "until: {messages: 1}");
        assertThat(attempt.failure()).contains("MQRC_SYNCPOINT_LIMIT_REACHED", "MAXUMSGS");
        assertThat(broker.depth(out)).isEqualTo(300);
    }

    private Attempt limited(int limit, String sql, String more) throws IOException {
        String provider = "{factory: any, jndi: {java.naming.factory.initial: Limited, url: '%s', limit: '%d'}}";
        return runners.workflow(
                        Map.of("broker", provider.formatted(broker.url(), limit)),
                        source() + "targets: [{connection: broker, queue: %s, sql: '%s'}]\n".formatted(out, sql) + more)
                .start();
    }

    private Workflow toFile() throws IOException {
        return workflow(source() + "targets: [{file: " + file + ", append: true, sql: SELECT body FROM m}]\n"
                + "until: {idle: 500ms}");
    }

    private Workflow workflow(String session) throws IOException {
        return runners.workflow(Map.of("broker", broker.yaml(), "db", database.yaml()), session);
    }

    private String source() {
        return "sources: {m: {connection: broker, queue: " + in + "}}\n";
    }

    private static void tool(String name, String... arguments) {
        assertThat(ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, arguments))
                .isZero();
    }
}
