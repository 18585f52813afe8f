package dev.pawl.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.Cluster;
import dev.pawl.v1.GetClusterRequest;
import dev.pawl.v1.PawlGrpc;
import dev.pawl.v1.PingRequest;
import dev.pawl.v1.PingResponse;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FailoverTest {
    @Test
    void silentNodeIsPassedOverWhileTheOthersElectAMaster() throws IOException {
        Server electing = electing(Duration.ZERO);
        // The kernel takes connections for it, as it does for a frozen process.
        try (ServerSocket frozen = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
                PawlClient client = new PawlClient(new Profile(
                        List.of("127.0.0.1:" + frozen.getLocalPort(), "127.0.0.1:" + electing.getPort()),
                        Login.NONE,
                        Transport.PLAIN))) {
            assertThat(client.getCluster().getEpoch()).isEqualTo(2);

            frozen.setSoTimeout(100);
            frozen.accept().close();
            assertThatThrownBy(frozen::accept)
                    .as("a second connection")
                    .isInstanceOf(java.net.SocketTimeoutException.class);
        } finally {
            electing.shutdownNow();
        }
    }

    @Test
    void nodeThatHasWaitedForAFrozenMasterIsAskedAgainBeforeThatMaster() throws IOException {
        Server electing = electing(Duration.ofMillis(1200));
        try (ServerSocket frozen = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
                PawlClient client = new PawlClient(new Profile(
                        List.of("127.0.0.1:" + electing.getPort(), "127.0.0.1:" + frozen.getLocalPort()),
                        Login.NONE,
                        Transport.PLAIN))) {
            assertThat(client.getCluster().getEpoch()).isEqualTo(2);

            frozen.setSoTimeout(100);
            assertThatThrownBy(frozen::accept).as("a connection").isInstanceOf(java.net.SocketTimeoutException.class);
        } finally {
            electing.shutdownNow();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void serverThatHangsUpOnPlainTextMayWantTls(boolean byReset) throws Exception {
        try (ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
                PawlClient client = impatientClientOf(server)) {
            CompletableFuture<Cluster> answer = CompletableFuture.supplyAsync(client::getCluster);
            try (Socket connection = server.accept()) {
                assertThat(connection.getInputStream().read()).isNotNegative();
                if (byReset) {
                    connection.setSoLinger(true, 0);
                } else {
                    connection.shutdownOutput();
                    connection.getInputStream().readAllBytes();
                }
            }

            assertThatThrownBy(answer::join).hasMessageContaining("ca-file");
        }
    }

    @Test
    void closedPortIsNotBlamedOnTls() throws IOException {
        ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        server.close();
        try (PawlClient client = impatientClientOf(server)) {
            assertThatThrownBy(client::getCluster)
                    .hasMessageContaining("refused")
                    .hasMessageNotContaining("ca-file");
        }
    }

    /** Holds the first call for a while, gives it and the next back, and answers the third. */
    private static Server electing(Duration hold) throws IOException {
        AtomicInteger calls = new AtomicInteger();
        return NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .addService(new PawlGrpc.PawlImplBase() {
                    @Override
                    public void ping(PingRequest request, StreamObserver<PingResponse> answer) {
                        answer.onNext(PingResponse.getDefaultInstance());
                        answer.onCompleted();
                    }

                    @Override
                    public void getCluster(GetClusterRequest request, StreamObserver<Cluster> answer) {
                        int call = calls.incrementAndGet();
                        PawlClient.sleep(call == 1 ? hold : Duration.ZERO);
                        if (call < 3) {
                            answer.onError(Status.UNAVAILABLE.asRuntimeException());
                        } else {
                            answer.onNext(Cluster.newBuilder().setEpoch(2).build());
                            answer.onCompleted();
                        }
                    }
                })
                .build()
                .start();
    }

    private static PawlClient impatientClientOf(ServerSocket server) {
        return new PawlClient(
                new Profile(List.of("127.0.0.1:" + server.getLocalPort()), Login.NONE, Transport.PLAIN),
                new Patience(Duration.ZERO, Duration.ZERO),
                notice -> {});
    }
}
