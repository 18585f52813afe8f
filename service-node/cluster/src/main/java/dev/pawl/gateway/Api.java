package dev.pawl.gateway;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.protobuf.Message;
import dev.pawl.api.Refusal;
import dev.pawl.v1.DeployResponse;
import dev.pawl.v1.Fault;
import dev.pawl.v1.Reason;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.wire.Caller;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The path of every user's call, over gRPC or HTTP: check the rule, have it answered, count it and audit it. */
final class Api {
    private static final String UNAVAILABLE = "UNAVAILABLE";

    private final MasterCalls master;
    private final OwnCalls own;
    private final Audit audit;
    private final MeterRegistry meters;

    /** A client repeats a request many times during one failover; the audit trail needs that once. */
    private final Cache<List<String>, Boolean> inDoubt =
            CacheBuilder.newBuilder().maximumSize(10_000).build();

    Api(MasterCalls master, OwnCalls own, Audit audit, MeterRegistry meters) {
        this.master = master;
        this.own = own;
        this.audit = audit;
        this.meters = meters;
    }

    /** May block on storage. Cancelling the answer ends a wait, but never a change. */
    CompletableFuture<Message> call(Principal principal, Rpc rpc, Message request) {
        CompletableFuture<Message> work = begin(principal, rpc, request);
        CompletableFuture<Message> answer = new CompletableFuture<>();
        work.whenComplete((message, failure) -> {
            Optional<Refusal> refusal = failure == null ? Optional.empty() : Futures.refusal(failure);
            String outcome = failure == null
                    ? outcomeOf(message)
                    : refusal.map(found -> found.reason().name()).orElse(UNAVAILABLE);
            meters.counter("pawl.calls", "method", rpc.name(), "outcome", outcome)
                    .increment();
            record(principal, rpc, request, message, outcome).whenComplete((done, unrecorded) -> {
                if (failure == null && unrecorded != null) {
                    answer.completeExceptionally(unrecorded);
                } else if (failure == null) {
                    answer.complete(message);
                } else {
                    answer.completeExceptionally(refusal.isPresent() ? refusal.get() : failure);
                }
            });
        });
        if (!rpc.rule().audited()) {
            answer.whenComplete((message, failure) -> work.cancel(false));
        }
        return answer;
    }

    /** A deployment is the one call whose refusal is an answer, since that lists every fault. */
    private static String outcomeOf(Message answer) {
        boolean refused = answer instanceof DeployResponse deploy
                && !deploy.getFaultsList().stream().allMatch(Fault::getWarning);
        return refused ? Reason.BAD_REQUEST.name() : Audit.DONE;
    }

    private CompletableFuture<Message> begin(Principal principal, Rpc rpc, Message request) {
        try {
            Caller caller = principal.authorise(rpc);
            if (request instanceof StartRunRequest start) {
                principal.checkMayRunAs(start.getOsProfile());
            }
            if (rpc.rule().audited()) {
                audit.checkWritable();
            }
            Optional<Message> answer = own.answer(principal, caller, rpc, request);
            return answer.map(CompletableFuture::completedFuture)
                    .orElseGet(() -> master.call(caller, rpc.name(), request));
        } catch (IOException | RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private CompletableFuture<?> record(
            Principal principal, Rpc rpc, Message request, @Nullable Message answer, String outcome) {
        boolean lost = outcome.equals(UNAVAILABLE);
        if (!rpc.rule().audited() || (lost && wasInDoubt(principal, rpc, request))) {
            return CompletableFuture.completedFuture(Audit.DONE);
        }
        return audit.record(() -> AuditEvents.of(principal, rpc, request, answer, lost ? Audit.UNKNOWN : outcome));
    }

    private boolean wasInDoubt(Principal principal, Rpc rpc, Message request) {
        List<String> key = List.of(principal.name(), rpc.name(), Integer.toString(request.hashCode()));
        return inDoubt.asMap().put(key, true) != null;
    }
}
