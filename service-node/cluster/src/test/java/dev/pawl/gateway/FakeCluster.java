package dev.pawl.gateway;

import com.google.protobuf.Message;
import dev.pawl.api.Refusal;
import dev.pawl.client.Login;
import dev.pawl.client.Patience;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Profile;
import dev.pawl.client.Transport;
import dev.pawl.hub.HubSettings;
import dev.pawl.storage.Storage;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Role;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import dev.pawl.v1.User;
import dev.pawl.wire.Caller;
import dev.pawl.wire.GridGrpc;
import dev.pawl.wire.Member;
import io.grpc.MethodDescriptor;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;

/** Real gateways on loopback and real storage, in front of a master and an election that the test plays. */
final class FakeCluster implements AutoCloseable {
    static final String SECRET = "the cluster secret";

    record Received(String node, Caller caller, String method, Message request) {}

    final Storage storage;
    final Login administrator;
    final List<Received> received = new CopyOnWriteArrayList<>();
    volatile Function<Received, CompletableFuture<Message>> master = FakeCluster::answer;
    volatile Duration clockAhead = Duration.ZERO;

    private final Map<String, Gateway> gateways = new ConcurrentHashMap<>();
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private final List<AutoCloseable> open = new ArrayList<>();
    private volatile Optional<Member> leader = Optional.empty();

    FakeCluster(Path directory) throws IOException {
        storage = Storage.create(directory.resolve("storage"), "test");
        administrator = Login.password("admin", new Accounts(storage).resetAdministrator("admin"));
    }

    FakeCluster start(String... names) {
        for (String name : names) {
            start(name, "127.0.0.1", null, SECRET);
        }
        elect(names[0]);
        return this;
    }

    void start(String name, String host, Tls tls, String secret) {
        InetSocketAddress anyPort = new InetSocketAddress(host, 0);
        Peers peers = keep(new Peers(secret, tls));
        MasterCalls calls = (caller, method, request) -> {
            Received call = new Received(name, caller, method, request);
            // The readiness probe is nobody's.
            if (caller.getUser().isEmpty()) {
                return answer(call);
            }
            received.add(call);
            return master.apply(call);
        };
        Gateway gateway = new Gateway(
                new GatewaySettings(
                        name,
                        List.of("pawl"),
                        "local",
                        anyPort,
                        anyPort,
                        tls,
                        false,
                        new HubSettings(null, Optional.empty(), Duration.ofHours(1), ZoneOffset.UTC),
                        List.of()),
                storage,
                new Election(() -> leader, listeners::add),
                peers,
                new Gateway.LocalMaster(calls, List.of(new GridGrpc.GridImplBase() {})),
                new Gateway.Metrics(new SimpleMeterRegistry(), () -> "metrics"),
                () -> Instant.now().plus(clockAhead));
        gateway.start();
        gateways.put(name, keep(gateway));
    }

    void elect(String name) {
        leader = Optional.of(
                Member.newBuilder().setName(name).setAddress(address(name)).build());
        listeners.forEach(Runnable::run);
    }

    Gateway gateway(String name) {
        return gateways.get(name);
    }

    String address(String name) {
        return "127.0.0.1:" + gateway(name).grpcPort();
    }

    PawlClient client(String node, Login login) {
        return client(new Profile(List.of(address(node)), login, Transport.AUTOMATIC), Duration.ofSeconds(60));
    }

    PawlClient client(Profile profile, Duration patience) {
        return keep(new PawlClient(profile, Patience.of(patience), notice -> {}));
    }

    /** With a generated password, which takes no time to check. */
    Login user(String name, Role role, String folder) throws IOException {
        Accounts accounts = new Accounts(storage);
        Login login = Login.password(name, accounts.resetAdministrator(name));
        User.Builder user = User.newBuilder().setName(name);
        if (role != Role.ROLE_UNSPECIFIED) {
            user.addGrantsBuilder().setRole(role).setFolder(folder);
        }
        accounts.update(name, account -> account.setUser(user));
        return login;
    }

    <T extends AutoCloseable> T keep(T resource) {
        open.add(0, resource);
        return resource;
    }

    /** Every run is number 7, has succeeded, and is in the folder sales. */
    static CompletableFuture<Message> answer(Received call) {
        var marshaller = (MethodDescriptor.PrototypeMarshaller<Message>)
                Rpc.named(call.method()).method().getResponseMarshaller();
        Message empty = marshaller.getMessagePrototype();
        if (!(empty instanceof Run)) {
            return CompletableFuture.completedFuture(empty);
        }
        if (!call.caller().getAllFolders() && !call.caller().getFoldersList().contains("sales")) {
            return CompletableFuture.failedFuture(new Refusal(Reason.NOT_PERMITTED, "not in sales"));
        }
        return CompletableFuture.completedFuture(Run.newBuilder()
                .setId(7)
                .setWorkflow("sales/wf")
                .setStatus(Status.SUCCEEDED)
                .setOsProfile("etl")
                .build());
    }

    @Override
    public void close() throws Exception {
        for (AutoCloseable resource : open) {
            resource.close();
        }
    }
}
