package dev.pawl.client;

import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.Optional;

/** How credentials and refusals travel in gRPC's headers and trailers. Both ends use it. */
public final class Wire {
    public static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

    /** The largest request or answer. */
    public static final int MAX_MESSAGE_BYTES = 64 << 20;

    private static final Metadata.Key<String> REASON = Metadata.Key.of("pawl-reason", Metadata.ASCII_STRING_MARSHALLER);

    /** Trailers hold 8 KiB, and one character can take nine bytes there. */
    private static final int MAX_ENCODED_DESCRIPTION = 6000;

    private Wire() {}

    public static StatusRuntimeException encode(Refusal refusal) {
        Metadata trailers = new Metadata();
        trailers.put(REASON, refusal.reason().name());
        return status(refusal.reason())
                .withDescription(shorten(refusal.getMessage()))
                .asRuntimeException(trailers);
    }

    /** The refusal that a failed call carries; empty when the call was lost instead. */
    public static Optional<Refusal> decode(Throwable failure) {
        return Optional.ofNullable(Status.trailersFromThrowable(failure))
                .map(trailers -> trailers.get(REASON))
                .map(Reason.getDescriptor()::findValueByName)
                .map(reason -> new Refusal(
                        Reason.valueOf(reason),
                        String.valueOf(Status.fromThrowable(failure).getDescription())));
    }

    private static Status status(Reason reason) {
        return switch (reason) {
            case NOT_FOUND -> Status.NOT_FOUND;
            case BAD_REQUEST, PARAMETER_FILE_MISSING, PARAMETER_MISSING -> Status.INVALID_ARGUMENT;
            case START_REFUSED, WRONG_STATE -> Status.FAILED_PRECONDITION;
            case NOT_PERMITTED -> Status.PERMISSION_DENIED;
            case LIMIT_EXCEEDED -> Status.RESOURCE_EXHAUSTED;
            case UNAUTHENTICATED -> Status.UNAUTHENTICATED;
            case INTERNAL_FAULT, REASON_UNSPECIFIED, UNRECOGNIZED -> Status.INTERNAL;
        };
    }

    private static String shorten(String message) {
        int bytes = 0;
        for (int index = 0; index < message.length(); index++) {
            char next = message.charAt(index);
            bytes += next < ' ' || next > '}' || next == '%' ? 9 : 1;
            if (bytes > MAX_ENCODED_DESCRIPTION) {
                return message.substring(0, index) + "...";
            }
        }
        return message;
    }
}
