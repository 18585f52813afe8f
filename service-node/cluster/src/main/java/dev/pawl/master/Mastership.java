package dev.pawl.master;

import com.google.common.collect.Iterables;
import com.google.protobuf.Message;
import dev.pawl.access.UserFiles;
import dev.pawl.coordination.Candidate;
import dev.pawl.coordination.Coordination;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.engine.Engine;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.storage.Journal;
import dev.pawl.storage.Storage;
import dev.pawl.threads.Threads;
import dev.pawl.wire.Caller;
import dev.pawl.wire.Entry;
import dev.pawl.wire.Frame;
import io.grpc.BindableService;
import io.grpc.Channel;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This node as a candidate: it is master whenever it wins the election and storage lets it be. */
public final class Mastership implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Mastership.class);
    private static final Duration REHEARSAL_PERIOD = Duration.ofSeconds(20);
    private static final Duration FIRST_REHEARSAL = Duration.ofSeconds(1);
    private static final int REHEARSED_ENTRIES = 1000;
    private static final int ZOOKEEPER_POLL_SECONDS = 2;
    private static final Duration BACK_OFF = Duration.ofSeconds(2);

    /**
     * The rest of the node.
     *
     * @param peers gives the channel to a node's address
     * @param folderCheck from a folder's name and files, the faults that validation cannot find by itself (SQL that
     *     does not parse); it may block
     */
    public record Parts(
            Storage storage,
            Coordination coordination,
            Function<String, Channel> peers,
            UserFiles userFiles,
            BiFunction<String, Map<String, String>, List<DefinitionFault>> folderCheck,
            Connectors connectors) {}

    private final MasterSettings settings;
    private final Parts node;
    private final MasterMetrics metrics;
    private final FolderCache folders;
    private final LeaderWatch leaderWatch;
    private final ExecutorService background = Executors.newCachedThreadPool(Threads.named("master-background"));
    private final ScheduledExecutorService timers = Executors.newScheduledThreadPool(3, Threads.named("master-timer"));
    private volatile @Nullable MasterThread term;
    private volatile String lastFailure = "";
    private volatile long lastFailureNanos = System.nanoTime() - BACK_OFF.toNanos();
    private boolean standing = true;

    /** Stands for election, so make it before the coordination starts. */
    public Mastership(MasterSettings settings, Parts node, MeterRegistry registry) {
        this.settings = settings;
        this.node = node;
        metrics = new MasterMetrics(registry);
        folders = new FolderCache(digest -> node.storage().folders().get(digest).getFilesMap(), node.connectors());
        leaderWatch = new LeaderWatch(node.coordination(), node.peers());
        node.coordination().addCandidate(new Candidate() {
            @Override
            public void elected() {
                takeOver();
            }

            @Override
            public void superseded() {
                stepDown("another node leads the election");
            }
        });
    }

    public void start() {
        timers.scheduleWithFixedDelay(
                () -> Optional.ofNullable(term)
                        .ifPresent(serving -> node.coordination().servers().refresh()),
                0,
                ZOOKEEPER_POLL_SECONDS,
                TimeUnit.SECONDS);
        long ping = LeaderWatch.PERIOD.toMillis();
        timers.scheduleAtFixedRate(leaderWatch::ping, ping, ping, TimeUnit.MILLISECONDS);
        timers.scheduleWithFixedDelay(
                () -> Optional.ofNullable(term).ifPresent(MasterThread::checkProgress), 1, 1, TimeUnit.SECONDS);
        timers.scheduleWithFixedDelay(
                this::rehearse, FIRST_REHEARSAL.toMillis(), REHEARSAL_PERIOD.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Answers a public call by its bare method name. Fails with UNAVAILABLE unless this node is master. */
    public CompletableFuture<Message> call(Caller caller, String method, Message request) {
        return master().thenCompose(
                        master -> master.call(caller, method, request).thenApply(Message.class::cast));
    }

    /** The service that workers join. Only nodes may reach it. */
    public BindableService grid() {
        return new GridService(this::master, node.storage().incarnations());
    }

    public boolean isMaster() {
        MasterThread current = term;
        return current != null && current.isServing();
    }

    /**
     * Leaves the election, for a shutdown. A master gives way at once, in a way that interrupts no run, unless it is
     * the last node: that one stays master until {@link #close}, to record how its own tasks end.
     */
    public void handOver() {
        boolean lastNode = !master().thenCompose(Master::prepareHandOver)
                .completeOnTimeout(true, 2, TimeUnit.SECONDS)
                .exceptionally(notMaster -> true)
                .join();
        if (!lastNode) {
            withdraw("it is shutting down, and has handed over");
        }
    }

    @Override
    public void close() {
        withdraw("it is shutting down");
        timers.shutdownNow();
    }

    private synchronized void withdraw(String why) {
        standing = false;
        stepDown(why);
        node.coordination().withdraw();
    }

    private CompletableFuture<Master> master() {
        MasterThread current = term;
        if (current != null) {
            return current.master();
        }
        boolean justFailed = !lastFailure.isEmpty() && System.nanoTime() - lastFailureNanos < 5 * BACK_OFF.toNanos();
        return CompletableFuture.failedFuture(justFailed ? Loop.unavailable(lastFailure) : Loop.notMaster());
    }

    private synchronized void takeOver() {
        stepDown("it has been elected again");
        if (standing) {
            MasterThread next = new MasterThread(node, this::build, this::failed);
            term = next;
            next.start();
        }
    }

    private Master build(Journal journal, Runnable wake) {
        node.coordination().servers().refresh();
        Master.Inheritance inheritance = new Master.Inheritance(journal.epoch(), this::replay, leaderWatch.silences());
        leaderWatch.forget();

        return new Master(
                node.coordination().self(),
                inheritance,
                settings,
                folders,
                new RealEnvironment(node, journal, background, metrics),
                metrics,
                wake);
    }

    private void replay(Consumer<Entry> engine) {
        try {
            Journal.peek(node.storage(), engine);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private synchronized void stepDown(String why) {
        MasterThread current = term;
        term = null;
        if (current != null) {
            current.end(why);
        }
    }

    /** Lets a peer try. A node that keeps failing waits, since each try claims an epoch. */
    private synchronized void failed(MasterThread failed, String why) {
        if (term == failed && standing) {
            lastFailure = why;
            term = null;
            boolean again = System.nanoTime() - lastFailureNanos < 5 * BACK_OFF.toNanos();
            lastFailureNanos = System.nanoTime();
            timers.schedule(node.coordination()::requeue, again ? BACK_OFF.toMillis() : 0, TimeUnit.MILLISECONDS);
        }
    }

    /** A standby replays the journal now and then, so that a takeover finds the folders read and the code warm. */
    private void rehearse() {
        if (term != null) {
            return;
        }
        try {
            Engine engine = new Engine(this::replay, folders, new StorageShelf(node.storage()), settings.engine());
            folders.keep(engine.digests());
            engine.setTime(System.currentTimeMillis());
            engine.takeOver();
            Frame.newBuilder()
                    .addAllEntries(Iterables.limit(engine.snapshot(), REHEARSED_ENTRIES))
                    .build()
                    .toByteArray();
        } catch (RuntimeException e) {
            LOG.warn("This node could not take over from the journal as it is now: {}", e.toString());
        }
    }
}
