package dev.pawl.master;

import dev.pawl.coordination.Coordination;
import io.grpc.Channel;
import io.grpc.StatusRuntimeException;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthGrpc;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * Listens to the master while this node stands by. If this node takes over from a master that went silent, it has by
 * then not heard from it for a zkSession already, and need not wait that long a second time.
 */
final class LeaderWatch {
    static final Duration PERIOD = Duration.ofMillis(500);

    private final Coordination coordination;
    private final Function<String, Channel> peers;
    private final Map<String, Duration> silences = new ConcurrentHashMap<>();

    LeaderWatch(Coordination coordination, Function<String, Channel> peers) {
        this.coordination = coordination;
        this.peers = peers;
    }

    /** By incarnation. */
    Map<String, Duration> silences() {
        return Map.copyOf(silences);
    }

    /** Call this once a period. Unanswered calls are counted, and not time, which passes in a frozen node too. */
    void ping() {
        coordination
                .leader()
                .filter(leader -> !leader.equals(coordination.self()))
                .ifPresent(leader -> {
                    silences.keySet().retainAll(Set.of(leader.getIncarnation()));
                    try {
                        HealthGrpc.newBlockingStub(peers.apply(leader.getAddress()))
                                .withWaitForReady()
                                .withDeadlineAfter(PERIOD.toMillis(), TimeUnit.MILLISECONDS)
                                .check(HealthCheckRequest.getDefaultInstance());
                        silences.clear();
                    } catch (StatusRuntimeException e) {
                        if (e.getStatus().getCode() == io.grpc.Status.Code.DEADLINE_EXCEEDED) {
                            silences.merge(leader.getIncarnation(), PERIOD, Duration::plus);
                        }
                    }
                });
    }

    /** What was witnessed serves one takeover. */
    void forget() {
        silences.clear();
    }
}
