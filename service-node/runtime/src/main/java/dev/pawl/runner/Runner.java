package dev.pawl.runner;

import dev.pawl.session.Sessions;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.mapping.DuckDb;
import dev.pawl.spi.Background;
import dev.pawl.storage.Storage;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FromRunner;
import dev.pawl.wire.MemoryGrant;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import dev.pawl.wire.ToRunner;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Reads {@link ToRunner} messages on standard input and writes {@link FromRunner} messages on standard output. It does
 * each dispatch on a thread of its own, and ends at once when its input does, even in the middle of them: its worker is
 * gone then.
 */
public final class Runner {
    private static final long PROGRESS_MILLIS = 200;
    private static final int CRASHED = 70;

    private final Sessions sessions;
    private final OutputStream out = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out));
    private final ExecutorService threads = Executors.newCachedThreadPool(Background.named("session"));
    private final Map<Long, Supervision> running = new ConcurrentHashMap<>();

    private final RunnerSettings settings;
    private volatile boolean needed;

    private Runner(Storage storage, RunnerSettings settings) {
        this.settings = settings;

        this.sessions = new Sessions(storage, settings);
    }

    /** @param arguments the storage directory */
    public static void main(String[] arguments) throws IOException {
        // Whatever a library prints must not get among the messages.
        System.setOut(System.err);
        Sessions.ignoreHostSettings();
        Sessions.quietLibraries();
        NativeLibraries.useUnpacked();
        Thread.setDefaultUncaughtExceptionHandler((thread, fault) -> crash(fault));
        RunnerSettings settings = RunnerSettings.ofProcess();
        DuckDb.warmUp(settings);
        new Runner(Storage.open(Path.of(arguments[0])), settings).serve();

        Runtime.getRuntime().halt(0);
    }

    private void serve() throws IOException {
        Background.timer("progress")
                .scheduleWithFixedDelay(this::tick, PROGRESS_MILLIS, PROGRESS_MILLIS, TimeUnit.MILLISECONDS);
        for (ToRunner order = read(); order != null; order = read()) {
            switch (order.getKindCase()) {
                case DISPATCH -> start(order.getDispatch());
                case SIGNAL -> signal(order.getSignal());
                case PRACTISE -> threads.execute(new Practice(settings, () -> needed));
                case MEMORY -> grant(order.getMemory());
                case KIND_NOT_SET -> throw new IOException("the worker sent an order that this release does not know");
            }
        }
    }

    private static @Nullable ToRunner read() throws IOException {
        return ToRunner.parseDelimitedFrom(System.in);
    }

    private void start(Dispatch dispatch) {
        needed = true;
        Supervision supervision = new Supervision(
                dispatch, message -> send(message.setToken(dispatch.getToken()).build()), threads);
        running.put(dispatch.getToken(), supervision);
        threads.execute(() -> {
            Result.Builder result = sessions.run(dispatch, supervision);
            running.remove(dispatch.getToken());
            supervision.finish(result);
        });
    }

    private void signal(Signal signal) {
        find(signal.getToken())
                .ifPresent(session ->
                        threads.execute(signal.getKind() == Signal.Kind.KILL ? session::abort : session::stop));
    }

    private void grant(MemoryGrant grant) {
        find(grant.getToken()).ifPresent(session -> session.granted(grant.getBytes()));
    }

    private Optional<Supervision> find(long token) {
        return Optional.ofNullable(running.get(token));
    }

    private void tick() {
        running.values().forEach(Supervision::tick);
    }

    private synchronized void send(FromRunner message) {
        try {
            message.writeDelimitedTo(out);
            out.flush();
        } catch (IOException e) {
            crash(new UncheckedIOException("the worker is gone", e));
        }
    }

    private static void crash(Throwable fault) {
        fault.printStackTrace();
        Runtime.getRuntime().halt(CRASHED);
    }
}
