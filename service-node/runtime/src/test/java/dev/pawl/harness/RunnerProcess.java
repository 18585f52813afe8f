package dev.pawl.harness;

import dev.pawl.faults.Tampering;
import dev.pawl.ids.RunId;
import dev.pawl.runner.RunnerCommand;
import dev.pawl.storage.Storage;
import dev.pawl.v1.Status;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FromRunner;
import dev.pawl.wire.MemoryGrant;
import dev.pawl.wire.MemoryWish;
import dev.pawl.wire.Progress;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import dev.pawl.wire.ToRunner;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A real runner, driven as a worker drives it. */
public final class RunnerProcess implements AutoCloseable {
    private final Process process;
    private final Path storage;
    private volatile Dispatch current;
    private volatile Progress latest = Progress.getDefaultInstance();

    /** @param root has the directories {@code storage} and {@code crash-points} */
    public RunnerProcess(Path root, String protectionsOff, List<String> options) throws IOException {
        storage = root.resolve("storage");
        List<String> all = new ArrayList<>(options);
        all.addAll(new Tampering()
                .withCrashPoints(root.resolve("crash-points"))
                .without(protectionsOff)
                .options(root));
        ProcessBuilder builder = new ProcessBuilder(RunnerCommand.of(
                        System.getProperty("java.class.path"), root.resolve("storage"), root, 384 << 20, 1, all))
                .redirectError(ProcessBuilder.Redirect.appendTo(errors(root).toFile()));

        process = builder.start();
    }

    /** Where the runners of a directory put their standard error. */
    public static Path errors(Path root) {
        return root.resolve("runners.err");
    }

    public Result run(Dispatch dispatch) throws IOException {
        start(dispatch);
        return await(progress -> {});
    }

    public void start(Dispatch dispatch) throws IOException {
        current = dispatch;
        latest = Progress.getDefaultInstance();
        send(ToRunner.newBuilder().setDispatch(dispatch));
    }

    /** TERMINATED if the process dies. */
    public Result await(Consumer<Progress> progress) {
        for (FromRunner message = read(); message != null; message = read()) {
            if (message.hasResult()) {
                return message.getResult();
            }
            if (message.hasMemory()) {
                grant(message);
            } else if (message.hasLog()) {
                log(message.getLog());
            } else {
                latest = message.getProgress();
                progress.accept(latest);
            }
        }
        process.onExit().join();
        return Result.newBuilder()
                .setStatus(Status.TERMINATED)
                .setError("the runner died")
                .build();
    }

    public void stop(long token) throws IOException {
        send(ToRunner.newBuilder().setSignal(Signal.newBuilder().setToken(token).setKind(Signal.Kind.STOP)));
    }

    public void abort() throws IOException {
        send(ToRunner.newBuilder()
                .setSignal(Signal.newBuilder().setToken(current.getToken()).setKind(Signal.Kind.KILL)));
    }

    /** What the current attempt reported last. */
    public Progress progress() {
        return latest;
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private void grant(FromRunner wish) {
        try {
            if (wish.getMemory() != MemoryWish.NO_MEMORY) {
                send(ToRunner.newBuilder()
                        .setMemory(MemoryGrant.newBuilder()
                                .setToken(wish.getToken())
                                .setBytes(400 << 20)));
            }
        } catch (IOException killedMeanwhile) {
            close();
        }
    }

    private void log(String line) {
        try {
            Storage.open(storage)
                    .logs()
                    .append(new RunId(current.getRunId()), current.getLogId(), Instant.now() + " " + line + "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private FromRunner read() {
        try {
            return FromRunner.parseDelimitedFrom(process.getInputStream());
        } catch (IOException killedWhileWriting) {
            close();
            return null;
        }
    }

    private synchronized void send(ToRunner.Builder order) throws IOException {
        order.build().writeDelimitedTo(process.getOutputStream());
        process.getOutputStream().flush();
    }
}
