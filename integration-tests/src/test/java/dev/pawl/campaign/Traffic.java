package dev.pawl.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.client.PawlClient;
import dev.pawl.harness.Artemis;
import dev.pawl.harness.TestCluster;
import dev.pawl.harness.TestDatabase;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.DeployResponse;
import dev.pawl.v1.EndRunRequest;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The steady mix that the faults fall on: command workflows, batch loads, a real-time feed and {@link PartnerTraffic}.
 * It notes what it is told.
 */
final class Traffic {
    static final int ROWS = 4000;

    /** What a client was told of one request: the run that it started, and how that ended. */
    record Told(String workflow, String requestId, long runId, Status status) {}

    /** The lock is held for as long as any process of the attempt lives. */
    private static final String STEP = """
            exec 9>"locks/$PAWL_RUN_ID-$PAWL_TASK"
            flock -n 9 || echo "$PAWL_RUN_ID $PAWL_TASK" >> overlaps
            echo "$PAWL_RUN_ID $PAWL_TASK $PAWL_ATTEMPT $PAWL_NODE" >> trace
            sleep "$1"
            """;

    private static final String COMMON = "concurrent: by-instance\nrecovery: {max-attempts: 1000}\n";

    private static final Map<String, String> WORKFLOWS = Map.of(
            "steps", """
            tasks:
              a: {command: sh step 0.2}
              b: {after: [a], command: sh step 1}
              c: {after: [a], command: sh step 0.5}
              d: {after: [b, c], command: sh step 0}
            """,
            "slow", "tasks: {a: {command: sh step 25}}",
            "doomed", "tasks: {a: {command: sh step 0.5}, b: {after: [a], command: sh step 0; exit 3}}",
            "load", """
            tasks:
              load:
                retries: 100
                retry-delay: 1s
                session:
                  commit-interval: 100
                  sources: {input: {file: in.csv, columns: {id: bigint}}}
                  targets:
                    - connection: dwh
                      table: facts
                      sql: SELECT $PMWorkflowRunId AS run, id FROM input ORDER BY random()
            """,
            "feed", """
            tasks:
              feed:
                retries: 100
                retry-delay: 1s
                session:
                  sources: {message: {connection: broker, queue: numbers}}
                  targets: [{connection: dwh, table: numbers, sql: "SELECT CAST(body AS bigint) AS n FROM message"}]
            """);

    private final Site site;
    private final Artemis broker;
    private final Path work;
    private final PartnerTraffic partner;
    private final ExecutorService clients = Executors.newCachedThreadPool();
    private final List<Future<?>> streams = new ArrayList<>();
    private final Queue<Told> told = new ConcurrentLinkedQueue<>();
    private final AtomicInteger messages = new AtomicInteger();
    private volatile boolean flowing = true;
    private final Map<String, Long> feeds = new TreeMap<>();

    Traffic(Site site, TestDatabase database, Artemis broker, Path work) throws IOException {
        this.site = site;
        this.broker = broker;
        this.work = work;
        this.partner = new PartnerTraffic(database);
        Files.createDirectories(work.resolve("locks"));
        Files.writeString(work.resolve("step"), STEP);
        Files.writeString(work.resolve("overlaps"), "");
        Files.write(
                work.resolve("in.csv"),
                Stream.concat(Stream.of("id"), IntStream.range(0, ROWS).mapToObj(Integer::toString))
                        .toList());
        // A load then lasts longer than it takes to replace its node, and costs little.
        database.execute(
                "CREATE TABLE facts (run bigint, id bigint)",
                "CREATE TABLE numbers (n bigint)",
                "CREATE FUNCTION linger() RETURNS trigger AS 'BEGIN PERFORM pg_sleep(0.4); RETURN NULL; END'"
                        + " LANGUAGE plpgsql",
                "CREATE TRIGGER linger AFTER INSERT ON facts EXECUTE FUNCTION linger()");
        DeployRequest.Builder folder = DeployRequest.newBuilder()
                .setFolder("mix")
                .setWorkDir(work.toString())
                .putFiles(
                        "connections.yaml",
                        "connections:\n  dwh: " + database.yaml().replace("127.0.0.1", Site.HERE) + "\n  broker: "
                                + broker.yaml() + "\n" + partner.connections());
        Stream.of(WORKFLOWS, PartnerTraffic.WORKFLOWS)
                .forEach(some -> some.forEach(
                        (name, tasks) -> folder.putFiles(name + ".yaml", "workflow: " + name + "\n" + COMMON + tasks)));
        DeployResponse deployed = site.client().deploy(folder.build());
        assertThat(deployed.getDeployed()).as("%s", deployed).isTrue();
    }

    static StartRunRequest request(String workflow, String requestId) {
        return StartRunRequest.newBuilder()
                .setWorkflow("mix/" + workflow)
                .setInstance(requestId.split("/")[0])
                .setRequestId(requestId)
                .build();
    }

    void start() {
        long seed = site.client().startRun(request("seed", "seed/1")).getId();
        told.add(new Told("seed", "seed/1", seed, site.client().await(seed).getStatus()));
        Stream.concat(Stream.of("feed"), PartnerTraffic.FEEDS.stream())
                .forEach(feed -> feeds.put(
                        feed, site.client().startRun(request(feed, feed + "/1")).getId()));
        List<String> mix =
                List.of("steps", "steps", "steps", "slow", "slow", "slow", "doomed", "load", "load", "partner");
        for (int client = 0; client < mix.size(); client++) {
            int number = client;
            streams.add(clients.submit(() -> runOneAfterAnother(mix.get(number), number)));
        }
        streams.add(clients.submit(() -> {
            while (flowing) {
                broker.send("numbers", 25, each -> Integer.toString(messages.incrementAndGet()));
                Thread.sleep(500);
            }
            return null;
        }));
    }

    /** Starts nothing more, and waits for what has been started. */
    void finish() throws Exception {
        flowing = false;
        for (Future<?> stream : streams) {
            stream.get(3, TimeUnit.MINUTES);
        }
        TestCluster.await("the queue to empty").until(() -> broker.depth("numbers") == 0);
        TestCluster.await("the other feeds")
                .until(() -> partner.haveFeedsCaughtUp(runsOf("partner").size()));
        feeds.forEach((feed, id) -> {
            site.client().stopRun(EndRunRequest.newBuilder().setRunId(id).build());
            told.add(new Told(feed, feed + "/1", id, site.client().await(id).getStatus()));
        });
    }

    List<Long> runsOf(String workflow) {
        return told.stream()
                .filter(each -> each.workflow().equals(workflow))
                .map(Told::runId)
                .toList();
    }

    PartnerTraffic partner() {
        return partner;
    }

    List<Told> told() {
        return List.copyOf(told);
    }

    int messages() {
        return messages.get();
    }

    List<String> lines(String file) throws IOException {
        return Files.readAllLines(work.resolve(file));
    }

    private void runOneAfterAnother(String workflow, int number) {
        try (PawlClient client = site.newClient(number)) {
            for (int job = 0; flowing; job++) {
                String requestId = "client" + number + "/" + job;
                long id = client.startRun(request(workflow, requestId)).getId();
                told.add(new Told(workflow, requestId, id, client.await(id).getStatus()));
            }
        }
    }
}
