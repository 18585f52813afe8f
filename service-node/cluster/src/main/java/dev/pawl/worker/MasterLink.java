package dev.pawl.worker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pawl.coordination.Coordination;
import dev.pawl.ids.Epoch;
import dev.pawl.wire.FromWorker;
import dev.pawl.wire.GridGrpc;
import dev.pawl.wire.Hello;
import dev.pawl.wire.Member;
import dev.pawl.wire.ToWorker;
import io.grpc.Channel;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An incarnation's stream to whichever node is master. Everything here happens under the incarnation's lock, so a
 * result is either in a stream's Hello or sent on that stream after it.
 */
final class MasterLink {
    private static final Logger LOG = LoggerFactory.getLogger(MasterLink.class);
    // A takeover is quick. When none has come after this many tries, there is no hurry.
    private static final int QUICK_TRIES = 100;
    private static final long QUICK_RETRY_MILLIS = 20;
    private static final long SLOW_RETRY_MILLIS = 200;

    /** The incarnation, which is also the lock. */
    interface Party {
        Hello hello();

        /** Gets only what a master of the highest known epoch sends, starting with its Welcome. */
        void receive(ToWorker message);
    }

    /** What outlives an incarnation. */
    record Network(
            Coordination coordination,
            Function<String, Channel> peers,
            ScheduledExecutorService timer,
            AtomicLong highestEpoch) {}

    private final Network network;
    private final String incarnation;
    private final Party party;
    private final Runnable follow = this::followLeader;
    private @Nullable Stream stream;
    private int failures;
    private boolean retrying;
    private boolean closed;

    MasterLink(Network network, String incarnation, Party party) {
        this.network = network;
        this.incarnation = incarnation;
        this.party = party;
    }

    void start() {
        network.coordination().addListener(follow);
        followLeader();
    }

    /** Whether a master has welcomed this incarnation, on a stream that is still open. */
    boolean isConnected() {
        synchronized (party) {
            return stream != null && stream.welcomed;
        }
    }

    /** For a message that the next Hello makes good, if it is lost. */
    void send(FromWorker.Builder message) {
        synchronized (party) {
            if (stream != null) {
                stream.send(message);
            }
        }
    }

    /** For a message that the next of its kind replaces. It is not piled up for a master that does not read. */
    void offer(FromWorker.Builder message) {
        synchronized (party) {
            if (stream != null && stream.welcomed && stream.isReady()) {
                stream.send(message);
            }
        }
    }

    void close() {
        network.coordination().removeListener(follow);
        synchronized (party) {
            closed = true;
            drop("the incarnation has ended");
        }
    }

    private void followLeader() {
        synchronized (party) {
            Optional<Member> leader = network.coordination().leader();
            if (leader.isPresent() && (stream == null || !stream.master.equals(leader.get()))) {
                failures = 0;
                drop("another node has been elected");
                connect(leader.get());
            }
        }
    }

    private void retry() {
        synchronized (party) {
            retrying = false;
            Coordination coordination = network.coordination();
            List<Member> members = coordination.members();
            if (stream != null) {
                return;
            } else if (coordination.isConnected() || members.isEmpty()) {
                coordination.leader().ifPresent(this::connect);
            } else {
                // There may have been an election that this node could not hear of. Only a master will answer.
                connect(members.get(failures % members.size()));
            }
        }
    }

    private void connect(Member master) {
        if (closed
                || !network.coordination().isAdmitted()
                || !network.coordination().hasJoined(incarnation)) {
            return;
        }
        Stream opened = new Stream(master);
        stream = opened;
        try {
            Channel channel = network.peers().apply(master.getAddress());
            if (channel instanceof ManagedChannel managed) {
                managed.resetConnectBackoff();
            }
            // The stream must not end with whatever call this thread happens to be serving.
            Context.ROOT.run(() -> opened.requests = (ClientCallStreamObserver<FromWorker>)
                    GridGrpc.newStub(channel).join(opened));
            opened.send(FromWorker.newBuilder().setHello(party.hello()));
        } catch (RuntimeException e) {
            opened.onError(e);
        }
    }

    private void drop(String reason) {
        Stream dropped = stream;
        stream = null;
        if (dropped != null && dropped.requests != null) {
            dropped.requests.cancel(reason, null);
        }
    }

    private final class Stream implements StreamObserver<ToWorker> {
        private final Member master;
        private @Nullable ClientCallStreamObserver<FromWorker> requests;
        private boolean welcomed;

        Stream(Member master) {
            this.master = master;
        }

        boolean isReady() {
            return requests != null && requests.isReady();
        }

        void send(FromWorker.Builder message) {
            if (requests != null && stream == this) {
                requests.onNext(message.build());
            }
        }

        @Override
        public void onNext(ToWorker message) {
            synchronized (party) {
                if (stream == this && message.hasWelcome()) {
                    welcome(new Epoch(message.getWelcome().getEpoch()));
                }
                if (stream == this && welcomed) {
                    party.receive(message);
                }
            }
        }

        private void welcome(Epoch epoch) {
            long highest = network.highestEpoch().accumulateAndGet(epoch.value(), Math::max);
            if (epoch.value() < highest) {
                lost("its epoch " + epoch + " is lower than " + highest);
            } else {
                LOG.info("Working for master {}, epoch {}", master.getName(), epoch);
                welcomed = true;
                failures = 0;
            }
        }

        @Override
        public void onError(Throwable cause) {
            Status status = Status.fromThrowable(cause);
            lost(status.getCode() + ": " + status.getDescription());
        }

        @Override
        public void onCompleted() {
            lost("it ended the stream");
        }

        private void lost(String reason) {
            synchronized (party) {
                if (stream != this) {
                    return;
                }
                drop(reason);
                failures++;
                if (welcomed) {
                    LOG.info("Lost master {}: {}", master.getName(), reason);
                } else if (failures == QUICK_TRIES) {
                    LOG.warn("Still no master at {} ({}): {}", master.getName(), master.getAddress(), reason);
                }
                if (!retrying) {
                    retrying = true;
                    long delay = failures < QUICK_TRIES ? QUICK_RETRY_MILLIS : SLOW_RETRY_MILLIS;
                    network.timer().schedule(MasterLink.this::retry, delay, MILLISECONDS);
                }
            }
        }
    }
}
