package dev.pawl.benchmark;

import dev.pawl.harness.TestCluster;
import dev.pawl.ids.Epoch;
import dev.pawl.storage.History;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import dev.pawl.v1.Task;
import java.io.IOException;
import java.util.function.IntSupplier;
import java.util.stream.LongStream;

/** Lists and finds runs, through a real node, among 100,000 in the history. The target is 200 ms. */
public final class HistoryBenchmark {
    private static final int RUNS = 100_000;
    private static final int BATCH = 20;
    private static final int ROUNDS = 9;

    private HistoryBenchmark() {}

    public static void main(String[] arguments) throws IOException {
        try (TestCluster cluster = new TestCluster()) {
            History history = cluster.start(1).storage().history();
            for (long first = 1; first <= RUNS; first += BATCH) {
                history.append(
                        new Epoch(0),
                        LongStream.range(first, first + BATCH)
                                .mapToObj(HistoryBenchmark::run)
                                .toList());
            }
            ListRunsRequest failed =
                    ListRunsRequest.newBuilder().addStatuses(Status.FAILED).build();
            time(
                    "the newest 100",
                    100,
                    () -> cluster.client()
                            .listRuns(ListRunsRequest.getDefaultInstance())
                            .getRunsCount());
            time(
                    "a filter that has to read everything",
                    10,
                    () -> cluster.client().listRuns(failed).getRunsCount());
            time(
                    "one old run, with its tasks",
                    10,
                    () -> cluster.client().getRun(1234).getTasksCount());
        }
    }

    private static Run run(long id) {
        Run.Builder run = Run.newBuilder()
                .setId(id)
                .setWorkflow("finance/wf_nightly_load_" + id % 50)
                .setStatus(id % 10_000 == 1 ? Status.FAILED : Status.SUCCEEDED);
        for (int task = 0; task < 10; task++) {
            run.addTasks(Task.newBuilder()
                    .setPath("s_table_" + task)
                    .setType("session")
                    .setStatus(Status.SUCCEEDED));
        }
        return run.build();
    }

    private static void time(String what, int expected, IntSupplier call) {
        Rounds.print(what, ROUNDS, () -> {
            int found = call.getAsInt();
            if (found != expected) {
                throw new IllegalStateException(what + " gave " + found + ", not " + expected);
            }
        });
    }
}
