package dev.pawl.master;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.v1.StartRunRequest;
import dev.pawl.wire.Frame;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Where one master tops out: the real loop, with 100 simulated workers of 16 slots whose tasks cost nothing, on one
 * core that also does the simulating. Each frame is encoded, and no time is charged for syncs or the network.
 */
final class Ceiling {
    private static final int RUNS = 10_000;
    private static final int TASKS = 10;

    private Ceiling() {}

    public static void main(String[] arguments) {
        String workflow = "concurrent: true\ntasks:\n"
                + IntStream.range(0, TASKS)
                        .mapToObj(i ->
                                "  t" + i + ": {" + (i == 0 ? "" : "after: [t" + (i - 1) + "], ") + "command: x}\n")
                        .collect(Collectors.joining());
        for (int round = 1; round <= 3; round++) {
            Simulator cluster = new Simulator(round, 100, 16);
            Operator operator = new Operator(cluster, SimulatedMaster.Death.NONE);
            operator.deploy(workflow);
            AtomicLong bytes = new AtomicLong();
            cluster.fate = records -> {
                bytes.addAndGet(
                        Frame.newBuilder().addAllEntries(records).build().toByteArray().length);
                return SimulatedMaster.Death.NONE;
            };
            long began = System.nanoTime();
            for (int run = 0; run < RUNS; run++) {
                cluster.send(
                        Operator.ADMINISTRATOR,
                        "StartRun",
                        StartRunRequest.newBuilder()
                                .setWorkflow(Operator.WORKFLOW)
                                .setRequestId(operator.newId())
                                .build());
            }
            cluster.until("every run is in the history", () -> cluster.world.history.size() == RUNS);
            double seconds = (System.nanoTime() - began) / 1e9;
            assertThat(cluster.work.begun).hasSize(RUNS * TASKS);
            System.out.printf(
                    "round %d: %,.0f tasks a second, %d journal bytes each%n",
                    round, RUNS * TASKS / seconds, bytes.get() / (RUNS * TASKS));
        }
    }
}
