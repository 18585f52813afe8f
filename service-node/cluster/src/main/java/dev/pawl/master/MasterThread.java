package dev.pawl.master;

import com.google.common.base.Throwables;
import dev.pawl.storage.FencedException;
import dev.pawl.storage.Journal;
import dev.pawl.threads.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The thread of one {@link Master}, from the claim of its epoch until it steps down. */
final class MasterThread {
    private static final Logger LOG = LoggerFactory.getLogger(MasterThread.class);
    /** A turn that takes this long is stuck on storage that another node may still reach. */
    private static final Duration LONGEST_TURN = Duration.ofSeconds(20);

    private final Thread thread = Threads.named("master").newThread(this::run);
    private final CompletableFuture<Master> master = new CompletableFuture<>();
    private final AtomicBoolean over = new AtomicBoolean();
    private final Mastership.Parts node;
    private final Builder builder;
    private final BiConsumer<MasterThread, String> onFailure;
    private volatile long turns;
    private long turnsSeen = -1;
    private int stuckSeconds;

    @FunctionalInterface
    interface Builder {
        Master build(Journal journal, Runnable wake) throws IOException;
    }

    /** @param onFailure is told when the master has stepped down by itself, and what to tell callers */
    MasterThread(Mastership.Parts node, Builder builder, BiConsumer<MasterThread, String> onFailure) {
        this.node = node;
        this.builder = builder;
        this.onFailure = onFailure;
    }

    void start() {
        thread.start();
    }

    /** Completes when the takeover is durable, so that calls which came during it are served and not sent back. */
    CompletableFuture<Master> master() {
        return master;
    }

    boolean isServing() {
        return master.isDone() && !over.get();
    }

    /** Call this every second, on another thread. It counts calls, so a pause of the whole process is not a hang. */
    void checkProgress() {
        stuckSeconds = turns == turnsSeen ? stuckSeconds + 1 : 0;
        turnsSeen = turns;
        if (stuckSeconds >= LONGEST_TURN.toSeconds() * (master.isDone() ? 1 : 6)) {
            fail("shared storage has not answered for " + stuckSeconds + " s");
        }
    }

    /** Says whether this call ended it. */
    boolean end(String why) {
        if (!over.compareAndSet(false, true)) {
            return false;
        }
        LOG.info("This node is no longer the master: {}", why);
        master.completeExceptionally(Loop.unavailable(forCallers(why)));
        master.thenAccept(serving -> serving.loop().close(forCallers(why)));
        LockSupport.unpark(thread);
        return true;
    }

    private void fail(String why) {
        if (end(why)) {
            onFailure.accept(this, forCallers(why));
        }
    }

    private String forCallers(String why) {
        return node.coordination().self().getName() + " has stepped down as master: " + why;
    }

    private void run() {
        long began = System.nanoTime();
        try (Journal journal =
                Journal.claim(node.storage(), node.coordination().self().getName())) {
            Master serving = builder.build(journal, () -> LockSupport.unpark(thread));
            serving.loop().turn();
            LOG.info(
                    "This node is the master, in epoch {}, after {} ms",
                    journal.epoch(),
                    TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - began));
            master.complete(serving);
            while (!over.get()) {
                LockSupport.parkNanos(
                        TimeUnit.MILLISECONDS.toNanos(serving.loop().idleMillis()));
                serving.loop().turn();
                turns++;
            }
        } catch (FencedException e) {
            fail(String.valueOf(e.getMessage()));
        } catch (IOException | UncheckedIOException e) {
            LOG.error("The master cannot use shared storage: {}", e.toString());
            fail("shared storage failed: " + Throwables.getRootCause(e).getMessage());
        } catch (RuntimeException | Error e) {
            LOG.error("The master has broken an invariant, and gives up its state", e);
            fail("it failed with " + e + "; see its log");
        }
    }
}
