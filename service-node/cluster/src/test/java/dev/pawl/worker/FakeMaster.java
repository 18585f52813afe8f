package dev.pawl.worker;

import static dev.pawl.worker.WorkerFixture.await;

import dev.pawl.coordination.Coordination;
import dev.pawl.coordination.ZooKeeperSettings;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FromWorker;
import dev.pawl.wire.GridGrpc;
import dev.pawl.wire.Hello;
import dev.pawl.wire.Member;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import dev.pawl.wire.ToWorker;
import dev.pawl.wire.Welcome;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/** Stands in the election, welcomes a worker, records what it says, and does only what a test tells it to. */
final class FakeMaster extends GridGrpc.GridImplBase implements AutoCloseable {
    final Queue<FromWorker> received = new ConcurrentLinkedQueue<>();
    final AtomicInteger endedStreams = new AtomicInteger();
    final Coordination coordination;
    volatile long epoch;
    volatile Hello hello;

    private final Server server;
    private StreamObserver<ToWorker> worker;

    FakeMaster(String name, long epoch, ZooKeeperSettings zooKeeper) throws IOException {
        this.epoch = epoch;
        server = NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0))
                .addService(this)
                .build()
                .start();
        Member member = Member.newBuilder()
                .setName(name)
                .setAddress("127.0.0.1:" + server.getPort())
                .build();
        coordination = new Coordination(zooKeeper, member, incarnation -> false);
        coordination.start();
        await().until(() -> coordination.members().contains(coordination.self()));
    }

    @Override
    public StreamObserver<FromWorker> join(StreamObserver<ToWorker> replies) {
        return new StreamObserver<>() {
            @Override
            public void onNext(FromWorker message) {
                if (message.hasHello()) {
                    synchronized (FakeMaster.this) {
                        worker = replies;
                        send(ToWorker.newBuilder()
                                .setWelcome(Welcome.newBuilder().setEpoch(epoch)));
                        hello = message.getHello();
                    }
                }
                received.add(message);
            }

            @Override
            public void onError(Throwable cause) {
                endedStreams.incrementAndGet();
            }

            @Override
            public void onCompleted() {
                endedStreams.incrementAndGet();
            }
        };
    }

    String incarnation() {
        return await().until(() -> hello, known -> known != null).getMember().getIncarnation();
    }

    synchronized void send(ToWorker.Builder message) {
        worker.onNext(message.build());
    }

    void dispatch(Dispatch.Builder dispatch) {
        send(ToWorker.newBuilder().setDispatch(dispatch.setIncarnation(incarnation())));
    }

    void signal(long token, Signal.Kind kind) {
        incarnation();
        send(ToWorker.newBuilder().setSignal(Signal.newBuilder().setToken(token).setKind(kind)));
    }

    Result run(Dispatch.Builder dispatch) {
        dispatch(dispatch);
        return result(dispatch.getToken());
    }

    Result result(long token) {
        return await().until(() -> results(token), found -> !found.isEmpty()).get(0);
    }

    List<Result> results(long token) {
        return received.stream()
                .filter(FromWorker::hasResult)
                .map(FromWorker::getResult)
                .filter(result -> result.getToken() == token)
                .toList();
    }

    @Override
    public void close() {
        server.shutdownNow();
        coordination.close();
    }
}
