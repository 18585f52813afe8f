package dev.pawl.app.local;

import dev.pawl.api.Refusal;
import dev.pawl.client.PawlClient;
import dev.pawl.client.cli.Output;
import dev.pawl.v1.EndRunRequest;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Turns the first Ctrl-C or SIGTERM into a stop, the second into an abort, and a third into the end of the process. A
 * shutdown hook would hear only the first.
 */
final class Interrupts {
    private static final int INTERRUPTED = 130;

    private final CompletableFuture<EndRunRequest> run = new CompletableFuture<>();
    private final AtomicInteger heard = new AtomicInteger();
    private final PawlClient client;
    private final Output output;

    /** A signal that comes before {@link #applyTo} waits for it. */
    Interrupts(PawlClient client, Output output) {
        this.client = client;
        this.output = output;
        List.of("INT", "TERM").forEach(name -> onSignal(name, this::hear));
    }

    void applyTo(long runId) {
        run.complete(EndRunRequest.newBuilder().setRunId(runId).build());
    }

    /** By reflection, since javac warns of sun.misc.Signal in a way that cannot be suppressed. */
    private static void onSignal(String name, Runnable action) {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            Object listener = Proxy.newProxyInstance(
                    Interrupts.class.getClassLoader(), new Class<?>[] {handler}, (proxy, method, arguments) -> {
                        action.run();
                        return null;
                    });
            signal.getMethod("handle", signal, handler)
                    .invoke(null, signal.getConstructor(String.class).newInstance(name), listener);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this Java cannot handle signals", e);
        }
    }

    private void hear() {
        try {
            switch (heard.incrementAndGet()) {
                case 1 -> {
                    client.stopRun(run.join());
                    output.note("\nStopping: commands finish, and sessions reach a checkpoint. Press"
                            + " Ctrl-C again to abort.");
                }
                case 2 -> client.abortRun(run.join());
                default -> Runtime.getRuntime().halt(INTERRUPTED);
            }
        } catch (Refusal endedMeanwhile) {
            output.note(endedMeanwhile.getMessage());
        }
    }
}
