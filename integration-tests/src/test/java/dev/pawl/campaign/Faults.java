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
import java.util.stream.Collectors;

/**
 * Does harm, one fault at a time, and mends it. Each fault is recorded with the tasks that it may rightly interrupt.
 */
final class Faults {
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

    /** @param node the one node that it makes unhealthy; empty for none */
    record Fault(Kind kind, String node, Instant from, Instant until) {}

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
    /** Each kind comes once before any comes again. */
    private final List<Kind> deck = new ArrayList<>();

    private final List<Fault> done = new ArrayList<>();

    Faults(Site site, Postgres postgres, long seed) {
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
    void inject(List<Kind> kinds, Optional<Duration> lasting) throws Exception {
        if (deck.isEmpty()) {
            deck.addAll(kinds);
            Collections.shuffle(deck, random);
        }
        Kind kind = deck.get(0);
        int any = Site.HOSTS.get(random.nextInt(Site.HOSTS.size()));
        int chosen = random.nextInt(3) == 0 || kind == Kind.CUT_MASTER_FROM_ZOOKEEPER ? site.master() : any;
        int host = kind == Kind.KILL_ZOOKEEPER_LEADER ? site.zooKeeperLeader() : chosen;
        long drawn = random.nextInt(6) == 0 ? 6000 + random.nextInt(8000) : 200 + random.nextInt(1500);
        long millis = lasting.map(Duration::toMillis).orElse(drawn);
        Instant from = Instant.now();
        if (strike(kind, host, millis)) {
            deck.remove(0);
            site.awaitWhole();
            done.add(new Fault(
                    kind, HARMLESS_TO_NODES.contains(kind) ? "" : Network.address(host), from, Instant.now()));
            System.out.printf("%4d %s %s, host %d, %d ms%n", done.size(), from, kind, host, millis);
        }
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
                site.shell("fsfreeze --freeze mount; sleep " + millis / 1000.0 + "; fsfreeze --unfreeze mount");
            case FILL_STORAGE ->
                site.shell("fallocate -l 1G mount/ballast; ! dd if=/dev/zero of=mount/rest bs=4k && sleep "
                        + millis / 1000.0 + " && rm mount/ballast mount/rest");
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
        for (int i = 0; i < hooksAndRules.length; i += 2) {
            site.drop(host, hooksAndRules[i], hooksAndRules[i + 1]);
        }
        Thread.sleep(millis);
        site.mend(host);
    }

    private static boolean signal(String name, ProcessHandle process) {
        return Command.of("kill", "-" + name, process.pid()).run().exitCode() == 0;
    }
}
