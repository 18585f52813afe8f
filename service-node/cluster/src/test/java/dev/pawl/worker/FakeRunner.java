package dev.pawl.worker;

import dev.pawl.v1.Status;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FromRunner;
import dev.pawl.wire.Progress;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import dev.pawl.wire.ToRunner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Speaks the runner's protocol. The task's name says how it behaves, and its progress gives its process id. */
final class FakeRunner {
    static byte[] hoard;

    public static void main(String[] arguments) throws IOException {
        long pid = ProcessHandle.current().pid();
        Files.createDirectories(Path.of(arguments[0], "spilled-by-" + pid));
        for (ToRunner message = next(); message != null; message = next()) {
            Dispatch dispatch = message.getDispatch();
            Result.Builder result =
                    Result.newBuilder().setToken(dispatch.getToken()).setStatus(Status.SUCCEEDED);
            Progress progress = Progress.newBuilder()
                    .setRowsRead(pid)
                    .setPhase(System.getenv("DWH_PASSWORD"))
                    .build();
            send(FromRunner.newBuilder().setProgress(progress));
            switch (dispatch.getTask()) {
                case "crash" -> {
                    System.err.println("a native fault");
                    Runtime.getRuntime().halt(134);
                }
                case "hoard" -> hoard = new byte[1 << 30];
                case "batch" -> result.setStatus(awaitStop() ? Status.STOPPED : Status.FAILED);
                case "feed" -> result.setDrained(next().hasSignal());
                default -> result.setStatus(Status.SUCCEEDED);
            }
            send(FromRunner.newBuilder().setResult(result.setProgress(progress)));
        }
    }

    /** It does not obey a kill, and so has to be killed. */
    private static boolean awaitStop() throws IOException {
        ToRunner order = next();
        return order.getSignal().getKind() == Signal.Kind.KILL ? awaitStop() : order.hasSignal();
    }

    private static ToRunner next() throws IOException {
        return ToRunner.parseDelimitedFrom(System.in);
    }

    private static void send(FromRunner.Builder message) throws IOException {
        message.build().writeDelimitedTo(System.out);
        System.out.flush();
    }
}
