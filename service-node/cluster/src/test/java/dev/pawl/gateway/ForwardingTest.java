package dev.pawl.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.pawl.api.Refusal;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Profile;
import dev.pawl.client.Transport;
import dev.pawl.client.Unreachable;
import dev.pawl.threads.Threads;
import dev.pawl.v1.AuditEvent;
import dev.pawl.v1.ListAuditRequest;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Status;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** The client and the gateway together, as masters and nodes come and go. */
class ForwardingTest extends GatewayFixture {
    @Test
    void callInFlightToAFrozenMasterMovesToItsSuccessorUnderTheSameId() throws Exception {
        cluster.start("a", "b", "c");
        cluster.master = call -> call.node().equals("a") ? new CompletableFuture<>() : FakeCluster.answer(call);
        PawlClient client = cluster.client("c", cluster.administrator);
        CompletableFuture<Run> run = CompletableFuture.supplyAsync(() -> client.startRun(start("sales/wf")));
        await().atMost(Duration.ofMinutes(1)).until(() -> !cluster.received.isEmpty());

        cluster.elect("b");
        // Well within the limit of the call itself, which is all that would end it otherwise.
        assertThat(run.get(20, TimeUnit.SECONDS).getId()).isEqualTo(7);
        assertThat(cluster.received)
                .extracting(FakeCluster.Received::node)
                .startsWith("a")
                .endsWith("b");
        assertThat(cluster.received.stream().map(FakeCluster.Received::request).distinct())
                .singleElement()
                .satisfies(request -> assertThat(
                                ((StartRunRequest) request).getCall().getClient())
                        .isNotEmpty());
        assertThat(client.listAudit(ListAuditRequest.getDefaultInstance()).getEventsList())
                .extracting(AuditEvent::getOutcome)
                .containsExactly("DONE", "UNKNOWN");
    }

    @Test
    void waitSurvivesAnAddressThatMovesAwayInSilence() throws Exception {
        cluster.start("a", "b");
        VirtualAddress address =
                cluster.keep(new VirtualAddress(cluster.gateway("a").grpcPort()));
        cluster.master = call -> cluster.received.size() == 1 ? new CompletableFuture<>() : FakeCluster.answer(call);
        PawlClient client = cluster.client(
                new Profile(List.of(address.toString()), cluster.administrator, Transport.AUTOMATIC),
                Duration.ofMinutes(1));
        CompletableFuture<Run> run = CompletableFuture.supplyAsync(() -> client.await(7));
        await().atMost(Duration.ofMinutes(1)).until(() -> !cluster.received.isEmpty());

        address.moveTo(cluster.gateway("b").grpcPort());
        assertThat(run.get(30, TimeUnit.SECONDS).getStatus()).isEqualTo(Status.SUCCEEDED);
        assertThat(client.ping().getNode()).isEqualTo("b");
    }

    @Test
    void deadAddressesArePassedOverAndOnlyThenIsTheClusterUnreachable() {
        cluster.start("a", "b");
        String dead = cluster.address("b");
        cluster.gateway("b").close();
        Profile both = new Profile(List.of(dead, cluster.address("a")), cluster.administrator, Transport.AUTOMATIC);
        assertThat(cluster.client(both, Duration.ZERO).getRun(7).getId()).isEqualTo(7);
        assertThatThrownBy(() -> cluster.client(both.withAddresses(List.of(dead)), Duration.ofMillis(200))
                        .getRun(7))
                .isInstanceOf(Unreachable.class)
                .hasMessageContaining(dead);
    }

    @Test
    void refusalCrossesTwoHopsWholeAndIsNotRepeated() {
        cluster.start("a", "b");
        String message = "M\u00fcnchen 100%\n" + "\u20ac".repeat(20_000);
        cluster.master = call -> CompletableFuture.failedFuture(new Refusal(Reason.START_REFUSED, message));
        Refusal refusal = catchThrowableOfType(
                Refusal.class, () -> cluster.client("b", cluster.administrator).startRun(start("sales/wf")));
        assertThat(refusal.reason()).isEqualTo(Reason.START_REFUSED);
        assertThat(refusal.getMessage()).startsWith(message.substring(0, 100));
        assertThat(cluster.received).hasSize(1);
    }

    @Test
    void nodeIsReadyFromItsFirstMasterUntilItLeaves() throws Exception {
        cluster.start("a", "127.0.0.1", null, FakeCluster.SECRET);
        var health = HealthGrpc.newBlockingStub(
                cluster.keep(new Peers("no node", null)).channel(cluster.address("a")));
        Supplier<ServingStatus> status =
                () -> health.check(HealthCheckRequest.getDefaultInstance()).getStatus();
        assertThat(http("a", "GET", "/healthz", "").statusCode()).isEqualTo(200);
        assertThat(http("a", "GET", "/readyz", "").statusCode()).isEqualTo(503);
        assertThat(http("a", "POST", "/api/v1/GetCluster", "", "Authorization", cluster.administrator.header())
                        .statusCode())
                .isEqualTo(503);
        assertThat(status.get()).isEqualTo(ServingStatus.NOT_SERVING);

        cluster.elect("a");
        await().until(() -> status.get() == ServingStatus.SERVING);
        assertThat(http("a", "GET", "/readyz", "").statusCode()).isEqualTo(200);
        cluster.gateway("a").leave();
        assertThat(http("a", "GET", "/readyz", "").statusCode()).isEqualTo(503);
    }

    /** A relay whose old connections, after a move, stay open and carry nothing. */
    private static final class VirtualAddress implements AutoCloseable {
        private final ServerSocket server = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
        private final List<Socket> sockets = new CopyOnWriteArrayList<>();
        private volatile int target;

        VirtualAddress(int port) throws IOException {
            target = port;
            untilClosed(() -> {
                Socket near = server.accept();
                Socket far = new Socket(InetAddress.getLoopbackAddress(), target);
                sockets.addAll(List.of(near, far));
                relay(near, far, far.getPort());
                relay(far, near, far.getPort());
                return true;
            });
        }

        void moveTo(int port) {
            target = port;
        }

        private void relay(Socket from, Socket to, int port) {
            byte[] buffer = new byte[8192];
            untilClosed(() -> {
                int length = from.getInputStream().read(buffer);
                if (length > 0 && port == target) {
                    to.getOutputStream().write(buffer, 0, length);
                }
                return length > 0;
            });
        }

        private static void untilClosed(Callable<Boolean> step) {
            Threads.named("relay")
                    .newThread(new FutureTask<>(() -> {
                        while (step.call()) {
                            Thread.yield();
                        }
                        return null;
                    }))
                    .start();
        }

        @Override
        public String toString() {
            return "127.0.0.1:" + server.getLocalPort();
        }

        @Override
        public void close() throws IOException {
            server.close();
            for (Socket socket : sockets) {
                socket.close();
            }
        }
    }
}
