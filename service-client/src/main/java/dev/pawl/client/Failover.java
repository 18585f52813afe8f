package dev.pawl.client;

import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.nio.NioIoHandler;
import io.grpc.netty.shaded.io.netty.handler.ssl.NotSslRecordException;
import io.grpc.netty.shaded.io.netty.util.concurrent.DefaultThreadFactory;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.net.ssl.SSLPeerUnverifiedException;

/** Sends a request to one address after another until it is answered or refused, or patience runs out. */
final class Failover implements CallChannel {
    private static final Duration SILENCE = Duration.ofSeconds(2);
    private static final Duration SHORTEST_PAUSE = Duration.ofMillis(10);
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(500);
    private static final Duration WORTH_A_NOTICE = Duration.ofSeconds(2);

    /** A connection whose node has no master is made anew after this, so that a load balancer can pick another. */
    private static final Duration LOYALTY = Duration.ofSeconds(1);

    /** Each try of a frozen node costs seconds, so one that was silent is passed over while the cluster replaces it. */
    private static final Duration SHUNNED_FOR = Duration.ofSeconds(10);

    private static final List<Class<?>> NEVER_CONNECTED =
            List.of(ConnectException.class, NoRouteToHostException.class, UnknownHostException.class);

    private final Profile profile;
    private final List<Address> addresses;
    private final Patience patience;
    private final Consumer<String> notices;
    private final Map<Address, AddressChannel> links = new HashMap<>();
    private final Map<Address, Long> foundSilent = new HashMap<>();
    private final EventLoopGroup network;
    private int current;
    private boolean closed;
    private volatile boolean contacted;

    Failover(Profile profile, Patience patience, Consumer<String> notices) {
        if (profile.addresses().isEmpty()) {
            throw new Refusal(Reason.BAD_REQUEST, "the profile has no addresses; add addresses: [HOST:PORT]");
        }
        this.profile = profile;
        this.addresses = profile.addresses().stream().map(Address::parse).toList();
        this.patience = patience;
        this.notices = notices;
        this.network = new MultiThreadIoEventLoopGroup(
                1, new DefaultThreadFactory("pawl-client", true), NioIoHandler.newFactory());
    }

    @Override
    public <Q, A> A call(MethodDescriptor<Q, A> method, Q request, Duration atMost) {
        Outage outage = new Outage(atMost);
        while (true) {
            Address address = currentAddress();
            AddressChannel link = link(address);
            long sent = System.nanoTime();
            try {
                A answer = link.call(method, request, outage.silence());
                contacted = true;
                return answer;
            } catch (StatusRuntimeException e) {
                contacted |= link.isConnected();
                rethrowIfFinal(address, e);
                moveOn(address, link, e.getStatus(), outage.isWorthStaying(link, e.getStatus(), sent));
                outage.endure(address, e.getStatus(), sent);
            }
        }
    }

    private void rethrowIfFinal(Address address, StatusRuntimeException failure) {
        Optional<Refusal> refusal = Wire.decode(failure);
        if (refusal.isPresent()) {
            throw refusal.get();
        }
        Status status = failure.getStatus();
        if (status.getCode() == Status.Code.RESOURCE_EXHAUSTED) {
            throw new Refusal(Reason.LIMIT_EXCEEDED, "the request or its answer is too large: " + describe(status));
        }
        if (status.getCode() == Status.Code.UNIMPLEMENTED) {
            throw new Unreachable(address + " is not the gRPC port of a Pawl node of this version");
        }
        // With several addresses, one node's bad certificate must not hide the others.
        if (addresses.size() == 1 && !contacted && isDistrust(status)) {
            throw new Unreachable(explain(address, status));
        }
    }

    private static boolean isDistrust(Status status) {
        Throwable cause = status.getCause();
        return cause instanceof SSLPeerUnverifiedException
                || (cause != null && cause.getCause() instanceof CertificateException);
    }

    private String explain(Address address, Status status) {
        if (isDistrust(status)) {
            return "the certificate of " + address + " is not trusted for that name (" + describe(status)
                    + "); set ca-file in the profile, or caFile in domains.infa";
        }
        if (status.getCause() instanceof NotSslRecordException) {
            return address + " does not speak TLS (" + describe(status) + "); if that is meant, set tls to false";
        }
        boolean mayWantTls =
                !contacted && wasHungUpOn(status) && !profile.transport().encrypts(address);
        return address + ": " + describe(status) + (mayWantTls ? " (if it serves TLS, set ca-file)" : "");
    }

    /** A TLS server closes on plain text, which shows as a reset or a broken pipe if bytes were still on their way. */
    private static boolean wasHungUpOn(Status status) {
        return Stream.iterate(status.getCause(), Objects::nonNull, Throwable::getCause)
                .noneMatch(cause -> NEVER_CONNECTED.stream().anyMatch(kind -> kind.isInstance(cause)));
    }

    private static String describe(Status status) {
        Throwable cause = status.getCause();
        while (cause != null && cause.getCause() != null) {
            cause = cause.getCause();
        }
        return Optional.ofNullable(cause == null ? status.getDescription() : cause.getMessage())
                .orElse("it closed the connection")
                .lines()
                .findFirst()
                .orElse("");
    }

    private synchronized Address currentAddress() {
        return addresses.get(current);
    }

    private synchronized AddressChannel link(Address address) {
        if (closed) {
            throw new CancellationException("the client was closed");
        }
        return links.computeIfAbsent(address, key -> new AddressChannel(key, profile, network));
    }

    private synchronized void moveOn(Address address, AddressChannel link, Status failure, boolean stay) {
        if (failure.getCode() == Status.Code.DEADLINE_EXCEEDED) {
            foundSilent.put(address, System.nanoTime());
        }
        if (!stay && addresses.get(current).equals(address)) {
            int from = current;
            current = IntStream.rangeClosed(1, addresses.size())
                    .map(step -> (from + step) % addresses.size())
                    .filter(next -> !isShunned(addresses.get(next)))
                    .findFirst()
                    .orElse((from + 1) % addresses.size());
        }
        // A broken link is replaced rather than left to reconnect, as gRPC would wait a second or more before that.
        if ((!link.isConnected() || link.age().compareTo(LOYALTY) > 0) && links.remove(address, link)) {
            link.retire();
        }
    }

    private boolean isShunned(Address address) {
        Long found = foundSilent.get(address);
        return found != null && since(found).compareTo(SHUNNED_FOR) < 0;
    }

    @Override
    public synchronized void close() {
        closed = true;
        links.values().forEach(AddressChannel::close);
        // The JVM delays its exit by 300 ms for a thread that is in native code, as gRPC's shared ones would be.
        network.shutdownGracefully(0, 0, TimeUnit.SECONDS).awaitUninterruptibly(1, TimeUnit.SECONDS);
    }

    private static Duration since(long nanos) {
        return Duration.ofNanos(System.nanoTime() - nanos);
    }

    private static Duration shorter(Duration one, Duration other) {
        return one.compareTo(other) < 0 ? one : other;
    }

    /** The failed tries of one request. */
    private final class Outage {
        private final Duration atMost;
        private int failures;
        private int silences;
        private long began;
        private long quickFailuresBegan;
        private long stayUntil = System.nanoTime();
        private boolean noticed;

        Outage(Duration atMost) {
            this.atMost = atMost;
        }

        /** Grows with each round of silent addresses, so that a cluster that is merely slow is reached in the end. */
        Duration silence() {
            return SILENCE.multipliedBy(1 + Math.min(silences / Math.max(2, addresses.size()), 4));
        }

        /**
         * A node that held the call and then gave it back has seen its master replaced, and is about to know the new
         * one. The next address may be the old master's, which would cost seconds of silence.
         */
        boolean isWorthStaying(AddressChannel link, Status status, long sent) {
            boolean answered = link.isConnected() && status.getCode() == Status.Code.UNAVAILABLE;
            if (answered && since(sent).compareTo(LOYALTY) > 0) {
                stayUntil = System.nanoTime() + LOYALTY.toNanos();
            }
            return answered && System.nanoTime() - stayUntil < 0;
        }

        void endure(Address address, Status status, long sent) {
            if (failures++ == 0) {
                began = System.nanoTime();
            }
            if (failures == 1 || since(sent).compareTo(LOYALTY) > 0) {
                quickFailuresBegan = System.nanoTime();
            }
            if (status.getCode() == Status.Code.DEADLINE_EXCEEDED) {
                silences++;
            }
            Duration limit = shorter(atMost, contacted ? patience.outage() : patience.firstContact());
            if (failures >= addresses.size() && since(began).compareTo(limit) >= 0) {
                throw new Unreachable(
                        "the cluster did not answer for " + limit.toSeconds() + " s; " + explain(address, status),
                        contacted && status.getCode() == Status.Code.DEADLINE_EXCEEDED);
            }
            if (!noticed && since(began).compareTo(WORTH_A_NOTICE) > 0) {
                noticed = true;
                notices.accept("Trying for up to " + limit.toSeconds() + " s; " + explain(address, status));
            }
            if (failures % addresses.size() == 0) {
                pause();
            }
        }

        /** A small share of the time already lost: a failover is barely prolonged, and a long outage costs little. */
        private void pause() {
            Duration pause =
                    shorter(SHORTEST_PAUSE.plus(since(quickFailuresBegan).dividedBy(40)), LONGEST_PAUSE);
            PawlClient.sleep(pause);
        }
    }
}
