package dev.pawl.master;

import static dev.pawl.v1.Status.ABORTED;
import static dev.pawl.v1.Status.STOPPED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.v1.Status;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FromWorker;
import dev.pawl.wire.Heartbeat;
import dev.pawl.wire.Hello;
import dev.pawl.wire.Member;
import dev.pawl.wire.Progress;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import dev.pawl.wire.ToWorker;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** One incarnation of a worker, which keeps the protocol and leaves the doing of work to {@link SimulatedWork}. */
final class SimulatedWorker {
    static final int LEASE_MILLIS = 5000;

    final String node;
    final String incarnation;
    final Map<Long, SimulatedWork.Execution> live = new TreeMap<>();
    boolean dead;
    /** It reaches storage and its targets, but neither the master nor ZooKeeper. */
    boolean cutOff;

    boolean leaving;
    double load;

    private final SimulatedWorld world;
    private final SimulatedWork work;
    private final int slots;
    private final List<String> resources;
    private final Set<Long> started = new HashSet<>();
    private final Map<Long, Result> unacknowledged = new TreeMap<>();
    private Link link;
    private long lastRenewal;
    private long lastHeartbeat;

    /** A stream. Its messages arrive in order, some time later, unless it has ended. */
    private final class Link implements WorkerLink {
        final SimulatedMaster master;
        boolean open = true;
        long busyUntil;

        Link(SimulatedMaster master) {
            this.master = master;
        }

        void carry(Runnable arrival) {
            busyUntil = Math.max(busyUntil, world.steady + world.random.nextInt(3));
            world.after(busyUntil - world.steady, () -> {
                if (link == this && open && !cutOff && !dead) {
                    arrival.run();
                }
            });
        }

        @Override
        public void send(ToWorker message) {
            carry(() -> receive(message));
        }

        @Override
        public void close(String why) {
            open = false;
        }
    }

    SimulatedWorker(SimulatedWorld world, SimulatedWork work, String node, int slots, List<String> resources) {
        this.world = world;
        this.work = work;
        this.node = node;
        this.slots = slots;
        this.resources = resources;
        this.incarnation = node + "-" + world.random.nextInt(Integer.MAX_VALUE);
        this.lastRenewal = world.steady;
    }

    SimulatedWorker next() {
        return new SimulatedWorker(world, work, node, slots, resources);
    }

    /** @param leased whether the watchdog enforces the lease */
    void live(SimulatedMaster master, boolean leased) {
        if (dead) {
            return;
        }
        if (!world.revocations.contains(incarnation)) {
            lastRenewal = world.steady;
        }
        if (leased && world.steady - lastRenewal >= LEASE_MILLIS) {
            // The machine may be gone whole, so there need be no tombstone.
            die(world.random.nextBoolean());
        } else if (cutOff || world.revocations.contains(incarnation)) {
            link = null;
        } else if (link == null || !link.open || link.master != master) {
            link = new Link(master);
            send(FromWorker.newBuilder()
                    .setHello(Hello.newBuilder()
                            .setMember(Member.newBuilder().setName(node).setIncarnation(incarnation))
                            .setSlots(slots)
                            .addAllResources(resources)
                            .setLeaseMillis(LEASE_MILLIS)
                            .setHeartbeat(heartbeat())
                            .addAllLiveTokens(live.keySet())
                            .addAllResults(unacknowledged.values())));
        } else if (world.steady - lastHeartbeat >= 500) {
            send(FromWorker.newBuilder().setHeartbeat(heartbeat()));
        }
    }

    void die(boolean tombstone) {
        dead = true;
        live.values().forEach(SimulatedWork.Execution::vanish);
        live.clear();
        world.withoutZnode.add(incarnation);
        if (tombstone) {
            world.tombstones.add(incarnation);
            if (link != null) {
                link.master.master.workers().ended(link);
            }
        }
    }

    /** Ends the sessions that share its runner. With others there, the loss is nobody's fault. */
    void loseRunner() {
        List<SimulatedWork.Execution> lost = live.values().stream()
                .filter(each -> each.dispatch.getWork().hasSession() && !each.dispatch.getAlone())
                .toList();
        lost.forEach(each -> each.end(each.result(Status.TERMINATED)
                .setError("the runner died")
                .setRunnerLost(true)
                .setPlanned(lost.size() > 1)));
    }

    void progress(Progress progress) {
        send(FromWorker.newBuilder().setProgress(progress));
    }

    void report(Result result) {
        live.remove(result.getToken());
        unacknowledged.put(result.getToken(), result);
        if (link == null) {
            world.storedResults
                    .computeIfAbsent(incarnation, none -> new ArrayList<>())
                    .add(result);
        }
        send(FromWorker.newBuilder().setResult(result));
    }

    private Heartbeat heartbeat() {
        lastHeartbeat = world.steady;
        return Heartbeat.newBuilder().setLeaving(leaving).setLoad(load).build();
    }

    private void send(FromWorker.Builder message) {
        Link used = link;
        if (used != null) {
            used.carry(() -> used.master.master.workers().received(used, message.build()));
        }
    }

    private void receive(ToWorker message) {
        switch (message.getKindCase()) {
            case DISPATCH -> {
                Dispatch dispatch = message.getDispatch();
                assertThat(dispatch.getIncarnation()).isEqualTo(incarnation);
                if (started.add(dispatch.getToken())) {
                    live.put(dispatch.getToken(), work.start(this, dispatch));
                }
            }
            case SIGNAL -> {
                Signal signal = message.getSignal();
                if (live.containsKey(signal.getToken())) {
                    live.get(signal.getToken()).signal(signal.getKind());
                } else if (started.add(signal.getToken())) {
                    report(Result.newBuilder()
                            .setToken(signal.getToken())
                            .setStatus(signal.getKind() == Signal.Kind.STOP ? STOPPED : ABORTED)
                            .build());
                }
            }
            case ACKNOWLEDGED -> unacknowledged.remove(message.getAcknowledged());
            case PROBE ->
                send(FromWorker.newBuilder()
                        .setProbe(message.getProbe().toBuilder()
                                .setVisible(!message.getProbe().getDirectory().contains("local"))));
            case WELCOME, KIND_NOT_SET -> {}
        }
    }
}
