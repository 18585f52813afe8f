package dev.pawl.master;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.master.SimulatedMaster.Death;
import dev.pawl.v1.EndRunRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Task;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * One seed of the simulator's campaign: a random workflow runs once undisturbed, and then under random faults, stops
 * and aborts. Recovered as often as it takes, it must end as it did undisturbed, with every row loaded once.
 */
final class SeededCampaign {
    private static final int RUNS = 2;

    final Simulator cluster;
    int faults;

    private final long seed;
    private final Random random;
    private final Set<String> failing = new HashSet<>();
    /** The files of the workflows that it calls, and of the worklets that it uses. */
    private final List<String> others = new ArrayList<>();

    private final int poolSize;
    private List<Long> runIds = List.of();
    private final String workflow;
    private int names;

    /**
     * Tells the calls of the tasks being made from those of other runs and iterations, whose half-done loads would
     * refuse them.
     */
    private String instance = "$PMWorkflowRunId";

    SeededCampaign(long seed) {
        this.seed = seed;
        random = new Random(new SplittableRandom(seed).nextLong());
        cluster = new Simulator(seed, 3, 2);
        workflow =
                "concurrent: by-instance\nrecovery: {max-attempts: 2}\ntasks: " + tasks("", 2 + random.nextInt(5), 2);
        poolSize = 1 + random.nextInt(2);
    }

    /** Runs the seeds from the first argument up to the second. */
    public static void main(String[] arguments) {
        long faults = LongStream.range(Long.parseLong(arguments[0]), Long.parseLong(arguments[1]))
                .map(seed -> new SeededCampaign(seed).run().faults)
                .sum();
        System.out.println(
                "Seeds " + arguments[0] + " to " + arguments[1] + ": " + faults + " faults, no invariant broken");
    }

    SeededCampaign run() {
        try {
            Operator calm = prepare(new Simulator(seed, 1, 8));
            Run expected = calm.run();
            Operator operator = prepare(cluster);
            cluster.work.longestStepMillis = random.nextBoolean() ? 20 : 3000;
            disturb(operator);
            check(operator, calm, expected);
            return this;
        } catch (RuntimeException | AssertionError e) {
            throw new AssertionError(
                    "seed " + seed + ": " + e.getMessage() + "\n" + workflow + "\n" + String.join("\n", others), e);
        }
    }

    private Operator prepare(Simulator simulator) {
        Operator operator = new Operator(simulator, Death.NONE);
        operator.pool("p", poolSize);
        operator.deploy(workflow, others.toArray(String[]::new));
        operator.work.failing.addAll(failing);
        return operator;
    }

    private void disturb(Operator operator) {
        cluster.fate = records -> {
            Death death = random.nextInt(12) == 0 ? Death.values()[1 + random.nextInt(3)] : Death.NONE;
            faults += death == Death.NONE ? 0 : 1;
            return death;
        };
        List<CompletableFuture<Run>> starts = IntStream.range(0, 2 * RUNS)
                .mapToObj(i -> cluster.<Run>send(
                        Operator.ADMINISTRATOR,
                        "StartRun",
                        StartRunRequest.newBuilder()
                                .setWorkflow(Operator.WORKFLOW)
                                .setInstance("i" + i % RUNS)
                                .setRequestId("job")
                                .build()))
                .toList();
        for (int i = random.nextInt(6); i > 0; i--) {
            cluster.runFor(Duration.ofMillis(random.nextInt(2 * cluster.work.longestStepMillis)));
            fault(operator);
        }
        cluster.until("every start is answered", () -> starts.stream().allMatch(CompletableFuture::isDone));
        runIds = starts.stream().map(start -> start.join().getId()).distinct().toList();
        assertThat(runIds).as("a repeated request starts no second run").hasSize(RUNS);
    }

    private void fault(Operator operator) {
        faults++;
        SimulatedWorker worker = cluster.workers.get(random.nextInt(cluster.workers.size()));
        switch (random.nextInt(8)) {
            case 0, 1 -> cluster.kill(worker);
            case 2, 3 -> cutOff(worker);
            case 4 -> cluster.freezeMaster();
            case 5 -> cluster.setClock(cluster.clock().plusMillis(random.nextInt(20_000) - 10_000));
            case 6 -> worker.loseRunner();
            default ->
                cluster.send(
                        Operator.ADMINISTRATOR,
                        random.nextBoolean() ? "StopRun" : "AbortRun",
                        EndRunRequest.newBuilder()
                                .setRunId(1 + random.nextInt(2 * RUNS))
                                .setRequestId(operator.newId())
                                .build());
        }
    }

    /** Its work takes longer than it takes to replace the node, so that the two attempts could meet. */
    private void cutOff(SimulatedWorker worker) {
        cluster.cutOff(worker);
        worker.live.values().forEach(execution -> execution.stall(random.nextInt(15_000)));
    }

    private void check(Operator operator, Operator calm, Run expected) {
        for (long id : runIds) {
            Run run = operator.await(id);
            for (int recoveries = 0; run.getStatus() != SUCCEEDED && run.getStatus() != FAILED; recoveries++) {
                assertThat(recoveries).as("recovery gets somewhere").isLessThan(20);
                run = operator.recover(run);
            }
            compare(operator, run, calm, expected);
        }
        assertThat(operator.runs())
                .as("an acknowledged run is never lost, and a call starts one run")
                .hasSize(RUNS * calm.runs().size());
        assertThat(cluster.mostLimited)
                .as("a pool has no more tasks than places")
                .isLessThanOrEqualTo(poolSize);
    }

    private void compare(Operator operator, Run run, Operator calm, Run expected) {
        assertThat(run.getStatus() + ": " + Operator.statuses(run))
                .as("the run ends as an undisturbed one does: %s", run.getError())
                .isEqualTo(expected.getStatus() + ": " + Operator.statuses(expected));
        for (Task task : expected.getTasksList()) {
            assertThat((long) operator.rows(run, task.getPath()))
                    .as("every row is written exactly once: %s", task.getPath())
                    .isEqualTo(task.getRowsCommitted());
            assertThat(Operator.task(run, task.getPath()).getItem()).isEqualTo(task.getItem());
            if (task.getCalledRun() != 0) {
                Task call = Operator.task(run, task.getPath());
                assertThat(call.getCalledRun()).as(call.getError()).isPositive();
                compare(operator, operator.status(call.getCalledRun()), calm, calm.status(task.getCalledRun()));
            }
        }
    }

    private String tasks(String scope, int count, int depth) {
        List<String> before = new ArrayList<>();
        List<String> tasks = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int kind = random.nextInt(depth > 0 ? 13 : 8);
            String name = (kind == 5 ? "partitioned" : "t") + names++;
            String links = before.stream()
                    .filter(each -> random.nextInt(3) == 0)
                    .map(each -> "{task: " + each + ", status: "
                            + List.of("succeeded", "succeeded", "any", "failed").get(random.nextInt(4)) + "}")
                    .collect(Collectors.joining(", "));
            tasks.add(name + ": {"
                    + (links.isEmpty()
                            ? ""
                            : "after: [" + links + "], join: " + (random.nextBoolean() ? "all, " : "any, "))
                    + (random.nextInt(3) == 0 ? "fail-parent: false, " : "")
                    + (kind != 6 && kind != 7 && random.nextInt(4) == 0 ? "pool: p, " : "")
                    + body(kind, scope + name, depth) + "}");
            before.add(name);
        }
        return "{" + String.join(",\n ", tasks) + "}";
    }

    private String body(int kind, String path, int depth) {
        return switch (kind) {
            case 0, 1 -> "command: x";
            case 2 -> "command: [one, two]";
            case 3 -> {
                failing.add(path.replaceAll(".*\\.", "fail-"));
                yield "command: " + path.replaceAll(".*\\.", "fail-") + ", retries: " + random.nextInt(2);
            }
            case 4, 5 -> kind == 4 && random.nextInt(3) == 0 ? "sql: {connection: db, statements: x}" : "INSERT";
            case 6 -> "timer: {delay: 1s}";
            case 7 -> "decision: 1 = 1, disabled: " + random.nextBoolean();
            case 8 -> "worklet: {tasks: " + tasks(path + ".", 1 + random.nextInt(3), depth - 1) + "}";
            case 10 -> {
                String item = "I" + names++;
                yield "for-each: {as: " + item + ", parallel: " + (1 + random.nextInt(3)) + ", in: "
                        + List.of("[a, b, c]", "[]", "{from: 1, to: 2}", "{connection: db, query: q}", "{files: '*'}")
                                .get(random.nextInt(5))
                        + ", tasks: " + inside(instance + "-$$" + item, path + ".", 1 + random.nextInt(2), depth - 1)
                        + "}";
            }
            case 11 ->
                "call: {with: {A: x}, instance: " + instance + ", workflow: "
                        + other(
                                "workflow",
                                "concurrent: " + random.nextBoolean() + "\nrecovery: {max-attempts: 2}\n",
                                depth)
                        + "}";
            case 12 -> "worklet: {with: {A: " + instance + "}, use: " + other("worklet", "", depth) + "}";
            default ->
                "try: {tasks: " + tasks(path + ".", 1 + random.nextInt(3), depth - 1) + ", catch: "
                        + tasks(path + ".", 1, 0) + "}";
        };
    }

    private String inside(String ownInstance, String scope, int count, int depth) {
        String outer = instance;
        instance = ownInstance;
        String tasks = tasks(scope, count, depth);
        instance = outer;
        return tasks;
    }

    private String other(String kind, String keys, int depth) {
        String name = "w" + names++;
        String tasks =
                inside(kind.equals("worklet") ? "$$A" : "$PMWorkflowRunId", "", 1 + random.nextInt(3), depth - 1);
        others.add(kind + ": " + name + "\n" + keys + "parameters: {A: {}}\ntasks: " + tasks);
        return name;
    }
}
