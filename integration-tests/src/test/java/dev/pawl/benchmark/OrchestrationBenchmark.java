package dev.pawl.benchmark;

import dev.pawl.benchmark.Orchestrator.Workload;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * Chains, parallel tasks and short runs, on Pawl and its peers. Arguments choose among them by the start of the name.
 */
public final class OrchestrationBenchmark {
    /** Each contestant gets the same time for its code to be compiled. */
    private static final Duration WARM_UP = Duration.ofSeconds(60);

    private static final int ROUNDS = 5;
    private static final String PAWL = "Pawl, one node";

    private OrchestrationBenchmark() {}

    public static void main(String[] arguments) throws Exception {
        Map<String, Callable<Orchestrator>> contestants = new LinkedHashMap<>();
        contestants.put(PAWL, () -> new PawlOrchestrator(1, 0));
        contestants.put("Pawl, three nodes", () -> new PawlOrchestrator(3, 0));
        contestants.put("Pawl, 2 ms a sync", () -> new PawlOrchestrator(1, 2));
        contestants.put("DBOS", PeerOrchestrator::dbos);
        contestants.put("Restate", PeerOrchestrator::restate);
        contestants.put("spawning alone", PeerOrchestrator::bareSpawns);
        contestants
                .keySet()
                .removeIf(name -> arguments.length > 0 && Stream.of(arguments).noneMatch(name::startsWith));
        if (contestants.keySet().stream().anyMatch(name -> !name.startsWith("Pawl"))) {
            PeerOrchestrator.build();
        }
        System.out.printf("%-20s %9s %9s %9s   how many times faster Pawl is%n", "", "ms a hop", "tasks/s", "runs/s");
        Map<String, double[]> results = new HashMap<>();
        for (Map.Entry<String, Callable<Orchestrator>> contestant : contestants.entrySet()) {
            try (Orchestrator orchestrator = contestant.getValue().call()) {
                double[] seconds = measure(orchestrator);
                results.put(contestant.getKey(), seconds);
                double[] pawl = results.getOrDefault(PAWL, seconds);
                System.out.printf(
                        "%-20s %9.2f %9.0f %9.0f   %.2f %.2f %.2f%n",
                        contestant.getKey(),
                        1000 * seconds[0] / Workload.CHAIN.size,
                        Workload.PARALLEL.size / seconds[1],
                        Workload.RUNS.size / seconds[2],
                        seconds[0] / pawl[0],
                        seconds[1] / pawl[1],
                        seconds[2] / pawl[2]);
            }
        }
        if (results.keySet().containsAll(List.of(PAWL, "DBOS", "Restate"))) {
            goals(results.get(PAWL), results.get("DBOS"), results.get("Restate"));
        }
    }

    private static void goals(double[] pawl, double[] dbos, double[] restate) {
        Goal.ahead("a hop in a chain of commands", restate[0] / pawl[0], 2, "Restate");
        Goal.ahead("parallel commands", Math.min(dbos[1], restate[1]) / pawl[1], 2, "the best peer");
        Goal.ahead("short runs", dbos[2] / pawl[2], 1, "DBOS");
    }

    /** The median seconds of each workload. */
    private static double[] measure(Orchestrator orchestrator) throws Exception {
        for (long end = System.nanoTime() + WARM_UP.toNanos(); System.nanoTime() < end; ) {
            for (Workload workload : Workload.values()) {
                orchestrator.run(workload);
            }
        }
        double[][] seconds = new double[Workload.values().length][ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            for (Workload workload : Workload.values()) {
                seconds[workload.ordinal()][round] = orchestrator.run(workload);
            }
        }
        return Stream.of(seconds)
                .mapToDouble(each -> Arrays.stream(each).sorted().toArray()[ROUNDS / 2])
                .toArray();
    }
}
