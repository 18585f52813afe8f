package dev.pawl.gateway;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.protobuf.ByteString;
import dev.pawl.client.Address;
import dev.pawl.client.Wire;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.ConnectivityState;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.stub.MetadataUtils;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Connections to the other nodes, and the credential by which nodes know each other. */
public final class Peers implements AutoCloseable {
    static final long KEEP_ALIVE_SECONDS = 10;

    private static final Metadata.Key<String> CREDENTIAL =
            Metadata.Key.of("pawl-node", Metadata.ASCII_STRING_MARSHALLER);

    private final String credential;
    private final @Nullable Tls tls;
    private final Map<String, ManagedChannel> channels = new HashMap<>();

    /** {@code tls} is null for plain text. */
    public Peers(String clusterSecret, @Nullable Tls tls) {
        // The secret itself also opens ZooKeeper, so it is never sent.
        this.credential = HexFormat.of()
                .formatHex(PasswordHashes.digest("pawl node " + clusterSecret).toByteArray());
        this.tls = tls;
    }

    /** A channel whose calls carry the node credential. Ask again for each call: a broken one is replaced at once. */
    public synchronized Channel channel(String address) {
        ManagedChannel channel = channels.get(address);
        if (channel == null || channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
            if (channel != null) {
                channel.shutdown();
            }
            channel = open(Address.parse(address));
            channels.put(address, channel);
        }
        Metadata headers = new Metadata();
        headers.put(CREDENTIAL, credential);
        return ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(headers));
    }

    /** Whether a call claims to be a node's. */
    static boolean claimsToBeNode(Metadata headers) {
        return headers.containsKey(CREDENTIAL);
    }

    boolean isNode(Metadata headers) {
        String given = headers.get(CREDENTIAL);
        return given != null
                && PasswordHashes.same(ByteString.copyFromUtf8(given), ByteString.copyFromUtf8(credential));
    }

    @Override
    public synchronized void close() {
        channels.values().forEach(ManagedChannel::shutdownNow);
    }

    private ManagedChannel open(Address address) {
        return NettyChannelBuilder.forAddress(
                        address.host(),
                        address.port(),
                        tls == null ? InsecureChannelCredentials.create() : tls.channelCredentials())
                .withOption(ChannelOption.CONNECT_TIMEOUT_MILLIS, 3000)
                // A proxy in the environment is for the outside world.
                .proxyDetector(target -> null)
                .keepAliveTime(KEEP_ALIVE_SECONDS, SECONDS)
                .keepAliveTimeout(KEEP_ALIVE_SECONDS, SECONDS)
                .maxInboundMessageSize(Wire.MAX_MESSAGE_BYTES)
                .disableRetry()
                // What listens to a peer never blocks, so it needs no thread of its own.
                .directExecutor()
                .build();
    }
}
