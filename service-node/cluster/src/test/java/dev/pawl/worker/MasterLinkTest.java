package dev.pawl.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.v1.Status;
import dev.pawl.wire.FromWorker;
import dev.pawl.wire.Probe;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import dev.pawl.wire.ToWorker;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class MasterLinkTest extends WorkerFixture {
    private static final String UNTIL_GO = "echo $$ >> pids; until [ -e go ]; do sleep 0.02; done";

    private WorkerNode node;

    @BeforeEach
    void startNode() throws IOException {
        node = node(LONG);
    }

    @Test
    void tokenStartsAtMostOnce() {
        master.signal(2, Signal.Kind.KILL);
        master.run(command(1, "echo one >> ran"));
        master.dispatch(command(1, "echo unacknowledged >> ran"));
        await().until(() -> master.results(1).size() == 2);
        master.send(ToWorker.newBuilder().setAcknowledged(1));
        master.dispatch(command(1, "echo acknowledged >> ran"));
        master.dispatch(command(2, "echo signalled >> ran"));
        master.send(ToWorker.newBuilder()
                .setDispatch(command(3, "echo stranger >> ran").setIncarnation("other")));

        master.run(command(4, "sleep 0.1; echo last >> ran"));

        assertThat(lines("ran")).containsExactly("one", "last");
        assertThat(master.result(2).getStatus()).isEqualTo(Status.ABORTED);
    }

    @Test
    void newMasterAdoptsLiveAttemptsAndUnacknowledgedResults() throws IOException {
        FakeMaster next = master("next", 6);
        master.run(command(1, "true"));
        master.send(ToWorker.newBuilder().setAcknowledged(1));
        master.run(command(2, "exit 9"));
        master.dispatch(command(3, UNTIL_GO));
        awaitPids(1);

        master.close();

        assertThat(next.incarnation()).isEqualTo(master.incarnation());
        assertThat(next.hello.getLiveTokensList()).containsExactly(3L);
        assertThat(next.hello.getResultsList()).extracting(Result::getToken).containsExactly(2L);
        Files.createFile(home.resolve("go"));
        assertThat(next.result(3).getStatus()).isEqualTo(Status.SUCCEEDED);
    }

    @Test
    void masterOfALowerEpochIsRefused() throws IOException {
        FakeMaster stale = master("stale", 4);
        await().until(node.worker::isConnected);

        master.coordination.withdraw();

        await().until(() -> stale.endedStreams.get() >= 2);
        assertThat(node.worker.isConnected()).isFalse();
        stale.epoch = 6;
        await().until(node.worker::isConnected);
    }

    @Test
    void workerThatHasLostZooKeeperStillFindsTheNewMaster() throws IOException {
        FakeMaster next = master("next", 6);
        master.run(command(1, "sleep 0.2"));

        zooKeeper.close();
        master.close();

        assertThat(next.incarnation()).isEqualTo(master.incarnation());
    }

    @Test
    void resultThatNoMasterAcknowledgesIsStored() throws IOException {
        master.run(command(1, "true"));
        master.dispatch(command(2, UNTIL_GO));
        awaitPids(1);
        master.close();
        Files.createFile(home.resolve("go"));

        await().untilAsserted(() -> assertThat(storage.incarnations().results(master.incarnation()))
                .extracting(Result::getToken)
                .containsExactlyInAnyOrder(1L, 2L));
    }

    @Test
    void probeSaysWhetherTheNodeSeesADirectory() {
        master.incarnation();
        master.send(ToWorker.newBuilder().setProbe(Probe.newBuilder().setId(1).setDirectory(home.toString())));
        master.send(ToWorker.newBuilder().setProbe(Probe.newBuilder().setId(2).setDirectory(home + "/gone")));

        await().untilAsserted(() -> assertThat(master.received)
                .filteredOn(FromWorker::hasProbe)
                .extracting(reply ->
                        reply.getProbe().getId() + " " + reply.getProbe().getVisible())
                .containsExactlyInAnyOrder("1 true", "2 false"));
    }

    @Test
    void shutdownLetsShortWorkFinishAndReportsTheRestAsPlanned() throws IOException {
        master.dispatch(command(1, UNTIL_GO));
        master.dispatch(command(2, "echo $$ >> pids; sleep 300"));
        master.dispatch(session(3, "batch"));
        master.dispatch(session(4, "feed"));
        awaitPids(2);
        await().until(() ->
                master.received.stream().filter(FromWorker::hasProgress).count() >= 2);

        CompletableFuture<Void> down = CompletableFuture.runAsync(() -> node.worker.shutdown(Duration.ofSeconds(2)));
        await().until(() -> master.received.stream()
                .anyMatch(message -> message.getHeartbeat().getLeaving()));
        master.dispatch(command(5, "true"));
        Files.createFile(home.resolve("go"));
        down.join();

        assertThat(master.result(1).getStatus()).isEqualTo(Status.SUCCEEDED);
        for (long token = 2; token <= 5; token++) {
            assertThat(master.result(token))
                    .extracting(Result::getStatus, Result::getPlanned, Result::getDrained)
                    .containsExactly(Status.TERMINATED, true, false);
        }
        assertThat(storage.incarnations().isDead(master.incarnation())).isTrue();
        assertThat(storage.incarnations().results(master.incarnation())).hasSize(5);
    }
}
