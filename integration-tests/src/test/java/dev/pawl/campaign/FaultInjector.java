package dev.pawl.campaign;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.Network;
import dev.pawl.harness.Postgres;
import java.net.Socket;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Does harm, one fault at a time or two that overlap, and mends it.
 * Each fault is recorded with the tasks that it may rightly interrupt.
 */
final class FaultInjector {
    enum Kind {
        KILL_NODE,
        FREEZE_NODE,
        KILL_RUNNERS,
        FREEZE_RUNNERS,
        KILL_ZOOKEEPER,
        KILL_ZOOKEEPER_LEADER,
        FREEZE_ZOOKEEPER,
        FREEZE_ALL_ZOOKEEPERS,
        /** From the other hosts, but not from the clients, the database and the broker. */
        PARTITION,
        DEAF,
        MUTE,
        CUT_FROM_ZOOKEEPER,
        CUT_MASTER_FROM_ZOOKEEPER,
        RESTART_DATABASE,
        STALL_STORAGE,
        FILL_STORAGE
    }

    /** @param nodes those that it makes unhealthy */
    record Fault(Kind kind, List<String> nodes, Instant from, Instant until) {}

    private record Blow(Kind kind, int host, long millis) {
        boolean isCut() {
            return Set.of(Kind.PARTITION, Kind.DEAF, Kind.MUTE).contains(kind);
        }

        /** Whether the two could not be done side by side. */
        boolean clashesWith(Blow other) {
            return Stream.of("STORAGE", "KILL_ZOOKEEPER", kind.name())
                    .anyMatch(word ->
                            kind.name().contains(word) && other.kind.name().contains(word));
        }
    }

    private static final String PEERS =
            "{ " + Site.HOSTS.stream().map(Network::address).collect(Collectors.joining(", ")) + " }";
    private static final Set<Kind> HARMLESS_TO_NODES = EnumSet.of(
            Kind.KILL_ZOOKEEPER,
            Kind.KILL_ZOOKEEPER_LEADER,
            Kind.CUT_FROM_ZOOKEEPER,
            Kind.CUT_MASTER_FROM_ZOOKEEPER,
            Kind.FREEZE_ZOOKEEPER,
            Kind.FREEZE_ALL_ZOOKEEPERS,
            Kind.RESTART_DATABASE,
            Kind.STALL_STORAGE,
            Kind.FILL_STORAGE);

    private final Site site;
    private final Postgres postgres;
    private final Random random;
    private final ExecutorService hands = Executors.newCachedThreadPool();
    /** Each kind comes once before any comes again. */
    private final List<Kind> deck = new ArrayList<>();

    private final List<Fault> done = new ArrayList<>();

    FaultInjector(Site site, Postgres postgres, long seed) {
        this.site = site;
        this.postgres = postgres;
        this.random = new Random(seed);
    }

    List<Fault> done() {
        return done;
    }

    /**
     * @param lasting how long a fault that can last does; by default mostly briefly, and sometimes past every timeout
     */
    void inject(List<Kind> kinds, Optional<Duration> lasting, boolean inPairs) throws Exception {
        List<Blow> blows = new ArrayList<>(List.of(draw(kinds, lasting)));
        if (inPairs) {
            Blow second = draw(kinds, lasting);
            if (second.clashesWith(blows.get(0))) {
                deck.add(second.kind());
            } else {
                blows.add(second);
            }
        }
        Instant from = Instant.now();
        List<Future<Boolean>> struck = new ArrayList<>();
        for (Blow blow : blows) {
            // The second comes while the first lasts, or while the cluster gets over it.
            Thread.sleep(struck.isEmpty() ? 0 : random.nextLong(blows.get(0).millis()));
            struck.add(hands.submit(() -> strike(blow.kind(), blow.host(), blow.millis())));
        }
        for (Future<Boolean> each : struck) {
            each.get();
        }
        site.awaitWhole();
        for (int i = 0; i < blows.size(); i++) {
            Blow blow = blows.get(i);
            if (struck.get(i).get()) {
                done.add(new Fault(blow.kind(), victimsOf(blow, blows), from, Instant.now()));
                System.out.printf(
                        "%4d %s %s%s, host %d, %d ms%n",
                        done.size(), from, i == 0 ? "" : "and ", blow.kind(), blow.host(), blow.millis());
            } else {
                deck.add(0, blow.kind());
            }
        }
    }

    /** A node renews its lease through ZooKeeper or through storage, and so loses it when both are away. */
    private static List<String> victimsOf(Blow blow, List<Blow> together) {
        if (blow.kind() == Kind.STALL_STORAGE
                && together.stream().anyMatch(other -> other.kind().name().contains("ZOOKEEPER") || other.isCut())) {
            return Site.HOSTS.stream().map(Network::address).toList();
        }
        return HARMLESS_TO_NODES.contains(blow.kind()) ? List.of() : List.of(Network.address(blow.host()));
    }

    private Blow draw(List<Kind> kinds, Optional<Duration> lasting) {
        if (deck.isEmpty()) {
            deck.addAll(kinds);
            Collections.shuffle(deck, random);
        }
        Kind kind = deck.remove(0);
        int any = Site.HOSTS.get(random.nextInt(Site.HOSTS.size()));
        int chosen = random.nextInt(3) == 0 || kind == Kind.CUT_MASTER_FROM_ZOOKEEPER ? site.master() : any;
        long drawn = random.nextInt(6) == 0 ? 6000 + random.nextInt(8000) : 200 + random.nextInt(1500);
        return new Blow(
                kind,
                kind == Kind.KILL_ZOOKEEPER_LEADER ? site.zooKeeperLeader() : chosen,
                lasting.map(Duration::toMillis).orElse(drawn));
    }

    /** Says whether there was anything to strike. */
    private boolean strike(Kind kind, int host, long millis) throws Exception {
        switch (kind) {
            case KILL_NODE -> restart("node", host);
            case KILL_ZOOKEEPER, KILL_ZOOKEEPER_LEADER -> restart("zookeeper", host);
            case FREEZE_NODE -> freeze(List.of(site.process("node", host).toHandle()), millis);
            case FREEZE_ZOOKEEPER ->
                freeze(List.of(site.process("zookeeper", host).toHandle()), millis);
            case FREEZE_ALL_ZOOKEEPERS ->
                freeze(
                        Site.HOSTS.stream()
                                .map(each -> site.process("zookeeper", each).toHandle())
                                .toList(),
                        millis);
            case FREEZE_RUNNERS -> {
                return freeze(site.runners(host), millis);
            }
            case KILL_RUNNERS -> {
                return site.runners(host).stream()
                                .filter(ProcessHandle::destroyForcibly)
                                .count()
                        > 0;
            }
            case PARTITION ->
                cut(host, millis, "input", "iif eth0 ip saddr " + PEERS, "output", "oif eth0 ip daddr " + PEERS);
            case DEAF -> cut(host, millis, "input", "iif eth0 ip saddr " + PEERS);
            case MUTE -> cut(host, millis, "output", "oif eth0 ip daddr " + PEERS);
            case CUT_FROM_ZOOKEEPER, CUT_MASTER_FROM_ZOOKEEPER -> cut(host, millis, "output", "tcp dport 2181");
            case RESTART_DATABASE -> postgres.restart();
            case STALL_STORAGE ->
                site.onDisk("fsfreeze --freeze .; sleep " + millis / 1000.0 + "; fsfreeze --unfreeze .");
            case FILL_STORAGE ->
                site.onDisk("fallocate -l 1G ballast; ! dd if=/dev/zero of=rest bs=4k && sleep " + millis / 1000.0
                        + " && rm ballast rest");
        }
        return true;
    }

    private void restart(String program, int host) throws InterruptedException {
        Process process = site.process(program, host);
        assertThat(process.isAlive())
                .as("%s %d has lived until now", program, host)
                .isTrue();
        process.destroyForcibly().waitFor();
        site.start(program, host);
        int port = program.equals("node") ? 7450 : 2181;
        await(program + " to listen")
                .ignoreExceptions()
                .untilAsserted(() -> new Socket(Network.address(host), port).close());
    }

    private boolean freeze(List<ProcessHandle> processes, long millis) throws InterruptedException {
        List<ProcessHandle> frozen =
                processes.stream().filter(process -> signal("STOP", process)).toList();
        Thread.sleep(frozen.isEmpty() ? 0 : millis);
        frozen.forEach(process -> signal("CONT", process));
        return !frozen.isEmpty();
    }

    private void cut(int host, long millis, String... hooksAndRules) throws InterruptedException {
        String table = "cut" + Thread.currentThread().getId();
        for (int i = 0; i < hooksAndRules.length; i += 2) {
            site.drop(host, table, hooksAndRules[i], hooksAndRules[i + 1]);
        }
        Thread.sleep(millis);
        site.mend(host, table);
    }

    private static boolean signal(String name, ProcessHandle process) {
        return Command.of("kill", "-" + name, process.pid()).run().exitCode() == 0;
    }
}
