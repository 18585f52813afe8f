package dev.pawl.gateway;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.base.Throwables;
import dev.pawl.api.Refusal;
import dev.pawl.client.Wire;
import dev.pawl.coordination.Coordination;
import dev.pawl.storage.Storage;
import dev.pawl.v1.PawlGrpc;
import dev.pawl.v1.PingResponse;
import dev.pawl.v1.Reason;
import dev.pawl.wire.GridGrpc;
import io.grpc.BindableService;
import io.grpc.InsecureServerCredentials;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionService;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A node's gRPC and HTTP ports. */
public final class Gateway implements AutoCloseable {
    /** Room for a forwarded caller with a role in each of a thousand folders. */
    private static final int MAX_HEADER_BYTES = 256 << 10;

    private final GatewaySettings settings;
    private final Forwarder forwarder;
    private final Audit audit;
    private final HealthStatusManager health = new HealthStatusManager();
    private final Readiness readiness;
    private final Server grpc;
    private final @Nullable HttpPort http;
    private final HubRoutes hub;
    private final Optional<HttpPort> hubPort;

    /**
     * This node's master, which answers UNAVAILABLE while the node is not the master.
     *
     * @param forNodes the services that only nodes may call
     */
    public record LocalMaster(MasterCalls calls, List<BindableService> forNodes) {}

    /** {@code scrape} gives the registry's contents in Prometheus's text format. */
    public record Metrics(MeterRegistry registry, Supplier<String> scrape) {}

    /** @throws Refusal if the settings would serve plain text beyond loopback without allowing it */
    public Gateway(
            GatewaySettings settings,
            Storage storage,
            Coordination coordination,
            Peers peers,
            LocalMaster master,
            Metrics metrics) {
        this(settings, storage, Election.of(coordination), peers, master, metrics, InstantSource.system());
    }

    Gateway(
            GatewaySettings settings,
            Storage storage,
            Election election,
            Peers peers,
            LocalMaster master,
            Metrics metrics,
            InstantSource clock) {
        checkExposure(settings, settings.grpc());
        checkExposure(settings, settings.http());
        checkExposure(settings, settings.hub().port());
        this.settings = settings;
        MeterRegistry meters = metrics.registry();
        forwarder = new Forwarder(settings.node(), election, master.calls(), peers);
        readiness = new Readiness(forwarder, this::publishHealth);
        audit = new Audit(storage.auditDirectory(), settings.node(), clock, meters);
        DomainUsers users = new DomainUsers(settings.securityDomains(), new Accounts(storage));
        Authenticator authenticator = new Authenticator(users, audit, clock, meters);
        RunFiles files = new RunFiles(storage, forwarder);
        Api api = new Api(
                forwarder, new OwnCalls(this::ping, files, new AccountCalls(users, clock), audit), audit, meters);
        grpc = grpcServer(new GrpcService(api, authenticator, peers, master.calls()), master.forNodes());
        hub = new HubRoutes(
                new HubSessions(storage, authenticator, api, settings.hub().sessionIdle(), clock), settings);
        HttpRoutes routes = new HttpRoutes(
                api,
                hub,
                new HttpLogins(authenticator, users, storage.clusterId(), settings.tls() != null),
                files,
                readiness,
                metrics.scrape());
        http = settings.http() == null ? null : new HttpPort(settings.http(), settings.tls(), routes::serve);
        hubPort = Optional.ofNullable(settings.hub().port())
                .map(address -> new HttpPort(address, settings.tls(), routes::serveHub));
        publishHealth(false);
        Gauge.builder("pawl.ready", () -> readiness.isReady() ? 1 : 0).register(meters);
        Tls tls = settings.tls();
        Gauge.builder(
                        "pawl.certificate.expiry",
                        () -> tls == null
                                ? Double.POSITIVE_INFINITY
                                : tls.expiry().getEpochSecond())
                .baseUnit("seconds")
                .register(meters);
    }

    /** @throws Refusal if a port is taken */
    public void start() {
        try {
            grpc.start();
        } catch (IOException e) {
            throw cannotListen(settings.grpc(), e);
        }
        if (http != null) {
            http.start();
        }
        hubPort.ifPresent(HttpPort::start);
        readiness.start();
    }

    /** The port that was bound, which matters when the settings gave 0. */
    public int grpcPort() {
        return grpc.getPort();
    }

    public int httpPort() {
        return http == null ? 0 : http.port();
    }

    /** Tells load balancers to send nothing more. Calls that still come are served. */
    public void leave() {
        readiness.close();
    }

    @Override
    public void close() {
        leave();
        forwarder.close();
        try {
            grpc.shutdown().awaitTermination(100, MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        grpc.shutdownNow();
        if (http != null) {
            http.close();
        }
        hubPort.ifPresent(HttpPort::close);
        hub.close();
        audit.close();
    }

    @SuppressWarnings("deprecation") // Many tools know only the first version of reflection.
    private Server grpcServer(GrpcService service, List<BindableService> forNodes) {
        Tls tls = settings.tls();
        return NettyServerBuilder.forAddress(
                        settings.grpc(), tls == null ? InsecureServerCredentials.create() : tls.serverCredentials())
                .callExecutor(Gateway::executorFor)
                .addService(service.definition())
                .addServices(forNodes.stream().map(service::forNodesOnly).toList())
                .addService(health.getHealthService())
                .addService(ProtoReflectionServiceV1.newInstance())
                .addService(ProtoReflectionService.newInstance())
                .maxInboundMessageSize(Wire.MAX_MESSAGE_BYTES)
                .maxInboundMetadataSize(MAX_HEADER_BYTES)
                .permitKeepAliveTime(Peers.KEEP_ALIVE_SECONDS / 2, SECONDS)
                .keepAliveTime(6 * Peers.KEEP_ALIVE_SECONDS, SECONDS)
                .build();
    }

    /** A worker's messages only go into the master's queue, so they need no thread. Other calls may block. */
    private static <Q, A> @Nullable Executor executorFor(ServerCall<Q, A> call, Metadata headers) {
        return GridGrpc.SERVICE_NAME.equals(call.getMethodDescriptor().getServiceName()) ? Runnable::run : null;
    }

    private PingResponse ping() {
        return PingResponse.newBuilder()
                .setNode(settings.node())
                .setService(settings.services().get(0))
                .addAllServices(settings.services())
                .setDomain(settings.domain())
                .setReady(readiness.isReady())
                .build();
    }

    private void publishHealth(boolean ready) {
        ServingStatus status = ready ? ServingStatus.SERVING : ServingStatus.NOT_SERVING;
        health.setStatus(HealthStatusManager.SERVICE_NAME_ALL_SERVICES, status);
        health.setStatus(PawlGrpc.SERVICE_NAME, status);
    }

    private static void checkExposure(GatewaySettings settings, @Nullable InetSocketAddress address) {
        if (address == null || settings.tls() != null || settings.allowPlainText()) {
            return;
        }
        if (address.isUnresolved() || !address.getAddress().isLoopbackAddress()) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "passwords would cross the network in plain text on " + address.getHostString()
                            + "; give the node a certificate (pawl init makes them), or set allow-plain-text: true");
        }
    }

    static Refusal cannotListen(InetSocketAddress address, IOException cause) {
        return new Refusal(
                Reason.BAD_REQUEST,
                "cannot listen on %s:%d (%s); stop what uses the port, or choose another"
                        .formatted(
                                address.getHostString(),
                                address.getPort(),
                                Throwables.getRootCause(cause).getMessage()));
    }
}
