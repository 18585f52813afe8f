package dev.pawl.benchmark;

import com.google.protobuf.Timestamp;
import com.google.protobuf.util.Timestamps;
import com.microsoft.playwright.Page;
import dev.pawl.harness.TestCluster;
import dev.pawl.ids.Epoch;
import dev.pawl.monitor.Chromium;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Each page of the monitor, from a reload until its content is there, in a large estate. The target is one second. */
public final class MonitorBenchmark {
    private static final int FOLDERS = 20;
    private static final int WORKFLOWS = 2000;
    private static final int RUNS = 100_000;
    private static final int TASKS = 20;
    private static final String TASK = """
              s_%1$d:
                after: [%3$s]
                session:
                  sources: {input: {file: in_%2$d_%1$d.csv}}
                  steps: {paid: FROM input WHERE id > 0}
                  targets: [{file: out_%2$d_%1$d.csv, sql: FROM paid}]
            """;

    private MonitorBenchmark() {}

    public static void main(String[] arguments) throws IOException {
        try (TestCluster cluster = new TestCluster();
                Chromium chromium = new Chromium()) {
            cluster.start(1);
            for (int folder = 0; folder < FOLDERS; folder++) {
                cluster.deploy(
                        "folder" + folder,
                        IntStream.iterate(folder, number -> number < WORKFLOWS, number -> number + FOLDERS)
                                .boxed()
                                .collect(Collectors.toMap("wf_%d.yaml"::formatted, MonitorBenchmark::workflow)));
            }
            for (long first = 1; first <= RUNS; first += 20) {
                cluster.storage()
                        .history()
                        .append(
                                new Epoch(0),
                                LongStream.range(first, first + 20)
                                        .mapToObj(MonitorBenchmark::run)
                                        .toList());
            }
            String address = cluster.process("node1").httpAddress();
            Page page = chromium.logIn(address, cluster.profile().login());
            List.of(
                            Map.entry("workflows", ".durations a"),
                            Map.entry("workflows?search=wf_1999", ".durations a"),
                            Map.entry("runs", ".runs a"),
                            Map.entry("runs?status=FAILED&folder=folder1", ".runs a"),
                            Map.entry("runs/50000?task=s_3", ".mapping .box"),
                            Map.entry("workflow?name=folder0/wf_0", ".days tr:last-child .cell"),
                            Map.entry("versions?folder=folder7", ".versions td"),
                            Map.entry("lineage?name=out_5_5.csv", "[aria-label='Written by'] a"),
                            Map.entry("cluster", "[aria-label=Queue]:has-text('No task')"))
                    .forEach(each -> {
                        Rounds.print(each.getKey(), 5, () -> {
                            page.navigate("about:blank");
                            page.navigate("http://" + address + "/#/" + each.getKey());
                            page.locator(each.getValue()).first().waitFor();
                        });
                    });
        }
    }

    private static String workflow(int number) {
        return IntStream.range(0, TASKS)
                .mapToObj(task -> TASK.formatted(task, number, task == 0 ? "" : "s_" + (task - 1) / 2))
                .collect(Collectors.joining(
                        "", "workflow: wf_" + number + "\ndescription: Loads one subject.\ntasks:\n", ""));
    }

    /** Each workflow has one a day. */
    private static Run run(long id) {
        Instant start = Instant.now().minus(Duration.ofDays((RUNS - id) / WORKFLOWS));
        Timestamp from = Timestamps.fromMillis(start.toEpochMilli());
        Timestamp to = Timestamps.fromMillis(start.toEpochMilli() + 1000 + id % 7000);
        Run.Builder run = Run.newBuilder()
                .setId(id)
                .setWorkflow("folder" + id % FOLDERS + "/wf_" + id % WORKFLOWS)
                .setFolderVersion(1)
                .setRunDate(LocalDate.ofInstant(start, ZoneOffset.UTC).toString())
                .setStartTime(from)
                .setEndTime(to)
                .setStatus(id % 10_000 == 1 ? Status.FAILED : Status.SUCCEEDED);
        IntStream.range(0, TASKS)
                .forEach(task -> run.addTasksBuilder()
                        .setPath("s_" + task)
                        .setType("session")
                        .setStatus(Status.SUCCEEDED)
                        .setStartTime(from)
                        .setEndTime(to));
        return run.build();
    }
}
