package dev.pawl.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.Cluster;
import dev.pawl.v1.GetClusterRequest;
import dev.pawl.v1.PawlGrpc;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class FailoverTest {
    @Test
    void silentNodeIsPassedOverWhileTheOthersElectAMaster() throws IOException {
        AtomicInteger refusals = new AtomicInteger(3);
        Server electing = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .addService(new PawlGrpc.PawlImplBase() {
                    @Override
                    public void getCluster(GetClusterRequest request, StreamObserver<Cluster> answer) {
                        if (refusals.getAndDecrement() > 0) {
                            answer.onError(Status.UNAVAILABLE.asRuntimeException());
                        } else {
                            answer.onNext(Cluster.newBuilder().setEpoch(2).build());
                            answer.onCompleted();
                        }
                    }
                })
                .build()
                .start();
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
}
