package dev.pawl.client;

import dev.pawl.api.Refusal;
import dev.pawl.v1.PawlGrpc;
import dev.pawl.v1.PingRequest;
import dev.pawl.v1.Reason;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioSocketChannel;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * One connection to one address.
 *
 * <p>A frozen node, or an address that has moved to another host, closes nothing: it just stays silent, as a healthy
 * node does during a long poll. So while a call is open the link pings, and gives up when a ping goes unanswered.
 * gRPC's own keep-alive cannot be set below ten seconds.
 */
final class AddressChannel {
    private static final Duration PING_INTERVAL = Duration.ofSeconds(1);

    /** Twice the longest long poll. */
    private static final Duration CALL_LIMIT = Duration.ofSeconds(60);

    private final ManagedChannel connection;
    private final Channel authenticated;
    private final long opened = System.nanoTime();
    private volatile long lastHeard = opened;

    AddressChannel(Address address, Profile profile, EventLoopGroup network) {
        try {
            connection = NettyChannelBuilder.forAddress(
                            address.host(), address.port(), profile.transport().credentials(address))
                    .maxInboundMessageSize(Wire.MAX_MESSAGE_BYTES)
                    .eventLoopGroup(network)
                    .channelType(NioSocketChannel.class)
                    .disableRetry()
                    .directExecutor()
                    .build();
        } catch (IllegalArgumentException e) {
            throw new Refusal(Reason.BAD_REQUEST, "cannot connect to " + address + ": " + e.getMessage());
        }
        Metadata headers = new Metadata();
        if (!profile.login().secret().isEmpty()) {
            headers.put(Wire.AUTHORIZATION, profile.login().header());
        }
        authenticated = ClientInterceptors.intercept(connection, MetadataUtils.newAttachHeadersInterceptor(headers));
    }

    /** Sends the request once. {@code silence} is how long a ping may go unanswered. */
    <Q, A> A call(MethodDescriptor<Q, A> method, Q request, Duration silence) {
        Future<A> answer = ClientCalls.futureUnaryCall(authenticated.newCall(method, within(CALL_LIMIT)), request);
        try {
            while (true) {
                try {
                    A value = answer.get(PING_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
                    lastHeard = System.nanoTime();
                    return value;
                } catch (TimeoutException e) {
                    ping(silence);
                }
            }
        } catch (ExecutionException e) {
            throw Status.fromThrowable(e).asRuntimeException(Status.trailersFromThrowable(e));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("interrupted while waiting for the cluster");
        } finally {
            answer.cancel(true);
        }
    }

    private void ping(Duration silence) {
        if (System.nanoTime() - lastHeard < PING_INTERVAL.toNanos() / 2) {
            return;
        }
        try {
            ClientCalls.blockingUnaryCall(
                    connection, PawlGrpc.getPingMethod(), within(silence), PingRequest.getDefaultInstance());
            lastHeard = System.nanoTime();
        } catch (StatusRuntimeException e) {
            connection.shutdownNow();
            throw Status.DEADLINE_EXCEEDED.withDescription("it is silent").asRuntimeException();
        }
    }

    private static CallOptions within(Duration limit) {
        return CallOptions.DEFAULT.withDeadlineAfter(limit.toMillis(), TimeUnit.MILLISECONDS);
    }

    boolean isConnected() {
        return connection.getState(false) == ConnectivityState.READY;
    }

    Duration age() {
        return Duration.ofNanos(System.nanoTime() - opened);
    }

    /** Lets the calls of other threads finish. */
    void retire() {
        connection.shutdown();
    }

    void close() {
        connection.shutdownNow();
    }
}
