package dev.pawl.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.v1.Status;
import dev.pawl.wire.ToWorker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class LeaseTest extends WorkerFixture {
    private static final Duration SHORT = Duration.ofSeconds(2);
    private static final String OUTLASTS_THE_LEASE = "sleep 3";

    @Test
    void killedNodeLeavesNoDescendantAndThenATombstone() throws Exception {
        Process node = process(LONG, "");
        master.dispatch(command(1, UNRULY));
        List<Long> pids = awaitPids(7);
        List<ProcessHandle> children = node.children().toList();

        node.destroyForcibly();

        await().until(() -> storage.incarnations().isDead(master.incarnation()));
        assertThat(pids).noneMatch(WorkerFixture::isRunning);
        await().until(() -> children.stream().noneMatch(child -> isRunning(child.pid())));
    }

    @Test
    void frozenNodeLosesItsChildrenAndComesBackAsANewIncarnation() throws Exception {
        Process node = process(SHORT, "");
        String first = master.incarnation();
        master.dispatch(command(1, UNRULY));
        List<Long> pids = awaitPids(7);

        signal("STOP", node.pid());
        await().until(() -> storage.incarnations().isDead(first));
        assertThat(pids).noneMatch(WorkerFixture::isRunning);
        signal("CONT", node.pid());

        assertComesBack(first);
    }

    @Test
    void withoutTheLeaseAFrozenNodesChildrenRunOn() throws Exception {
        Process node = process(Duration.ofMillis(500), "lease");
        master.dispatch(command(1, "echo $$ >> pids; sleep 1.5; echo on > ran"));
        awaitPids(1);

        signal("STOP", node.pid());

        await().untilAsserted(() -> assertThat(lines("ran")).containsExactly("on"));
    }

    @Test
    void storageAloneKeepsTheLease() throws Exception {
        node(SHORT);
        master.incarnation();

        zooKeeper.close();

        assertThat(master.run(command(1, OUTLASTS_THE_LEASE)).getStatus()).isEqualTo(Status.SUCCEEDED);
    }

    @Test
    void zooKeeperAloneKeepsTheLeaseButWithNeitherItLapses() throws Exception {
        node(SHORT);
        String first = master.incarnation();
        Path incarnations = storage.incarnations().tombstone(first).getParent();

        Files.move(incarnations, home.resolve("unmounted"));
        assertThat(master.run(command(1, OUTLASTS_THE_LEASE)).getStatus()).isEqualTo(Status.SUCCEEDED);
        master.send(ToWorker.newBuilder().setAcknowledged(1));
        master.dispatch(command(2, UNRULY));
        List<Long> pids = awaitPids(7);
        zooKeeper.close();

        await().until(() -> pids.stream().noneMatch(WorkerFixture::isRunning));
        Files.move(home.resolve("unmounted"), incarnations);
        zooKeeper.start();
        await().until(() ->
                storage.incarnations().isDead(first) && !master.incarnation().equals(first));
        assertThat(master.results(2)).isEmpty();
    }

    @Test
    void revokedIncarnationEndsItself() throws Exception {
        node(Duration.ofSeconds(5));
        String first = master.incarnation();
        master.dispatch(command(1, UNRULY));
        List<Long> pids = awaitPids(7);

        storage.incarnations().revoke(first);

        await().until(() -> storage.incarnations().isDead(first));
        assertThat(pids).noneMatch(WorkerFixture::isRunning);
        assertComesBack(first);
    }

    @Test
    void nodeWhoseWatchdogDiesDoesItsJobAndStartsAnother() throws Exception {
        node(LONG);
        String first = master.incarnation();
        master.dispatch(command(1, UNRULY));
        List<Long> pids = awaitPids(7);

        ProcessHandle.current()
                .children()
                .filter(child -> child.info().commandLine().orElse("").contains(first + ".dead"))
                .findFirst()
                .orElseThrow()
                .destroyForcibly();

        await().until(() -> storage.incarnations().isDead(first));
        assertThat(pids).noneMatch(WorkerFixture::isRunning);
        assertComesBack(first);
    }

    private void assertComesBack(String first) {
        await().until(() -> !master.incarnation().equals(first));
        assertThat(master.hello.getLiveTokensList()).isEmpty();
        assertThat(master.run(command(2, "true")).getStatus()).isEqualTo(Status.SUCCEEDED);
        // The command did not fail: it was lost, which the tombstone says.
        assertThat(master.results(1)).isEmpty();
    }
}
