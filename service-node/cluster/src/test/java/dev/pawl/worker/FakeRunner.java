package dev.pawl.worker;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.pawl.v1.Status;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FromRunner;
import dev.pawl.wire.Progress;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import dev.pawl.wire.ToRunner;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;

/** Speaks the runner's protocol. The task's name says how it behaves, and its progress gives its process id. */
final class FakeRunner {
    static byte[] hoard;
    private static final Map<Long, BlockingQueue<Signal.Kind>> SIGNALS = new ConcurrentHashMap<>();

    public static void main(String[] arguments) throws IOException {
        long pid = ProcessHandle.current().pid();
        Files.createDirectories(Path.of(arguments[0], "spilled-by-" + pid));
        for (ToRunner message = next(); message != null; message = next()) {
            Dispatch dispatch = message.getDispatch();
            if (message.getPractise()) {
                Files.createFile(Path.of(arguments[0], "practised-by-" + pid));
            } else if (message.hasSignal()) {
                signals(message.getSignal().getToken()).add(message.getSignal().getKind());
            } else {
                new Thread(() -> run(dispatch, pid)).start();
            }
        }
        Runtime.getRuntime().halt(0);
    }

    private static void run(Dispatch dispatch, long pid) {
        Result.Builder result =
                Result.newBuilder().setToken(dispatch.getToken()).setStatus(Status.SUCCEEDED);
        Progress progress = Progress.newBuilder()
                .setRowsRead(pid)
                .setPhase(System.getenv("DWH_PASSWORD"))
                .build();
        send(dispatch, FromRunner.newBuilder().setProgress(progress));
        switch (dispatch.getTask()) {
            case "crash" -> {
                System.err.println("a native fault");
                Runtime.getRuntime().halt(134);
            }
            case "hoard" -> hoard = new byte[1 << 30];
            case "batch" -> result.setStatus(awaitStop(dispatch) ? Status.STOPPED : Status.FAILED);
            case "feed" -> result.setDrained(awaitStop(dispatch));
            default -> result.setStatus(Status.SUCCEEDED);
        }
        send(dispatch, FromRunner.newBuilder().setResult(result.setProgress(progress)));
    }

    /** It does not obey a kill, and so has to be killed. */
    private static boolean awaitStop(Dispatch dispatch) {
        return Uninterruptibles.takeUninterruptibly(signals(dispatch.getToken())) == Signal.Kind.STOP
                || awaitStop(dispatch);
    }

    private static BlockingQueue<Signal.Kind> signals(long token) {
        return SIGNALS.computeIfAbsent(token, unused -> new LinkedBlockingQueue<>());
    }

    private static ToRunner next() throws IOException {
        return ToRunner.parseDelimitedFrom(System.in);
    }

    private static synchronized void send(Dispatch dispatch, FromRunner.Builder message) {
        try {
            message.setToken(dispatch.getToken()).build().writeDelimitedTo(System.out);
            System.out.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
