package dev.pawl.client;

import io.grpc.MethodDescriptor;
import java.time.Duration;

/** A way to a cluster that repeats a request until it is answered or refused. */
public interface CallChannel extends AutoCloseable {
    /** @param atMost shortens the patience, for a request that is safe to repeat only for so long */
    <Q, A> A call(MethodDescriptor<Q, A> method, Q request, Duration atMost);

    @Override
    default void close() {}
}
