package dev.pawl.gateway;

import dev.pawl.api.Refusal;
import dev.pawl.api.Troubles;
import dev.pawl.v1.Reason;
import io.grpc.Status;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Joins the futures of calls, and reads their failures. */
final class Futures {
    private static final Logger LOG = LoggerFactory.getLogger(Futures.class);

    private Futures() {}

    /** The source's outcome becomes the target's; a target that ends first cancels the source. */
    static <T> void pipe(CompletableFuture<T> source, CompletableFuture<T> target) {
        source.whenComplete((value, failure) -> {
            if (failure == null) {
                target.complete(value);
            } else {
                target.completeExceptionally(failure);
            }
        });
        target.whenComplete((value, failure) -> source.cancel(false));
    }

    /** The refusal that a failure amounts to, or nothing when the call may succeed if it is sent again. */
    static Optional<Refusal> refusal(Throwable failure) {
        Throwable cause = unwrap(failure);
        if (cause instanceof Refusal refusal) {
            return Optional.of(refusal);
        }
        if (cause instanceof IOException
                || cause instanceof CancellationException
                || Status.fromThrowable(cause).getCode() == Status.Code.UNAVAILABLE) {
            return Optional.empty();
        }
        LOG.error("A call failed", cause);
        return Optional.of(new Refusal(Reason.INTERNAL_FAULT, "a fault in Pawl; the node's log has the details"));
    }

    /** Why a call that is not refused could not be served. */
    static String outage(Throwable failure) {
        Throwable cause = unwrap(failure);
        if (cause instanceof IOException) {
            LOG.warn("Shared storage failed: {}", cause.toString());
            return "this node " + Troubles.STORAGE + ": "
                    + (cause instanceof FileSystemException file
                            ? Objects.requireNonNullElse(
                                    file.getReason(), file.getClass().getSimpleName())
                            : cause.getMessage());
        }
        return Optional.ofNullable(Status.fromThrowable(cause).getDescription()).orElse("the call was cancelled");
    }

    private static Throwable unwrap(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }
}
