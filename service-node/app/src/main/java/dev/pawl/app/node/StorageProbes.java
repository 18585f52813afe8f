package dev.pawl.app.node;

import dev.pawl.storage.Coherence;
import dev.pawl.storage.Storage;
import dev.pawl.wire.Member;
import dev.pawl.wire.ProbeFile;
import dev.pawl.wire.ProbeSight;
import dev.pawl.wire.ProbeVerdict;
import dev.pawl.wire.StorageProbeGrpc;
import io.grpc.Channel;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * Tries the {@link Coherence} of storage between this host and a node, and answers the nodes that do the same. A try
 * that a node or the storage does not let finish throws, and proves nothing.
 */
public final class StorageProbes extends StorageProbeGrpc.StorageProbeImplBase {
    private static final int LIMIT_SECONDS = 10;

    private final Storage storage;
    private final Member self;
    private final Function<String, Channel> peers;

    public StorageProbes(Storage storage, Member self, Function<String, Channel> peers) {
        this.storage = storage;
        this.self = self;
        this.peers = peers;
    }

    /** What goes wrong when this host writes, and the node reads. */
    public Optional<String> writeFor(Member reader) throws IOException {
        return new Coherence(storage)
                .check(file -> stub(reader).look(file))
                .map(fault -> "after " + self.getName() + " had written to " + storage.root() + ", " + reader.getName()
                        + " " + fault + ". " + Coherence.SETTINGS);
    }

    /** What goes wrong between two nodes. */
    public Optional<String> between(Member writer, Member reader) {
        return Optional.of(stub(writer).check(reader).getFault()).filter(fault -> !fault.isEmpty());
    }

    @Override
    public void look(ProbeFile file, StreamObserver<ProbeSight> reply) {
        answer(reply, () -> new Coherence(storage).look(file));
    }

    @Override
    public void check(Member reader, StreamObserver<ProbeVerdict> reply) {
        answer(
                reply,
                () -> ProbeVerdict.newBuilder()
                        .setFault(writeFor(reader).orElse(""))
                        .build());
    }

    private StorageProbeGrpc.StorageProbeBlockingStub stub(Member node) {
        return StorageProbeGrpc.newBlockingStub(peers.apply(node.getAddress()))
                .withDeadlineAfter(LIMIT_SECONDS, TimeUnit.SECONDS);
    }

    private static <T> void answer(StreamObserver<T> reply, Callable<T> work) {
        try {
            reply.onNext(work.call());
            reply.onCompleted();
        } catch (Exception e) {
            reply.onError(Status.UNAVAILABLE.withDescription(e.toString()).asRuntimeException());
        }
    }
}
