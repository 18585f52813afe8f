package dev.pawl.master;

import static dev.pawl.v1.Status.ABORTED;
import static dev.pawl.v1.Status.STOPPED;

import com.google.protobuf.Message;
import com.google.protobuf.Timestamp;
import com.google.protobuf.util.Timestamps;
import dev.pawl.api.Refusal;
import dev.pawl.engine.Engine;
import dev.pawl.engine.Views;
import dev.pawl.ids.Epoch;
import dev.pawl.v1.Cluster;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.DiffVersionsRequest;
import dev.pawl.v1.DrainNodeRequest;
import dev.pawl.v1.EndRunRequest;
import dev.pawl.v1.GetBackfillRequest;
import dev.pawl.v1.GetLineageRequest;
import dev.pawl.v1.GetMappingRequest;
import dev.pawl.v1.GetRunRequest;
import dev.pawl.v1.GetVariablesRequest;
import dev.pawl.v1.GetVersionRequest;
import dev.pawl.v1.GetWorkflowRequest;
import dev.pawl.v1.ListBackfillsRequest;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.ListVersionsRequest;
import dev.pawl.v1.ListWorkflowsRequest;
import dev.pawl.v1.Mode;
import dev.pawl.v1.Node;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.RemoveNodeRequest;
import dev.pawl.v1.ResetSourceRequest;
import dev.pawl.v1.RollbackRequest;
import dev.pawl.v1.SetModeRequest;
import dev.pawl.v1.SetPoolRequest;
import dev.pawl.v1.SetScheduleRequest;
import dev.pawl.v1.SetVariablesRequest;
import dev.pawl.v1.StartBackfillRequest;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.SteerBackfillRequest;
import dev.pawl.v1.Variables;
import dev.pawl.v1.WaitRunRequest;
import dev.pawl.wire.Caller;
import dev.pawl.wire.Entry;
import dev.pawl.wire.Member;
import dev.pawl.wire.NodeState;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One epoch's engine, with everything that drives it. It starts no thread, and is thrown away whole. */
final class Master {
    private final Member self;
    private final Epoch epoch;
    private final MasterSettings settings;
    private final MasterEnvironment environment;
    private final Engine engine;
    private final Loop loop;
    private final Workers workers;
    private final Placement placement;
    private final Views views;
    private final RunCalls runs;
    private final Deployer deployer;
    private final FolderCalls deployed;
    private final BackfillCalls backfills;
    private final MappingCalls mappings;
    private final Timestamp since;

    /**
     * What a master starts from.
     *
     * @param silences how long this node has already gone without hearing from an incarnation
     */
    record Inheritance(Epoch epoch, Consumer<Consumer<Entry>> records, Map<String, Duration> silences) {}

    /** Replays the records and takes the runs over. The first turn commits that. */
    Master(
            Member self,
            Inheritance inheritance,
            MasterSettings settings,
            FolderCache folders,
            MasterEnvironment environment,
            MasterMetrics metrics,
            Runnable wake) {
        this.self = self;
        this.epoch = inheritance.epoch();
        this.settings = settings;
        this.environment = environment;
        since = Timestamps.fromMillis(environment.wallMillis());
        engine = new Engine(inheritance.records(), folders, environment.shelf(), settings.engine());
        folders.keep(engine.digests());
        engine.setTime(environment.wallMillis());
        engine.takeOver();
        if (!engine.isFirst()) {
            metrics.tookOver();
        }

        loop = new Loop(engine, environment, wake);
        workers = new Workers(loop, engine.grid(), environment, metrics, epoch, folders::hasSessions);
        placement = new Placement(engine.grid(), workers, environment, metrics, settings);
        views = engine.views(placement);
        Liveness liveness = new Liveness(loop, workers, environment, settings.silence());
        liveness.credit(inheritance.silences());
        Waiters waiters = new Waiters(loop, environment);
        ParameterFiles files = new ParameterFiles(
                loop, environment, settings.engine().services().codePage());
        runs = new RunCalls(loop, engine, views, waiters, files, environment);
        deployer = new Deployer(loop, engine, workers, folders, environment);
        deployed = new FolderCalls(loop, engine, folders, deployer);
        mappings = new MappingCalls(loop, engine, views, runs, folders);
        backfills = new BackfillCalls(loop, engine.backfills(), views, waiters, files);
        List.of(
                        workers,
                        liveness,
                        new Scheduler(loop, engine, files),
                        placement,
                        waiters,
                        new FileWatch(loop, engine, environment),
                        new Archiver(loop, engine, views, environment),
                        new Shelver(loop, engine, environment),
                        metrics.duty(loop, engine.grid(), views, workers))
                .forEach(loop::add);
    }

    Loop loop() {
        return loop;
    }

    Workers workers() {
        return workers;
    }

    /** Records that the next takeover is meant, if another node is there to make it. Says whether one is. */
    CompletableFuture<Boolean> prepareHandOver() {
        return loop.ask(() -> {
            boolean hasPeer = workers.all().stream()
                    .anyMatch(each -> each.isInTouch()
                            && !each.heartbeat.getLeaving()
                            && !workers.stateOf(each).getNode().equals(self.getName()));
            if (hasPeer) {
                engine.handOver();
            }
            return hasPeer;
        });
    }

    /** Any thread may call this. */
    CompletableFuture<? extends Message> call(Caller caller, String method, Message request) {
        try {
            return switch (method) {
                case "StartRun" -> runs.start(caller, (StartRunRequest) request);
                case "PlanStart" -> runs.plan(caller, (StartRunRequest) request);
                case "RecoverRun" -> runs.recover(caller, (RecoverRunRequest) request);
                case "PlanRecovery" -> runs.plan(caller, (RecoverRunRequest) request);
                case "StopRun" -> runs.end(caller, (EndRunRequest) request, STOPPED);
                case "AbortRun" -> runs.end(caller, (EndRunRequest) request, ABORTED);
                case "DiscardRun" -> runs.discard(caller, (EndRunRequest) request);
                case "ResetSource" -> runs.reset(caller, (ResetSourceRequest) request);
                case "GetRun" -> runs.get(caller, (GetRunRequest) request);
                case "WaitRun" -> runs.await(caller, (WaitRunRequest) request);
                case "ListRuns" -> runs.list(caller, (ListRunsRequest) request);
                case "Deploy" -> deployer.deploy(caller, (DeployRequest) request);
                case "Rollback" -> deployed.rollBack(caller, (RollbackRequest) request);
                case "ListVersions" -> deployed.versions(caller, (ListVersionsRequest) request);
                case "GetVersion" -> deployed.version(caller, (GetVersionRequest) request);
                case "DiffVersions" -> deployed.diff(caller, (DiffVersionsRequest) request);
                case "GetMapping" -> mappings.get(caller, (GetMappingRequest) request);
                case "GetLineage" -> deployed.lineage(caller, (GetLineageRequest) request);
                case "StartBackfill" -> backfills.start(caller, (StartBackfillRequest) request);
                case "StopBackfill" -> backfills.stop(caller, (SteerBackfillRequest) request);
                case "ContinueBackfill" -> backfills.goOn(caller, (SteerBackfillRequest) request);
                case "GetBackfill" -> backfills.get(caller, (GetBackfillRequest) request);
                case "ListBackfills" -> backfills.list(caller, (ListBackfillsRequest) request);
                case "ListPools" -> change(() -> {}, () -> engine.pools().list(Callers.folders(caller)));
                case "SetPool" ->
                    change(
                            () -> engine.pools().set((SetPoolRequest) request),
                            () -> engine.pools().list(Callers.folders(caller)));
                case "ListWorkflows" ->
                    loop.ask(() -> views.workflows().list((ListWorkflowsRequest) request, Callers.folders(caller)));
                case "GetWorkflow" -> getWorkflow(caller, (GetWorkflowRequest) request);
                case "SetSchedule" -> setSchedule(caller, (SetScheduleRequest) request);
                case "GetVariables" -> getVariables(caller, (GetVariablesRequest) request);
                case "SetVariables" -> setVariables(caller, (SetVariablesRequest) request);
                case "GetCluster" -> change(() -> {}, this::cluster);
                case "ListQueue" -> loop.ask(() -> views.queue(Callers.folders(caller)));
                case "SetMode" -> change(() -> engine.setMode((SetModeRequest) request), this::cluster);
                case "DrainNode" -> change(() -> engine.nodes().drain((DrainNodeRequest) request), this::cluster);
                case "RemoveNode" -> change(() -> engine.nodes().remove((RemoveNodeRequest) request), this::cluster);
                default ->
                    throw io.grpc.Status.UNIMPLEMENTED
                            .withDescription("this master does not know " + method)
                            .asRuntimeException();
            };
        } catch (Refusal | StatusRuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private CompletableFuture<dev.pawl.v1.Workflow> getWorkflow(Caller caller, GetWorkflowRequest request) {
        Callers.check(caller, request.getWorkflow());
        return loop.ask(() -> views.workflows().get(request.getWorkflow()));
    }

    private CompletableFuture<dev.pawl.v1.Workflow> setSchedule(Caller caller, SetScheduleRequest request) {
        Callers.check(caller, request.getWorkflow());
        return change(() -> engine.setSchedule(request), () -> views.workflows().get(request.getWorkflow()));
    }

    private CompletableFuture<Variables> getVariables(Caller caller, GetVariablesRequest request) {
        Callers.check(caller, request.getWorkflow());
        return loop.ask(() -> views.workflows().variables(request.getWorkflow(), request.getInstance()));
    }

    private CompletableFuture<Variables> setVariables(Caller caller, SetVariablesRequest request) {
        Callers.check(caller, request.getWorkflow());
        return change(
                () -> engine.setVariables(caller, request),
                () -> views.workflows().variables(request.getWorkflow(), request.getInstance()));
    }

    private <T> CompletableFuture<T> change(Runnable decision, Supplier<T> answer) {
        return loop.ask(
                () -> {
                    decision.run();
                    return answer;
                },
                Supplier::get);
    }

    private Cluster cluster() {
        Cluster.Builder cluster = Cluster.newBuilder()
                .setMode(views.isSafeMode() ? Mode.SAFE : Mode.NORMAL)
                .setEpoch(epoch.value())
                .setMasterSince(since)
                .setTime(Timestamps.fromMillis(environment.wallMillis()))
                .setActiveRuns(views.openRuns())
                .setRunningTasks(engine.grid().runningCount())
                .setQueuedTasks(engine.grid().readyCount())
                .setService(settings.engine().services().main())
                .setDomain(settings.domain())
                .setZookeeper(environment.zooKeeper());
        Map<String, Node> nodes = new TreeMap<>();
        engine.nodes()
                .all()
                .forEach(known -> nodes.put(known.getName(), node(known).build()));
        nodes.merge(
                self.getName(),
                Node.newBuilder()
                        .setName(self.getName())
                        .setMaster(true)
                        .setAddress(self.getAddress())
                        .build(),
                (known, joining) ->
                        known.toBuilder().mergeFrom(joining).clearDown().build());
        // A node that has come back is one node, although its earlier incarnation has not been given up yet.
        workers.all()
                .forEach(presence -> nodes.computeIfPresent(
                        workers.stateOf(presence).getNode(),
                        (name, known) -> known.getConnected() ? known : node(known, presence)));
        return cluster.addAllNodes(nodes.values()).build();
    }

    private static Node.Builder node(NodeState known) {
        Node.Builder node = Node.newBuilder()
                .setName(known.getName())
                .setAddress(known.getAddress())
                .setDraining(known.getDraining());
        return known.getDownMillis() == 0
                ? node
                : node.setDown(true).setSince(Timestamps.fromMillis(known.getDownMillis()));
    }

    private Node node(Node known, Presence presence) {
        Node.Builder node = known.toBuilder().clearResources();
        if (presence.hello.getStartedMillis() != 0) {
            node.setSince(Timestamps.fromMillis(presence.hello.getStartedMillis()));
        }
        return node.setConnected(presence.isInTouch())
                .setDraining(known.getDraining() || (presence.isInTouch() && presence.heartbeat.getLeaving()))
                .setSlots(presence.hello.getSlots())
                .setRunningTasks(engine.grid().tokensOf(presence.incarnation).size())
                .addAllResources(presence.hello.getResourcesList())
                .setLoad(presence.heartbeat.getLoad())
                .setClockOffsetMillis(presence.clockOffsetMillis)
                .build();
    }
}
