package dev.pawl.gateway;

import com.google.protobuf.Message;
import dev.pawl.wire.Caller;
import java.util.concurrent.CompletableFuture;

/** A way to the master's half of the public API. */
@FunctionalInterface
public interface MasterCalls {
    /**
     * Fails with a {@link dev.pawl.api.Refusal}, or with the gRPC status UNAVAILABLE when there is no master there.
     * The future is cancelled when the caller has gone.
     *
     * @param caller the master keeps the call within this caller's folders
     * @param method the bare name, such as StartRun
     */
    CompletableFuture<Message> call(Caller caller, String method, Message request);
}
