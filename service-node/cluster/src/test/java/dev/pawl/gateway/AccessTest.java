package dev.pawl.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.client.Login;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Wire;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Grant;
import dev.pawl.v1.ListRejectsRequest;
import dev.pawl.v1.PawlGrpc;
import dev.pawl.v1.ReadLogRequest;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Role;
import dev.pawl.v1.SearchLogRequest;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.UpdateUserRequest;
import dev.pawl.wire.Caller;
import dev.pawl.wire.FromWorker;
import dev.pawl.wire.GridGrpc;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status.Code;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class AccessTest extends GatewayFixture {
    /** Who is the first to be let in, in rising order. Written apart from the gateway's own table, to check it. */
    private static final List<String> FIRST_ALLOWED = List.of(
            "Ping",
            "WhoAmI SetPassword CreateToken ListTokens RevokeToken",
            "ListWorkflows GetWorkflow GetVariables GetRun WaitRun ListRuns PlanRecovery"
                    + " GetCluster ReadLog SearchLog ListRejects ListVersions GetLineage GetBackfill"
                    + " ListBackfills ListPools ListQueue GetMapping",
            "StartRun RecoverRun StopRun AbortRun DiscardRun ResetSource SetVariables SetSchedule"
                    + " StartBackfill StopBackfill ContinueBackfill PlanStart",
            "Deploy Rollback GetVersion DiffVersions",
            "ListAudit",
            "SetMode SetPool DrainNode RemoveNode ListUsers CreateUser UpdateUser DeleteUser");

    @Test
    void everyRpcLetsInExactlyTheRolesThatItShouldOverGrpcAndHttp() throws Exception {
        cluster.start("a", "b");
        List<Login> callers = List.of(
                Login.NONE,
                cluster.user("none", Role.ROLE_UNSPECIFIED, ""),
                cluster.user("viewer", Role.VIEWER, ""),
                cluster.user("operator", Role.OPERATOR, ""),
                cluster.user("developer", Role.DEVELOPER, ""),
                cluster.user("owner", Role.ADMIN, "sales"),
                cluster.administrator);
        Map<String, Integer> levels = new HashMap<>();
        FIRST_ALLOWED.forEach(
                names -> List.of(names.split(" ")).forEach(name -> levels.put(name, FIRST_ALLOWED.indexOf(names))));
        assertThat(PawlGrpc.getServiceDescriptor().getMethods())
                .extracting(method -> method.getBareMethodName())
                .containsExactlyInAnyOrderElementsOf(levels.keySet());

        for (int level = 0; level < callers.size(); level++) {
            Metadata headers = new Metadata();
            String[] httpHeaders = {};
            if (level > 0) {
                headers.put(Wire.AUTHORIZATION, callers.get(level).header());
                httpHeaders = new String[] {"Authorization", callers.get(level).header()};
            }
            Channel channel = channel("b", headers);
            for (Rpc rpc : Rpc.all()) {
                cluster.received.clear();
                Code code = outcome(channel, rpc);
                int status = http("b", "POST", "/api/v1/" + rpc.name(), "{}", httpHeaders)
                        .statusCode();
                String what = callers.get(level) + " calls " + rpc.name();
                if (level >= levels.get(rpc.name())) {
                    assertThat(code).as(what).isIn(Code.OK, Code.INVALID_ARGUMENT, Code.NOT_FOUND);
                    assertThat(status).as(what).isIn(200, 400, 404);
                } else {
                    assertThat(code).as(what).isEqualTo(level == 0 ? Code.UNAUTHENTICATED : Code.PERMISSION_DENIED);
                    assertThat(status).as(what).isEqualTo(level == 0 ? 401 : 403);
                    assertThat(cluster.received).as(what).isEmpty();
                }
            }
        }
    }

    @Test
    void masterHearsOnlyTheFoldersWhereTheRoleSuffices() throws IOException {
        cluster.start("a", "b");
        PawlClient client = cluster.client("b", cluster.user("ann", Role.OPERATOR, "sales"));
        cluster.client("a", cluster.administrator)
                .updateUser(UpdateUserRequest.newBuilder()
                        .setName("ann")
                        .addGrant(Grant.newBuilder().setRole(Role.VIEWER))
                        .build());
        client.startRun(start("sales/wf"));
        client.getRun(7);
        assertThat(cluster.received.get(0).caller())
                .isEqualTo(
                        Caller.newBuilder().setUser("ann").addFolders("sales").build());
        assertThat(cluster.received.get(1).caller().getAllFolders()).isTrue();
    }

    @Test
    void logsAndRejectsOfAnotherFolderStayClosed() throws Exception {
        cluster.start("a").storage.logs().append(new RunId(7), 1, "private\n");
        ReadLogRequest read =
                ReadLogRequest.newBuilder().setRunId(7).setLogId(1).build();
        assertThat(cluster.client("a", cluster.user("ann", Role.VIEWER, "sales"))
                        .readLog(read)
                        .getText())
                .isEqualTo("private\n");

        Login bob = cluster.user("bob", Role.VIEWER, "payroll");
        PawlClient client = cluster.client("a", bob);
        assertThat(List.of(
                        refusalOf(() -> client.readLog(read)),
                        refusalOf(() -> client.searchLog(SearchLogRequest.newBuilder()
                                .setRunId(7)
                                .setLogId(1)
                                .setText("p")
                                .build())),
                        refusalOf(() -> client.listRejects(
                                ListRejectsRequest.newBuilder().setRunId(7).build()))))
                .containsOnly(Reason.NOT_PERMITTED);
        assertThat(http("a", "GET", "/api/v1/runs/7/logs/1", "", "Authorization", bob.header())
                        .statusCode())
                .isEqualTo(403);
    }

    @Test
    void osProfileNeedsLeave() throws IOException {
        cluster.start("a");
        PawlClient ann = cluster.client("a", cluster.user("ann", Role.OPERATOR, ""));
        StartRunRequest asEtl =
                start("sales/wf").toBuilder().setOsProfile("etl").build();

        assertThat(refusalOf(() -> ann.startRun(asEtl))).isEqualTo(Reason.NOT_PERMITTED);

        cluster.client("a", cluster.administrator)
                .updateUser(UpdateUserRequest.newBuilder()
                        .setName("ann")
                        .addAllowOsProfiles("etl")
                        .build());
        assertThat(ann.startRun(asEtl).getId()).isEqualTo(7);
    }

    @Test
    void onlyANodeMayJoinTheGridOrSpeakForAUser() {
        cluster.start("a");
        Metadata claim = new Metadata();
        claim.put(
                Forwarder.CALLER,
                Caller.newBuilder().setUser("admin").setAllFolders(true).build());
        Channel stranger = cluster.keep(new Peers("another secret", null)).channel(cluster.address("a"));
        assertThat(outcome(channel("a", claim), Rpc.named("GetRun"))).isEqualTo(Code.UNAUTHENTICATED);
        assertThat(outcome(with(stranger, claim), Rpc.named("GetRun"))).isEqualTo(Code.UNAUTHENTICATED);

        Metadata administrator = new Metadata();
        administrator.put(Wire.AUTHORIZATION, cluster.administrator.header());
        assertThat(join(stranger)).isEqualTo(Code.UNAUTHENTICATED);
        assertThat(join(channel("a", administrator))).isEqualTo(Code.UNAUTHENTICATED);
        // The fake master has no grid, so this is its own answer.
        assertThat(join(cluster.keep(new Peers(FakeCluster.SECRET, null)).channel(cluster.address("a"))))
                .isEqualTo(Code.UNIMPLEMENTED);
    }

    private static Code join(Channel channel) {
        return code(() -> ClientCalls.blockingUnaryCall(
                channel, GridGrpc.getJoinMethod(), CallOptions.DEFAULT, FromWorker.getDefaultInstance()));
    }

    private static Code outcome(Channel channel, Rpc rpc) {
        return code(() -> ClientCalls.blockingUnaryCall(
                channel, rpc.method(), CallOptions.DEFAULT, rpc.newRequest().build()));
    }

    private static Code code(Runnable call) {
        try {
            call.run();
            return Code.OK;
        } catch (StatusRuntimeException e) {
            return e.getStatus().getCode();
        }
    }

    private Channel channel(String node, Metadata headers) {
        ManagedChannel channel = Grpc.newChannelBuilder(cluster.address(node), InsecureChannelCredentials.create())
                .build();
        cluster.keep(channel::shutdownNow);
        return with(channel, headers);
    }

    private static Channel with(Channel channel, Metadata headers) {
        return ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(headers));
    }
}
