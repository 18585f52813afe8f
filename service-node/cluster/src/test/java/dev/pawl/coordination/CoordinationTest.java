package dev.pawl.coordination;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.wire.Member;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CoordinationTest {
    private final Set<String> tombstones = ConcurrentHashMap.newKeySet();
    private final List<String> events = new CopyOnWriteArrayList<>();
    private final List<Coordination> nodes = new ArrayList<>();
    // Longer than any wait here, so that no test passes because a zkSession ran out.
    private Duration zkSessionTimeout = Duration.ofSeconds(60);
    private TestZooKeeper zooKeeper;

    @BeforeEach
    void startZooKeeper(@TempDir Path directory) throws Exception {
        zooKeeper = new TestZooKeeper(directory);
    }

    @AfterEach
    void stop() {
        nodes.forEach(Coordination::close);
        zooKeeper.close();
    }

    @Test
    void tombstoneElectsTheNextNodeWithoutATimeout() {
        Coordination a = join("a");
        Coordination b = join("b");
        assertThat(b.leader()).contains(a.self());
        assertThat(b.isGone(a.self().getIncarnation())).isFalse();

        tombstones.add(a.self().getIncarnation());

        // This node is not really dead, and makes its znodes again until it has seen its own tombstone.
        await().until(() -> events.contains("b elected")
                && Stream.of(a, b).allMatch(node -> node.members().equals(List.of(b.self()))));
        assertThat(b.isGone(a.self().getIncarnation())).isTrue();
        assertThat(a.renewLease(a.self().getIncarnation())).isFalse();
    }

    @Test
    void requeuedNodeGoesToTheBackAndWinsAgainWhenTheOtherWithdraws() {
        Coordination a = join("a");
        Coordination b = join("b");

        a.requeue();
        await().until(() -> a.leader().orElseThrow().equals(b.self()) && events.contains("b elected"));
        b.withdraw();

        await().untilAsserted(() ->
                assertThat(events).containsExactlyInAnyOrder("a elected", "b elected", "b superseded", "a elected"));
        assertThat(a.members()).containsExactly(a.self(), b.self());
    }

    @Test
    void restartedNodeIsNotHeldUpByItsOldZnodes() throws Exception {
        try (Znodes leftovers = new Znodes(zooKeeper.settings(zkSessionTimeout), () -> {})) {
            leftovers.start();
            await().until(leftovers::isConnected);
            for (Znodes.Folder folder : Znodes.Folder.values()) {
                leftovers.list(folder);
                leftovers.add(
                        folder,
                        Member.newBuilder().setName("a").setIncarnation("old").build());
            }

            Coordination a = join("a");

            assertThat(a.leader()).contains(a.self());
            assertThat(a.isGone("old")).isTrue();
        }
    }

    @Test
    void expiredZkSessionKeepsTheIncarnationButNeverGetsItsLeaseZnodeBack() {
        Coordination a = join("a");
        Member self = a.self();
        assertThat(a.renewLease(self.getIncarnation())).isTrue();

        zooKeeper.expireEveryZkSession();
        Coordination b = join("b");

        await().until(() ->
                a.members().equals(List.of(self, b.self())) && b.members().contains(self));
        assertThat(a.renewLease(self.getIncarnation())).isFalse();
    }

    @Test
    void leaderStandsThroughAnOutageAndMembersReturnToAnEmptyZooKeeper() throws Exception {
        zkSessionTimeout = Duration.ofSeconds(2);
        Coordination a = join("a");

        zooKeeper.close();
        await().until(() -> !a.isConnected());
        assertThat(a.leader()).contains(a.self());
        assertThat(a.isGone("anybody")).isFalse();
        assertThat(events).containsExactly("a elected");
        zooKeeper.startEmpty();
        Coordination b = join("b");

        await().until(() -> a.members().size() == 2 && a.leader().equals(b.leader()));
    }

    @Test
    void newIncarnationReplacesTheOld() {
        Coordination a = join("a");
        Member old = a.self();

        Member renewed = a.reincarnate();

        await().until(() -> a.members().equals(List.of(renewed)));
        assertThat(a.renewLease(old.getIncarnation())).isFalse();
        assertThat(a.renewLease(renewed.getIncarnation())).isTrue();
    }

    @Test
    void znodesAreClosedToClientsWithoutTheSecret() throws Exception {
        join("a");
        try (ZooKeeper stranger = new ZooKeeper(zooKeeper.address(), 10_000, event -> {})) {
            assertThatThrownBy(() -> stranger.getChildren("/pawl-test/election", false))
                    .isInstanceOf(KeeperException.NoAuthException.class);
        }
    }

    private Coordination join(String name) {
        Coordination node = new Coordination(
                zooKeeper.settings(zkSessionTimeout),
                Member.newBuilder().setName(name).build(),
                tombstones::contains);
        node.addCandidate(new Candidate() {
            @Override
            public void elected() {
                events.add(name + " elected");
            }

            @Override
            public void superseded() {
                events.add(name + " superseded");
            }
        });
        nodes.add(node);
        node.start();
        await().until(() -> node.members().contains(node.self()));
        return node;
    }

    private static ConditionFactory await() {
        return Awaitility.await().pollInterval(Duration.ofMillis(10)).atMost(Duration.ofSeconds(30));
    }
}
