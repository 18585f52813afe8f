package dev.pawl.master;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.Message;
import dev.pawl.engine.StatusGroups;
import dev.pawl.engine.TaskKey;
import dev.pawl.ids.RunId;
import dev.pawl.master.SimulatedMaster.Death;
import dev.pawl.v1.Call;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.DeployResponse;
import dev.pawl.v1.EndRunRequest;
import dev.pawl.v1.Fault;
import dev.pawl.v1.GetRunRequest;
import dev.pawl.v1.GetVariablesRequest;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.ListRunsResponse;
import dev.pawl.v1.Mode;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.SetModeRequest;
import dev.pawl.v1.SetPoolRequest;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Status;
import dev.pawl.v1.Task;
import dev.pawl.v1.Variables;
import dev.pawl.v1.WaitRunRequest;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Caller;
import dev.pawl.wire.Dispatch;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The words that scenarios are written in: what a person, or a scheduler, does to a simulated cluster and sees of it.
 */
final class Operator implements AutoCloseable {
    static final String WORKFLOW = "etl/wf";
    static final Caller ADMINISTRATOR = Caller.newBuilder()
            .setUser("admin")
            .setAdministrator(true)
            .setAllFolders(true)
            .build();

    /** A session that inserts, for a task's YAML. */
    static final String INSERT = "session: {sources: {s: {file: in.csv}}, targets: [{connection: db, table: facts}]}";

    final Simulator cluster;
    final SimulatedWork work;
    Caller caller = ADMINISTRATOR;

    private final Death death;
    private int requests;
    private int commits;

    Operator(Simulator cluster, Death death) {
        this.cluster = cluster;
        this.work = cluster.work;
        this.death = death;
        // A master that loses every write gets nothing done, so every other write is lost.
        cluster.fate = records -> death == Death.BEFORE_SYNC && ++commits % 2 == 0 ? Death.AFTER_RELEASE : death;
    }

    /** Every way in which {@link Scenario} runs a scenario. */
    static Stream<Operator> everyWay() {
        return Arrays.stream(Death.values()).map(death -> new Operator(new Simulator(death.ordinal(), 3, 4), death));
    }

    static Operator undisturbed() {
        return new Operator(new Simulator(0, 3, 4), Death.NONE);
    }

    static Task task(Run run, String path) {
        return run.getTasksList().stream()
                .filter(task -> task.getPath().equals(path))
                .findFirst()
                .orElseThrow();
    }

    /** As in "a SUCCEEDED, b FAILED". */
    static String statuses(Run run) {
        return run.getTasksList().stream()
                .map(task -> task.getPath() + " " + task.getStatus())
                .collect(Collectors.joining(", "));
    }

    /** Deploys the workflow etl/wf with these keys, and any further files. */
    void deploy(String workflow, String... others) {
        DeployResponse response = call("Deploy", deployment("etl", workflow, others));
        assertThat(response.getDeployed()).as("%s", response.getFaultsList()).isTrue();
    }

    DeployRequest.Builder deployment(String folder, String workflow, String... others) {
        DeployRequest.Builder request = DeployRequest.newBuilder()
                .setRequestId(newId())
                .setFolder(folder)
                .setWorkDir("/shared")
                .putFiles(
                        "connections.yaml",
                        "connections: {db: {url: 'jdbc:postgresql://localhost/dwh'}, mq: {jms:"
                                + " 'tcp://localhost:61616'}, few: {url: 'jdbc:postgresql://localhost/erp',"
                                + " max-sessions: 2}}")
                .putFiles("wf.yaml", "workflow: wf\n" + workflow.replace("INSERT", INSERT));
        IntStream.range(0, others.length)
                .forEach(i -> request.putFiles("other" + i + ".yaml", others[i].replace("INSERT", INSERT)));
        return request;
    }

    /** The faults of a deployment that is refused. */
    String refused(DeployRequest.Builder request) {
        DeployResponse response = call("Deploy", request);
        assertThat(response.getDeployed()).isFalse();
        return response.getFaultsList().stream().map(Fault::getMessage).collect(Collectors.joining("\n"));
    }

    void pool(String name, int size) {
        call(
                "SetPool",
                SetPoolRequest.newBuilder().setRequestId(newId()).setName(name).setSize(size));
    }

    Map<String, String> variables() {
        return this.<Variables>call(
                        "GetVariables", GetVariablesRequest.newBuilder().setWorkflow(WORKFLOW))
                .getValuesMap();
    }

    long start() {
        return start(request -> {});
    }

    long start(Consumer<StartRunRequest.Builder> options) {
        StartRunRequest.Builder request = StartRunRequest.newBuilder()
                .setWorkflow(WORKFLOW)
                .setCall(Call.newBuilder().setClient(newId()));
        options.accept(request);
        return this.<Run>call("StartRun", request).getId();
    }

    /** Starts, and waits for the end. */
    Run run() {
        return await(start());
    }

    Run run(Consumer<StartRunRequest.Builder> options) {
        return await(start(options));
    }

    Run await(long id) {
        long deadline = cluster.world.steady + Duration.ofMinutes(10).toMillis();
        while (true) {
            Run run = call("WaitRun", WaitRunRequest.newBuilder().setRunId(id));
            if (!StatusGroups.isActive(run.getStatus())) {
                return run;
            }
            assertThat(cluster.world.steady)
                    .as("run %d ends, but it has %s", id, statuses(run))
                    .isLessThan(deadline);
        }
    }

    Run awaitTask(long id, String path, Status status) {
        return until(id, path + " is " + status, run -> task(run, path).getStatus() == status);
    }

    Run until(long id, String what, Predicate<Run> condition) {
        for (int tries = 0; tries < 3000; tries++) {
            Run run = status(id);
            if (condition.test(run)) {
                return run;
            }
            cluster.runFor(Duration.ofMillis(20));
        }
        throw new AssertionError("it never came about that " + what + ": " + statuses(status(id)));
    }

    Run status(long id) {
        return call("GetRun", GetRunRequest.newBuilder().setRunId(id));
    }

    List<Run> runs() {
        return this.<ListRunsResponse>call(
                        "ListRuns", ListRunsRequest.newBuilder().setLimit(1000))
                .getRunsList();
    }

    /** Recovers, and waits for the end. */
    Run recover(Run run) {
        return recover(run, request -> {});
    }

    Run recover(Run run, Consumer<RecoverRunRequest.Builder> options) {
        return await(beginRecovery(run.getId(), options).getId());
    }

    Run beginRecovery(long id, Consumer<RecoverRunRequest.Builder> options) {
        RecoverRunRequest.Builder request =
                RecoverRunRequest.newBuilder().setRunId(id).setRequestId(newId());
        options.accept(request);
        return call("RecoverRun", request);
    }

    Run stop(long id) {
        return end("StopRun", id, "");
    }

    Run abort(long id) {
        return end("AbortRun", id, "");
    }

    Run discard(long id) {
        return end("DiscardRun", id, "");
    }

    Run end(String method, long id, String task) {
        return call(
                method, EndRunRequest.newBuilder().setRunId(id).setTask(task).setRequestId(newId()));
    }

    void mode(Mode mode) {
        call("SetMode", SetModeRequest.newBuilder().setMode(mode).setRequestId(newId()));
    }

    void breaks(String... tasks) {
        work.failing.addAll(List.of(tasks));
    }

    void fixes(String... tasks) {
        work.failing.removeAll(List.of(tasks));
    }

    void holds(String... tasks) {
        work.held.addAll(List.of(tasks));
    }

    void releases(String... tasks) {
        work.held.removeAll(List.of(tasks));
    }

    /** Waits until the task is under way, a session past its first commit, and gives its node. */
    SimulatedWorker nodeOf(String task) {
        Predicate<SimulatedWorker> runsIt = worker -> !worker.cutOff
                && worker.live.values().stream()
                        .anyMatch(each -> each.dispatch.getTask().equals(task)
                                && each.isMidway()
                                && work.begun.contains(each.dispatch));
        cluster.until(task + " is under way", () -> cluster.workers.stream().anyMatch(runsIt));
        return cluster.workers.stream().filter(runsIt).findFirst().orElseThrow();
    }

    void killNodeOf(String task) {
        cluster.kill(nodeOf(task));
    }

    /** The tasks that workers have begun, in order. */
    List<String> executed() {
        return work.begun.stream().map(Dispatch::getTask).toList();
    }

    /** A parameter or variable, as each execution of the task was given it. Iterations need no number. */
    List<String> valuesGiven(String task, String name) {
        return work.begun.stream()
                .filter(dispatch -> dispatch.getTask().equals(task)
                        || dispatch.getTask().replaceAll("\\.\\d+", "").equals(task))
                .flatMap(dispatch ->
                        Stream.concat(dispatch.getBindingsList().stream(), dispatch.getBuiltInsList().stream()))
                .filter(binding -> binding.getName().equals(name))
                .map(Binding::getText)
                .toList();
    }

    int rows(Run run, String task) {
        return work.rows.getOrDefault(new TaskKey(new RunId(run.getId()), task), 0);
    }

    void writeFile(String path, String text) {
        cluster.world.files.put("/shared/" + path, text.getBytes(StandardCharsets.UTF_8));
    }

    /** Lets time pass, for what follows a run's end: mail, clean-ups, the history. */
    void idle() {
        cluster.runFor(Duration.ofSeconds(3));
    }

    <T extends Message> T call(String method, Message.Builder request) {
        return cluster.call(caller, method, request.build());
    }

    String newId() {
        return "request-" + ++requests;
    }

    @Override
    public void close() {
        if (death != Death.NONE) {
            assertThat(cluster.failovers)
                    .as("the scenario went through failovers")
                    .isGreaterThan(1);
        }
    }

    @Override
    public String toString() {
        return death == Death.NONE ? "undisturbed" : "the master dies in every commit: " + death;
    }
}
