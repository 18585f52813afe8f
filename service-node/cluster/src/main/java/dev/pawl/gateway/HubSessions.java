package dev.pawl.gateway;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.Descriptors;
import com.google.protobuf.Message;
import dev.pawl.api.Refusal;
import dev.pawl.api.Troubles;
import dev.pawl.client.CallChannel;
import dev.pawl.client.Patience;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Unreachable;
import dev.pawl.hub.HubAccess;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Storage;
import dev.pawl.v1.Call;
import dev.pawl.v1.Reason;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Token;
import dev.pawl.wire.StoredToken;
import io.grpc.MethodDescriptor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logins to the hub. Each is a file on shared storage, so every node honours it, and its time is that of its last use.
 * Many clients log in for every call and never log out, so these stay out of the accounts.
 */
final class HubSessions {
    private static final Logger LOG = LoggerFactory.getLogger(HubSessions.class);
    private static final int MOST_LIVE = 200_000;
    private static final int TOUCHES = 60;
    private static final Duration SWEPT_EVERY = Duration.ofMinutes(1);
    private static final Duration PAUSE = Duration.ofMillis(100);

    private final Path directory;
    private final Authenticator authenticator;
    private final Api api;
    private final Duration idle;
    private final InstantSource clock;
    private final AtomicLong nextSweep = new AtomicLong();
    private volatile int live;

    HubSessions(Storage storage, Authenticator authenticator, Api api, Duration idle, InstantSource clock) {
        this.directory = storage.usersDirectory().resolve(Storage.HUB_LOGINS);
        this.authenticator = authenticator;
        this.api = api;
        this.idle = idle;
        this.clock = clock;
    }

    /** @param requestId from a load balancer, the same each time that it sends a request again */
    HubAccess access(String address, Optional<String> requestId) {
        return new Access(address, requestId);
    }

    private Path file(String session, String note) {
        return directory.resolve(
                HexFormat.of().formatHex(PasswordHashes.digest(session).toByteArray()) + note);
    }

    private Duration age(Path file) throws IOException {
        return Duration.between(Files.getLastModifiedTime(file).toInstant(), clock.instant());
    }

    private void sweep() {
        int kept = 0;
        try {
            for (Path file : DurableFiles.list(directory)) {
                Path session =
                        file.resolveSibling(String.valueOf(file.getFileName()).replaceFirst("\\..*", ""));
                try {
                    if (Files.notExists(session) || age(session).compareTo(idle) > 0) {
                        Files.deleteIfExists(file);
                    } else {
                        kept++;
                    }
                } catch (NoSuchFileException ended) {
                    LOG.trace("Another node has removed {}", file);
                }
            }
            live = kept;
        } catch (IOException e) {
            LOG.warn("The hub's old logins cannot be removed: {}", e.toString());
        }
    }

    /** Does the work again while there is no master, no storage or no directory. */
    private static <T> T patiently(Duration patience, Callable<T> work) {
        long end = System.nanoTime() + patience.toNanos();
        while (true) {
            try {
                return work.call();
            } catch (HubAccess.NoSession e) {
                throw e;
            } catch (Exception e) {
                Throwable cause = e instanceof ExecutionException && e.getCause() != null ? e.getCause() : e;
                if (e instanceof InterruptedException || Thread.currentThread().isInterrupted()) {
                    throw new Unreachable("this node" + Troubles.SHUTTING_DOWN);
                }
                Futures.refusal(cause).ifPresent(refusal -> {
                    throw refusal;
                });
                if (System.nanoTime() - end > 0) {
                    throw new Unreachable(Futures.outage(cause));
                }
                Uninterruptibles.sleepUninterruptibly(PAUSE);
            }
        }
    }

    private final class Access implements HubAccess {
        private final String address;
        private final Optional<String> requestId;

        Access(String address, Optional<String> requestId) {
            this.address = address;
            this.requestId = requestId;
        }

        @Override
        public String logIn(String user, String password) {
            return patiently(Patience.DEFAULT.firstContact(), () -> {
                Principal principal = authenticator.byPassword(user, password, address);
                String session = PasswordHashes.generate();
                DurableFiles.createDirectories(directory);
                if (nextSweep.getAndUpdate(
                                next -> next > clock.millis() ? next : clock.millis() + SWEPT_EVERY.toMillis())
                        <= clock.millis()) {
                    CompletableFuture.runAsync(HubSessions.this::sweep);
                }
                if (live >= MOST_LIVE) {
                    throw new Refusal(
                            Reason.LIMIT_EXCEEDED,
                            "the hub holds at most " + MOST_LIVE + " logins; log out, or lower hub-session-idle");
                }
                Files.write(
                        file(session, ""),
                        StoredToken.newBuilder()
                                .setToken(Token.newBuilder().setUser(principal.name()))
                                .setDigest(authenticator.proof(principal, password))
                                .build()
                                .toByteArray());
                authenticator.recordLogin(principal.name(), address, Audit.DONE);
                return session;
            });
        }

        @Override
        public void logOut(String session) {
            patiently(Patience.DEFAULT.firstContact(), () -> Files.deleteIfExists(file(session, "")));
        }

        @Override
        public PawlClient client(String session) {
            return new PawlClient(
                    new CallChannel() {
                        @Override
                        @SuppressWarnings("unchecked") // An RPC's answer has its method's type.
                        public <Q, A> A call(MethodDescriptor<Q, A> method, Q request, Duration atMost) {
                            Rpc rpc = Rpc.named(Objects.requireNonNull(method.getBareMethodName()));
                            return (A) patiently(Collections.min(List.of(atMost, Patience.DEFAULT.outage())), () -> {
                                Principal principal =
                                        session.isEmpty() && rpc.rule().scope() == AccessRule.Scope.OPEN
                                                ? Principal.NOBODY
                                                : principal(session);
                                return api.call(principal, rpc, identified((Message) request, principal))
                                        .get();
                            });
                        }
                    },
                    Patience.DEFAULT);
        }

        @Override
        public void note(String session, String key, String value) {
            patiently(Patience.DEFAULT.firstContact(), () -> Files.writeString(file(session, "." + key), value));
        }

        @Override
        public Optional<String> noted(String session, String key) {
            Path file = file(session, "." + key);
            return patiently(
                    Patience.DEFAULT.firstContact(),
                    () -> Files.notExists(file) ? Optional.empty() : Optional.of(Files.readString(file)));
        }

        private Principal principal(String session) throws IOException {
            Path file = file(session, "");
            try {
                Duration age = age(file);
                StoredToken stored = StoredToken.parseFrom(Files.readAllBytes(file));
                if (age.compareTo(idle) > 0) {
                    throw new NoSession();
                }
                if (age.compareTo(idle.dividedBy(TOUCHES)) > 0) {
                    Files.setLastModifiedTime(file, FileTime.from(clock.instant()));
                }
                return authenticator
                        .byProof(stored.getToken().getUser(), stored.getDigest(), address)
                        .orElseThrow(NoSession::new);
            } catch (NoSuchFileException e) {
                throw new NoSession();
            } catch (Refusal refusal) {
                // It must not come back when its user does.
                Files.deleteIfExists(file);
                throw refusal;
            }
        }

        /** A change that a load balancer sends twice happens once. */
        private Message identified(Message request, Principal principal) {
            Descriptors.FieldDescriptor field = request.getDescriptorForType().findFieldByName("request_id");
            return requestId
                    .filter(id -> field != null)
                    .map(id -> HexFormat.of()
                            .formatHex(PasswordHashes.digest(principal.name() + "\n" + id)
                                    .toByteArray()))
                    .map(id -> request instanceof StartRunRequest start
                            ? start.toBuilder()
                                    .setCall(Call.newBuilder().setClient(id).setNumber(1))
                                    .build()
                            : request.toBuilder().setField(field, id).build())
                    .orElse(request);
        }
    }
}
