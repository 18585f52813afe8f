package dev.pawl.client;

import dev.pawl.api.Refusal;
import dev.pawl.api.Statuses;
import dev.pawl.v1.Backfill;
import dev.pawl.v1.Call;
import dev.pawl.v1.Cluster;
import dev.pawl.v1.CreateTokenRequest;
import dev.pawl.v1.CreateUserRequest;
import dev.pawl.v1.DeleteUserRequest;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.DeployResponse;
import dev.pawl.v1.DiffVersionsRequest;
import dev.pawl.v1.DrainNodeRequest;
import dev.pawl.v1.EndRunRequest;
import dev.pawl.v1.GetBackfillRequest;
import dev.pawl.v1.GetClusterRequest;
import dev.pawl.v1.GetLineageRequest;
import dev.pawl.v1.GetMappingRequest;
import dev.pawl.v1.GetRunRequest;
import dev.pawl.v1.GetVariablesRequest;
import dev.pawl.v1.GetVersionRequest;
import dev.pawl.v1.GetWorkflowRequest;
import dev.pawl.v1.Lineage;
import dev.pawl.v1.ListAuditRequest;
import dev.pawl.v1.ListAuditResponse;
import dev.pawl.v1.ListBackfillsRequest;
import dev.pawl.v1.ListBackfillsResponse;
import dev.pawl.v1.ListPoolsRequest;
import dev.pawl.v1.ListPoolsResponse;
import dev.pawl.v1.ListQueueRequest;
import dev.pawl.v1.ListRejectsRequest;
import dev.pawl.v1.ListRejectsResponse;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.ListRunsResponse;
import dev.pawl.v1.ListTokensRequest;
import dev.pawl.v1.ListTokensResponse;
import dev.pawl.v1.ListUsersRequest;
import dev.pawl.v1.ListUsersResponse;
import dev.pawl.v1.ListVersionsRequest;
import dev.pawl.v1.ListVersionsResponse;
import dev.pawl.v1.ListWorkflowsRequest;
import dev.pawl.v1.ListWorkflowsResponse;
import dev.pawl.v1.LogMatches;
import dev.pawl.v1.LogPage;
import dev.pawl.v1.Node;
import dev.pawl.v1.PawlGrpc;
import dev.pawl.v1.PingRequest;
import dev.pawl.v1.PingResponse;
import dev.pawl.v1.ReadLogRequest;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.RecoveryPlan;
import dev.pawl.v1.RemoveNodeRequest;
import dev.pawl.v1.ResetSourceRequest;
import dev.pawl.v1.RevokeTokenRequest;
import dev.pawl.v1.RollbackRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.SearchLogRequest;
import dev.pawl.v1.SessionGraph;
import dev.pawl.v1.SetModeRequest;
import dev.pawl.v1.SetPasswordRequest;
import dev.pawl.v1.SetPoolRequest;
import dev.pawl.v1.SetScheduleRequest;
import dev.pawl.v1.SetVariablesRequest;
import dev.pawl.v1.StartBackfillRequest;
import dev.pawl.v1.StartPlan;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Status;
import dev.pawl.v1.SteerBackfillRequest;
import dev.pawl.v1.Token;
import dev.pawl.v1.UpdateUserRequest;
import dev.pawl.v1.User;
import dev.pawl.v1.Variables;
import dev.pawl.v1.Version;
import dev.pawl.v1.VersionDiff;
import dev.pawl.v1.WaitRunRequest;
import dev.pawl.v1.WhoAmIRequest;
import dev.pawl.v1.WorkQueue;
import dev.pawl.v1.Workflow;
import io.grpc.MethodDescriptor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;

/**
 * A client of one cluster, with a method for each RPC of {@code pawl.proto}. Many threads may share it.
 *
 * <p>A method blocks until a master has answered, through any failover. A request that changes something gets an id if
 * it has none, so that it happens once however often it is sent. Methods throw {@link Refusal} when the cluster says
 * no, {@link Unreachable} when the {@link Patience} runs out, and {@link CancellationException} on an interrupt.
 */
public final class PawlClient implements AutoCloseable {
    /** The master forgets a call after an hour. Sending it later could start a second run. */
    private static final Duration CALL_LIFE = Duration.ofMinutes(50);

    private static final int PAGE = 1000;
    private static final Duration DRAIN_POLL = Duration.ofMillis(200);

    private final CallChannel channel;
    private final Patience patience;
    private final OpenCalls starts = new OpenCalls();

    public PawlClient(Profile profile) {
        this(profile, Patience.DEFAULT, notice -> {});
    }

    /** {@code notices} hears, in words for a person, of an outage that has lasted some seconds. */
    public PawlClient(Profile profile, Patience patience, Consumer<String> notices) {
        this(new Failover(profile, patience, notices), patience);
    }

    public PawlClient(CallChannel channel, Patience patience) {
        this.channel = channel;
        this.patience = patience;
    }

    /** The release of this client. */
    public static String version() {
        return Objects.requireNonNullElse(PawlClient.class.getPackage().getImplementationVersion(), "unreleased");
    }

    public Run startRun(StartRunRequest request) {
        Call call = starts.open();
        try {
            return channel.call(
                    PawlGrpc.getStartRunMethod(),
                    request.toBuilder().setCall(call).build(),
                    CALL_LIFE);
        } finally {
            starts.close(call);
        }
    }

    public Run getRun(long runId) {
        return getRun(GetRunRequest.newBuilder().setRunId(runId).build());
    }

    /** Waits until the run has ended or is suspended. */
    public Run await(long runId) {
        return await(WaitRunRequest.newBuilder().setRunId(runId).build(), run -> {});
    }

    /**
     * Waits for as long as it takes. Until then {@code progress} sees the run each time that the request's timeout has
     * passed.
     */
    public Run await(WaitRunRequest request, Consumer<Run> progress) {
        while (true) {
            Run run = call(PawlGrpc.getWaitRunMethod(), request);
            if (Statuses.hasEnded(run.getStatus())
                    || Statuses.hasEnded(Statuses.of(run, request.getTask()))
                    || (run.getStatus() == Status.SUSPENDED && !request.getThroughSuspension())) {
                return run;
            }
            progress.accept(run);
        }
    }

    /** Waits until a draining node runs no task, or has left the cluster. */
    public Cluster awaitDrained(String name, Consumer<Node> progress) {
        while (true) {
            Cluster cluster = getCluster();
            Node node = cluster.getNodesList().stream()
                    .filter(candidate -> candidate.getName().equals(name))
                    .findFirst()
                    .orElse(Node.getDefaultInstance());
            // A node that has not yet joined a new master has not said what it runs.
            boolean known =
                    node.getConnected() || node.getDown() || node.getName().isEmpty();
            if (known && node.getRunningTasks() == 0) {
                return cluster;
            }
            if (known && !node.getDraining()) {
                throw new Refusal(Reason.WRONG_STATE, "the drain of " + name + " was ended before the node was idle");
            }
            progress.accept(node);
            sleep(DRAIN_POLL);
        }
    }

    public DeployResponse deploy(DeployRequest request) {
        String id = orNew(request.getRequestId());
        return call(
                PawlGrpc.getDeployMethod(), request.toBuilder().setRequestId(id).build());
    }

    public ListWorkflowsResponse listWorkflows(ListWorkflowsRequest request) {
        return call(PawlGrpc.getListWorkflowsMethod(), request);
    }

    public Workflow getWorkflow(GetWorkflowRequest request) {
        return call(PawlGrpc.getGetWorkflowMethod(), request);
    }

    public Variables getVariables(GetVariablesRequest request) {
        return call(PawlGrpc.getGetVariablesMethod(), request);
    }

    public Variables setVariables(SetVariablesRequest request) {
        String id = orNew(request.getRequestId());
        return call(
                PawlGrpc.getSetVariablesMethod(),
                request.toBuilder().setRequestId(id).build());
    }

    public Workflow setSchedule(SetScheduleRequest request) {
        String id = orNew(request.getRequestId());
        return call(
                PawlGrpc.getSetScheduleMethod(),
                request.toBuilder().setRequestId(id).build());
    }

    public Run recoverRun(RecoverRunRequest request) {
        String id = orNew(request.getRequestId());
        return call(
                PawlGrpc.getRecoverRunMethod(),
                request.toBuilder().setRequestId(id).build());
    }

    public StartPlan planStart(StartRunRequest request) {
        return call(PawlGrpc.getPlanStartMethod(), request);
    }

    public RecoveryPlan planRecovery(RecoverRunRequest request) {
        return call(PawlGrpc.getPlanRecoveryMethod(), request);
    }

    public Run stopRun(EndRunRequest request) {
        String id = orNew(request.getRequestId());
        return call(
                PawlGrpc.getStopRunMethod(),
                request.toBuilder().setRequestId(id).build());
    }

    public Run abortRun(EndRunRequest request) {
        String id = orNew(request.getRequestId());
        return call(
                PawlGrpc.getAbortRunMethod(),
                request.toBuilder().setRequestId(id).build());
    }

    public Run discardRun(EndRunRequest request) {
        String id = orNew(request.getRequestId());
        return call(
                PawlGrpc.getDiscardRunMethod(),
                request.toBuilder().setRequestId(id).build());
    }

    public Run resetSource(ResetSourceRequest request) {
        String id = orNew(request.getRequestId());
        return call(
                PawlGrpc.getResetSourceMethod(),
                request.toBuilder().setRequestId(id).build());
    }

    public Run getRun(GetRunRequest request) {
        return call(PawlGrpc.getGetRunMethod(), request);
    }

    public ListRunsResponse listRuns(ListRunsRequest request) {
        return call(PawlGrpc.getListRunsMethod(), request);
    }

    /** Every run that is under way, with its tasks. */
    public List<Run> activeRuns() {
        List<Run> runs = new ArrayList<>();
        ListRunsRequest.Builder request =
                ListRunsRequest.newBuilder().addAllStatuses(Statuses.ACTIVE).setLimit(PAGE);
        while (true) {
            List<Run> page = listRuns(request.build()).getRunsList();
            page.forEach(run -> runs.add(getRun(run.getId())));
            if (page.size() < PAGE) {
                return runs;
            }
            request.setBeforeId(page.get(PAGE - 1).getId());
        }
    }

    public DeployResponse rollback(RollbackRequest request) {
        return call(
                PawlGrpc.getRollbackMethod(),
                request.toBuilder().setRequestId(orNew(request.getRequestId())).build());
    }

    public ListVersionsResponse listVersions(ListVersionsRequest request) {
        return call(PawlGrpc.getListVersionsMethod(), request);
    }

    public Version getVersion(GetVersionRequest request) {
        return call(PawlGrpc.getGetVersionMethod(), request);
    }

    public VersionDiff diffVersions(DiffVersionsRequest request) {
        return call(PawlGrpc.getDiffVersionsMethod(), request);
    }

    public SessionGraph getMapping(GetMappingRequest request) {
        return call(PawlGrpc.getGetMappingMethod(), request);
    }

    public WorkQueue listQueue() {
        return call(PawlGrpc.getListQueueMethod(), ListQueueRequest.getDefaultInstance());
    }

    public Lineage getLineage(GetLineageRequest request) {
        return call(PawlGrpc.getGetLineageMethod(), request);
    }

    public Backfill startBackfill(StartBackfillRequest request) {
        return call(
                PawlGrpc.getStartBackfillMethod(),
                request.toBuilder().setRequestId(orNew(request.getRequestId())).build());
    }

    public Backfill stopBackfill(SteerBackfillRequest request) {
        return call(
                PawlGrpc.getStopBackfillMethod(),
                request.toBuilder().setRequestId(orNew(request.getRequestId())).build());
    }

    public Backfill continueBackfill(SteerBackfillRequest request) {
        return call(
                PawlGrpc.getContinueBackfillMethod(),
                request.toBuilder().setRequestId(orNew(request.getRequestId())).build());
    }

    public Backfill getBackfill(GetBackfillRequest request) {
        return call(PawlGrpc.getGetBackfillMethod(), request);
    }

    public ListBackfillsResponse listBackfills(ListBackfillsRequest request) {
        return call(PawlGrpc.getListBackfillsMethod(), request);
    }

    public ListPoolsResponse setPool(SetPoolRequest request) {
        return call(
                PawlGrpc.getSetPoolMethod(),
                request.toBuilder().setRequestId(orNew(request.getRequestId())).build());
    }

    public ListPoolsResponse listPools() {
        return call(PawlGrpc.getListPoolsMethod(), ListPoolsRequest.getDefaultInstance());
    }

    public Cluster getCluster() {
        return call(PawlGrpc.getGetClusterMethod(), GetClusterRequest.getDefaultInstance());
    }

    public Cluster setMode(SetModeRequest request) {
        String id = orNew(request.getRequestId());
        return call(
                PawlGrpc.getSetModeMethod(),
                request.toBuilder().setRequestId(id).build());
    }

    public Cluster drainNode(DrainNodeRequest request) {
        String id = orNew(request.getRequestId());
        return call(
                PawlGrpc.getDrainNodeMethod(),
                request.toBuilder().setRequestId(id).build());
    }

    public Cluster removeNode(RemoveNodeRequest request) {
        String id = orNew(request.getRequestId());
        return call(
                PawlGrpc.getRemoveNodeMethod(),
                request.toBuilder().setRequestId(id).build());
    }

    public PingResponse ping() {
        return call(PawlGrpc.getPingMethod(), PingRequest.getDefaultInstance());
    }

    public LogPage readLog(ReadLogRequest request) {
        return call(PawlGrpc.getReadLogMethod(), request);
    }

    public LogMatches searchLog(SearchLogRequest request) {
        return call(PawlGrpc.getSearchLogMethod(), request);
    }

    public ListRejectsResponse listRejects(ListRejectsRequest request) {
        return call(PawlGrpc.getListRejectsMethod(), request);
    }

    public User whoAmI() {
        return call(PawlGrpc.getWhoAmIMethod(), WhoAmIRequest.getDefaultInstance());
    }

    public ListUsersResponse listUsers() {
        return call(PawlGrpc.getListUsersMethod(), ListUsersRequest.getDefaultInstance());
    }

    public User createUser(CreateUserRequest request) {
        String id = orNew(request.getRequestId());
        return call(
                PawlGrpc.getCreateUserMethod(),
                request.toBuilder().setRequestId(id).build());
    }

    public User updateUser(UpdateUserRequest request) {
        return call(PawlGrpc.getUpdateUserMethod(), request);
    }

    public User setPassword(SetPasswordRequest request) {
        return call(PawlGrpc.getSetPasswordMethod(), request);
    }

    public User deleteUser(DeleteUserRequest request) {
        return call(PawlGrpc.getDeleteUserMethod(), request);
    }

    public Token createToken(CreateTokenRequest request) {
        String id = orNew(request.getRequestId());
        return call(
                PawlGrpc.getCreateTokenMethod(),
                request.toBuilder().setRequestId(id).build());
    }

    public ListTokensResponse listTokens(ListTokensRequest request) {
        return call(PawlGrpc.getListTokensMethod(), request);
    }

    public Token revokeToken(RevokeTokenRequest request) {
        return call(PawlGrpc.getRevokeTokenMethod(), request);
    }

    public ListAuditResponse listAudit(ListAuditRequest request) {
        return call(PawlGrpc.getListAuditMethod(), request);
    }

    @Override
    public void close() {
        channel.close();
    }

    private <Q, A> A call(MethodDescriptor<Q, A> method, Q request) {
        return channel.call(method, request, patience.outage());
    }

    private static String orNew(String id) {
        return id.isEmpty() ? UUID.randomUUID().toString() : id;
    }

    static void sleep(Duration duration) {
        try {
            Thread.sleep(duration.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("interrupted while waiting for the cluster");
        }
    }
}
