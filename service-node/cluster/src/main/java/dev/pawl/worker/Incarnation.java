package dev.pawl.worker;

import dev.pawl.access.UserFiles;
import dev.pawl.ids.FenceToken;
import dev.pawl.storage.Incarnations;
import dev.pawl.v1.Status;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FromWorker;
import dev.pawl.wire.Heartbeat;
import dev.pawl.wire.Hello;
import dev.pawl.wire.Member;
import dev.pawl.wire.Probe;
import dev.pawl.wire.Progress;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import dev.pawl.wire.ToWorker;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One life of the worker. A token is unknown, then live, then finished with a result, then acknowledged; a signal for
 * an unknown token takes it straight to finished. It never goes back, so it starts at most once.
 */
final class Incarnation implements MasterLink.Party {
    private static final Logger LOG = LoggerFactory.getLogger(Incarnation.class);
    private static final Duration ACKNOWLEDGEMENT_PATIENCE = Duration.ofMillis(300);
    private static final int TOKENS_PER_PAGE = 4096;

    private static final class Finished {
        private final Result result;
        private final long time = System.nanoTime();
        private volatile boolean stored;

        Finished(Result result) {
            this.result = result;
        }
    }

    private final Member member;
    private final WorkerSettings settings;
    private final Incarnations storage;
    private final Execution execution;
    private final Executor threads;
    private final ScratchDirectory scratch;
    private final Lease lease;
    private final Runners runners;
    private final MasterLink link;
    private final AtomicBoolean storing = new AtomicBoolean();

    private final Map<Long, BitSet> seen = new HashMap<>();
    private final Map<FenceToken, RunningAttempt> live = new LinkedHashMap<>();
    private final Map<FenceToken, Finished> finished = new LinkedHashMap<>();
    private boolean leaving;

    Incarnation(
            Member member,
            WorkerSettings settings,
            Incarnations storage,
            Execution execution,
            MasterLink.Network network,
            Executor threads)
            throws IOException {
        this.member = member;
        this.settings = settings;
        this.storage = storage;
        this.execution = execution;
        this.threads = threads;
        this.scratch = new ScratchDirectory(settings.scratch());
        this.lease = new Lease(storage.tombstone(name()), scratch.path(), settings.lease());
        this.runners = new Runners(settings, execution.areas(), lease, scratch, threads);
        threads.execute(scratch::removeThoseOfDeadProcesses);
        this.link = new MasterLink(network, name(), this);
    }

    String name() {
        return member.getIncarnation();
    }

    Lease lease() {
        return lease;
    }

    Runners runners() {
        return runners;
    }

    MasterLink link() {
        return link;
    }

    synchronized int liveAttempts() {
        return live.size();
    }

    @Override
    public synchronized Hello hello() {
        return Hello.newBuilder()
                .setMember(member)
                .setSlots(settings.slots())
                .addAllResources(settings.resources())
                .addAllLiveTokens(live.keySet().stream().map(FenceToken::value).toList())
                .addAllResults(
                        finished.values().stream().map(each -> each.result).toList())
                .setLeaseMillis((int) settings.lease().toMillis())
                .setStartedMillis(ManagementFactory.getRuntimeMXBean().getStartTime())
                .setHeartbeat(heartbeat())
                .build();
    }

    @Override
    public synchronized void receive(ToWorker message) {
        switch (message.getKindCase()) {
            case WELCOME -> live.values().forEach(attempt -> attempt.progress().ifPresent(this::report));
            case DISPATCH -> start(message.getDispatch());
            case SIGNAL -> signal(message.getSignal());
            case ACKNOWLEDGED -> {
                finished.remove(new FenceToken(message.getAcknowledged()));
                notifyAll();
            }
            case EXPECT_SESSIONS -> threads.execute(runners::keepOneReady);
            case PROBE -> threads.execute(() -> answer(message.getProbe()));
            case KIND_NOT_SET -> LOG.warn("The master sent a message that this version does not know");
        }
    }

    /** The periodic duties. None of them blocks. */
    void tick() {
        link.offer(FromWorker.newBuilder().setHeartbeat(heartbeat()));
        if (runners.retireIdle()) {
            threads.execute(runners::keepOneReady);
        }
        if (!unstored(ACKNOWLEDGEMENT_PATIENCE).isEmpty() && storing.compareAndSet(false, true)) {
            threads.execute(() -> {
                unstored(ACKNOWLEDGEMENT_PATIENCE).forEach(this::store);
                storing.set(false);
            });
        }
    }

    /** Takes no more work, stops sessions, lets the rest run for the grace period, and then kills it. */
    synchronized void leave(Duration grace) throws InterruptedException {
        leaving = true;
        link.send(FromWorker.newBuilder().setHeartbeat(heartbeat()));
        live.values().forEach(attempt -> attempt.stop(false));
        await(live::isEmpty, grace);
        live.values().forEach(attempt -> attempt.kill(false));
        await(live::isEmpty, settings.lease());
        await(() -> finished.isEmpty() || !link.isConnected(), ACKNOWLEDGEMENT_PATIENCE);
    }

    /** Kills the children and stops talking to the master. Returns whether no child is left. */
    boolean end() {
        link.close();
        boolean noChildLeft = lease.end();
        runners.retireAll();
        return noChildLeft;
    }

    /** The tombstone makes the master look for results, so they go first. May hang, with storage. */
    void bury(boolean noChildLeft) {
        scratch.remove();
        unstored(Duration.ZERO).forEach(this::store);
        lease.dismissWatchdog(noChildLeft);
    }

    private void start(Dispatch dispatch) {
        FenceToken token = new FenceToken(dispatch.getToken());
        if (!dispatch.getIncarnation().equals(name()) || !lease.holds()) {
            return;
        }
        if (!firstSight(token)) {
            repeatResult(token);
        } else if (leaving) {
            record(execution.planned(Result.newBuilder().setToken(token.value()).build()));
        } else {
            RunningAttempt attempt = new RunningAttempt(dispatch, this::report);
            live.put(token, attempt);
            threads.execute(() -> finish(execution.run(attempt, lease, runners)));
        }
    }

    private void signal(Signal signal) {
        boolean kill = signal.getKind() == Signal.Kind.KILL;
        RunningAttempt attempt = live.get(new FenceToken(signal.getToken()));
        if (attempt != null && kill) {
            attempt.kill(true);
        } else if (attempt != null) {
            attempt.stop(true);
        } else if (firstSight(new FenceToken(signal.getToken()))) {
            record(Result.newBuilder()
                    .setToken(signal.getToken())
                    .setStatus(kill ? Status.ABORTED : Status.STOPPED)
                    .build());
        } else {
            repeatResult(new FenceToken(signal.getToken()));
        }
    }

    /** Tokens are dense, so remembering each costs a bit. */
    private boolean firstSight(FenceToken token) {
        BitSet page = seen.computeIfAbsent(token.value() / TOKENS_PER_PAGE, unused -> new BitSet());
        boolean first = !page.get((int) (token.value() % TOKENS_PER_PAGE));
        page.set((int) (token.value() % TOKENS_PER_PAGE));
        return first;
    }

    private void finish(Result result) {
        Finished unreported = null;
        synchronized (this) {
            live.remove(new FenceToken(result.getToken()));
            // After a lapse a failure may be the watchdog's doing. The master learns of that from the tombstone.
            if (lease.holds() || result.getStatus() == Status.SUCCEEDED) {
                Finished recorded = record(result);
                unreported = link.isConnected() ? null : recorded;
            }
            notifyAll();
        }
        if (unreported != null) {
            store(unreported);
        }
    }

    private Finished record(Result result) {
        Finished recorded = new Finished(result);
        finished.put(new FenceToken(result.getToken()), recorded);
        repeatResult(new FenceToken(result.getToken()));
        return recorded;
    }

    private void repeatResult(FenceToken token) {
        Finished known = finished.get(token);
        if (known != null) {
            link.send(FromWorker.newBuilder().setResult(known.result));
        }
    }

    private void report(Progress progress) {
        link.offer(FromWorker.newBuilder().setProgress(progress));
    }

    private void answer(Probe probe) {
        Probe.Builder answer = probe.toBuilder();
        UserFiles files = settings.userFiles();
        if (!probe.getOsUser().isEmpty()) {
            files.whyUnfit(probe.getOsUser()).ifPresent(answer::setObstacle);
        }
        try {
            Path inside = Path.of(probe.getDirectory(), ".");
            answer.setVisible(files.users()
                    .find(probe.getOsUser())
                    .call(() -> Files.readAttributes(inside, BasicFileAttributes.class)
                            .isDirectory()));
        } catch (IOException unseen) {
            answer.setVisible(false);
        }
        link.send(FromWorker.newBuilder().setProbe(answer));
    }

    private synchronized List<Finished> unstored(Duration age) {
        long now = System.nanoTime();
        return finished.values().stream()
                .filter(each -> !each.stored && now - each.time >= age.toNanos())
                .toList();
    }

    private void store(Finished unreported) {
        try {
            storage.storeResult(name(), unreported.result);
            unreported.stored = true;
        } catch (IOException e) {
            LOG.warn(
                    "Can neither report nor store the result of token {}: {}",
                    unreported.result.getToken(),
                    e.toString());
        }
    }

    private synchronized Heartbeat heartbeat() {
        double load = ManagementFactory.getOperatingSystemMXBean().getSystemLoadAverage();
        return Heartbeat.newBuilder()
                .setLoad(Math.max(0, load) / Runtime.getRuntime().availableProcessors())
                .setClockMillis(System.currentTimeMillis())
                .setLeaving(leaving)
                .build();
    }

    private void await(BooleanSupplier condition, Duration limit) throws InterruptedException {
        long deadline = System.nanoTime() + limit.toNanos();
        while (!condition.getAsBoolean() && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
    }
}
