package dev.pawl.app.node;

import dev.pawl.coordination.Coordination;
import dev.pawl.threads.Threads;
import dev.pawl.wire.Member;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A node that starts neither stands for election nor takes work until it has tried the storage with each node that is
 * there already. One that does not answer holds it up only briefly, and is tried for as long as it is a member.
 */
final class Admission {
    private static final Logger LOG = LoggerFactory.getLogger(Admission.class);
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Duration PAUSE = Duration.ofSeconds(2);

    private final Coordination coordination;
    private final StorageProbes probes;
    private final CompletableFuture<Void> joined = new CompletableFuture<>();
    private final CompletableFuture<String> refusal = new CompletableFuture<>();

    /** Make it before the coordination starts. */
    Admission(Coordination coordination, StorageProbes probes) {
        this.coordination = coordination;
        this.probes = probes;
        coordination.holdBack();
        coordination.addListener(() -> joined.complete(null));
        joined.thenRun(this::tryPeers);
    }

    /** Completes, with the reason, if this node must not stay. */
    CompletableFuture<String> refusal() {
        return refusal;
    }

    private void tryPeers() {
        CompletableFuture<?>[] firstTries = coordination.members().stream()
                .filter(peer -> !peer.getName().equals(coordination.self().getName()))
                .map(this::begin)
                .toArray(CompletableFuture[]::new);
        CompletableFuture.allOf(firstTries)
                .completeOnTimeout(null, PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .thenRun(() -> {
                    if (!refusal.isDone()) {
                        coordination.admit();
                    }
                });
    }

    private CompletableFuture<Void> begin(Member peer) {
        CompletableFuture<Void> firstTry = new CompletableFuture<>();
        Threads.named("admission")
                .newThread(() -> {
                    while (!settles(peer) && coordination.members().contains(peer)) {
                        firstTry.complete(null);
                        LockSupport.parkNanos(PAUSE.toNanos());
                    }
                    firstTry.complete(null);
                })
                .start();
        return firstTry;
    }

    private boolean settles(Member peer) {
        try {
            probes.writeFor(peer)
                    .or(() -> probes.between(peer, coordination.self()))
                    .ifPresent(refusal::complete);
            return true;
        } catch (IOException | StatusRuntimeException e) {
            LOG.debug("Storage could not be tried with {}", peer.getName(), e);
            // A node of release 0.1.0 cannot take part.
            return Status.fromThrowable(e).getCode() == Status.Code.UNIMPLEMENTED;
        }
    }
}
