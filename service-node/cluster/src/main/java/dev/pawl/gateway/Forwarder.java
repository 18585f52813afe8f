package dev.pawl.gateway;

import com.google.protobuf.Message;
import dev.pawl.api.Refusal;
import dev.pawl.api.Troubles;
import dev.pawl.client.Wire;
import dev.pawl.wire.Caller;
import dev.pawl.wire.Member;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.ProtoUtils;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Passes a call to the master, on this node or another. It tries once: repeating is the client's business. */
final class Forwarder implements MasterCalls {
    /** On a forwarded call. Only a node's word for it is taken. */
    static final Metadata.Key<Caller> CALLER =
            Metadata.Key.of("pawl-caller-bin", ProtoUtils.metadataMarshaller(Caller.getDefaultInstance()));

    private static final long LIMIT_SECONDS = 55;

    private final String node;
    private final Election election;
    private final MasterCalls local;
    private final Peers peers;
    private final Map<CompletableFuture<Message>, Member> inFlight = new ConcurrentHashMap<>();
    private volatile boolean closed;

    Forwarder(String node, Election election, MasterCalls local, Peers peers) {
        this.node = node;
        this.election = election;
        this.local = local;
        this.peers = peers;
        election.onChange().accept(() -> inFlight.forEach(this::endIfReplaced));
    }

    @Override
    public CompletableFuture<Message> call(Caller caller, String method, Message request) {
        Member master = election.leader().get().orElse(null);
        if (master == null) {
            return CompletableFuture.failedFuture(unavailable(node + " knows of no master; is ZooKeeper up?"));
        }
        CompletableFuture<Message> answer = new CompletableFuture<>();
        if (master.getName().equals(node)) {
            Futures.pipe(local.call(caller, method, request), answer);
        } else {
            send(master, caller, Rpc.named(method), request, answer);
        }
        inFlight.put(answer, master);
        answer.whenComplete((message, failure) -> inFlight.remove(answer));
        endIfReplaced(answer, master);
        return answer;
    }

    /** Ends the calls in flight, so that their clients go to another node at once. */
    void close() {
        closed = true;
        inFlight.forEach(this::endIfReplaced);
    }

    /** A frozen master would never answer. */
    private void endIfReplaced(CompletableFuture<Message> answer, Member master) {
        if (closed) {
            answer.completeExceptionally(unavailable(node + Troubles.SHUTTING_DOWN));
        } else if (!election.leader().get().equals(Optional.of(master))) {
            answer.completeExceptionally(unavailable("the master " + master.getName() + " has been replaced"));
        }
    }

    private void send(Member master, Caller caller, Rpc rpc, Message request, CompletableFuture<Message> answer) {
        CallOptions options = CallOptions.DEFAULT.withDeadlineAfter(LIMIT_SECONDS, TimeUnit.SECONDS);
        // Outside the incoming call's context: a change goes on when its client hangs up, and is audited.
        Context previous = Context.ROOT.attach();
        ClientCall<Message, Message> call;
        try {
            call = peers.channel(master.getAddress()).newCall(rpc.method(), options);
        } finally {
            Context.ROOT.detach(previous);
        }
        Metadata headers = new Metadata();
        headers.put(CALLER, caller);
        call.start(new Reply(master, answer), headers);
        call.request(1);
        call.sendMessage(request);
        call.halfClose();
        answer.whenComplete((message, failure) -> {
            if (failure != null) {
                call.cancel("no longer wanted", null);
            }
        });
    }

    private static StatusRuntimeException unavailable(String why) {
        return Status.UNAVAILABLE.withDescription(why).asRuntimeException();
    }

    private static final class Reply extends ClientCall.Listener<Message> {
        private final Member master;
        private final CompletableFuture<Message> answer;
        private @Nullable Message message;

        Reply(Member master, CompletableFuture<Message> answer) {
            this.master = master;
            this.answer = answer;
        }

        @Override
        public void onMessage(Message received) {
            message = received;
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            if (status.isOk() && message != null) {
                answer.complete(message);
                return;
            }
            Optional<Refusal> refusal = Wire.decode(status.asRuntimeException(trailers));
            String why = status.getCause() == null
                    ? status.getDescription()
                    : status.getCause().getMessage();
            answer.completeExceptionally(
                    refusal.isPresent()
                            ? refusal.get()
                            : unavailable("the master " + master.getName()
                                    + (status.getCause() == null && status.getCode() == Status.Code.UNAVAILABLE
                                            ? " says: "
                                            : " does not answer: ")
                                    + why));
        }
    }
}
