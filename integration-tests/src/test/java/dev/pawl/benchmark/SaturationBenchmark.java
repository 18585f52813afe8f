package dev.pawl.benchmark;

import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestCluster;
import dev.pawl.harness.TestDatabase;
import dev.pawl.v1.Attempt;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartRunRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Keeps every core busy with loads for ten minutes (or the argument's seconds), and counts false failovers. */
public final class SaturationBenchmark {
    private SaturationBenchmark() {}

    public static void main(String[] arguments) throws Exception {
        Duration duration = Duration.ofSeconds(arguments.length > 0 ? Long.parseLong(arguments[0]) : 600);
        int streams = 2 * Runtime.getRuntime().availableProcessors();
        ExecutorService clients = Executors.newFixedThreadPool(streams);
        try (TestCluster cluster = new TestCluster().start(3)) {
            TestDatabase database = Postgres.shared().newDatabase();
            Path work = cluster.deploy(
                    "etl", Map.of("connections.yaml", "connections: {dwh: " + database.yaml() + "}", "wf.yaml", """
                    workflow: wf
                    concurrent: by-instance
                    tasks:
                      load:
                        session:
                          sources: {input: {file: in.csv, columns: {id: bigint}}}
                          targets:
                            - connection: dwh
                              table: facts_$PMWorkflowRunInstanceName
                              truncate: true
                              sql: SELECT id, sha256(name) AS name FROM input ORDER BY 2
                    """));
            Files.write(
                    work.resolve("in.csv"),
                    Stream.concat(
                                    Stream.of("id,name"),
                                    LongStream.range(0, 1_000_000).mapToObj(id -> id + ",name " + id))
                            .toList());
            long epoch = cluster.client().getCluster().getEpoch();
            long end = System.nanoTime() + duration.toNanos();
            AtomicInteger loads = new AtomicInteger();
            List<Callable<Object>> loaders = IntStream.range(0, streams)
                    .mapToObj(stream -> Executors.callable(() -> {
                        database.execute("CREATE TABLE facts_" + stream + " (id bigint, name text)");
                        while (System.nanoTime() < end) {
                            Run run = cluster.client()
                                    .await(cluster.client()
                                            .startRun(StartRunRequest.newBuilder()
                                                    .setWorkflow("etl/wf")
                                                    .setInstance("" + stream)
                                                    .build())
                                            .getId());
                            assertThat(run.getTasks(0).getAttemptsList())
                                    .extracting(Attempt::getStatus)
                                    .containsExactly(SUCCEEDED);
                            loads.incrementAndGet();
                        }
                    }))
                    .toList();
            for (Future<Object> loader : clients.invokeAll(loaders)) {
                loader.get();
            }
            long failovers = cluster.client().getCluster().getEpoch() - epoch;
            System.out.printf(
                    "%d loads of a million rows, %d at a time, in %d s: %d failovers, no attempt lost; load"
                            + " average %s%n",
                    loads.get(),
                    streams,
                    duration.toSeconds(),
                    failovers,
                    Files.readString(Path.of("/proc/loadavg")).split(" ")[0]);
            assertThat(failovers).isZero();
        } finally {
            clients.shutdownNow();
        }
    }
}
