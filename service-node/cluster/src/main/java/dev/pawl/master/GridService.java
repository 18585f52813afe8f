package dev.pawl.master;

import dev.pawl.storage.Incarnations;
import dev.pawl.wire.FromWorker;
import dev.pawl.wire.GridGrpc;
import dev.pawl.wire.ToWorker;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The gRPC end of the workers' streams. It is called on a network thread, so it never blocks. */
final class GridService extends GridGrpc.GridImplBase {
    private final Supplier<CompletableFuture<Master>> master;
    private final Incarnations incarnations;

    GridService(Supplier<CompletableFuture<Master>> master, Incarnations incarnations) {
        this.master = master;
        this.incarnations = incarnations;
    }

    @Override
    public StreamObserver<FromWorker> join(StreamObserver<ToWorker> responses) {
        // Without a handler, a message to a worker that has gone would throw on the loop.
        ((io.grpc.stub.ServerCallStreamObserver<ToWorker>) responses).setOnCancelHandler(() -> {});
        return new Stream(responses, master.get());
    }

    private final class Stream implements StreamObserver<FromWorker>, WorkerLink {
        private final StreamObserver<ToWorker> responses;
        private CompletableFuture<Master> delivered;
        private final CompletableFuture<Boolean> lifetime = new CompletableFuture<>();
        private boolean closed;

        Stream(StreamObserver<ToWorker> responses, CompletableFuture<Master> master) {
            this.responses = responses;
            this.delivered = master;
            master.thenCompose(serving -> serving.loop().failOnClose(lifetime))
                    .whenComplete((none, error) -> close("this node is not the master"));
        }

        @Override
        public void onNext(FromWorker message) {
            if (message.hasHello()) {
                String incarnation = message.getHello().getMember().getIncarnation();
                delivered = delivered.thenCompose(serving -> serving.loop().offLoop(() -> admit(incarnation, serving)));
            }
            deliver(workers -> workers.received(this, message));
        }

        @Override
        public void onError(Throwable cause) {
            onCompleted();
        }

        @Override
        public void onCompleted() {
            deliver(workers -> workers.ended(this));
        }

        @Override
        public synchronized void send(ToWorker message) {
            if (!closed) {
                responses.onNext(message);
            }
        }

        @Override
        public synchronized void close(String why) {
            if (!closed) {
                closed = true;
                responses.onError(
                        io.grpc.Status.UNAVAILABLE.withDescription(why).asRuntimeException());
                lifetime.complete(true);
            }
        }

        /** In order, also while the takeover is still going on. */
        private void deliver(Consumer<Workers> action) {
            delivered = delivered.thenApply(serving -> {
                action.accept(serving.workers());
                return serving;
            });
        }

        private Master admit(String incarnation, Master serving) {
            if (isGivenUp(incarnation)) {
                close("this incarnation has been given up");
                throw Loop.notMaster();
            }
            return serving;
        }

        /** An earlier master may have revoked it. If storage cannot say, the lease still holds it to that. */
        private boolean isGivenUp(String incarnation) {
            try {
                return incarnations.isRevoked(incarnation) || incarnations.isDead(incarnation);
            } catch (IOException e) {
                return false;
            }
        }
    }
}
