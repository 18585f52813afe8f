package dev.pawl.session;

import dev.pawl.storage.CrashPoints;
import dev.pawl.v1.Status;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FromRunner;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import dev.pawl.wire.ToRunner;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A real runner, driven as a worker drives it. */
final class RunnerProcess implements AutoCloseable {
    private final Process process;

    RunnerProcess(Path root, Map<String, String> environment, String... options) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Xmx384m",
                "--add-opens=java.base/java.nio=ALL-UNNAMED",
                "-Djava.io.tmpdir=" + root,
                // Far from UTC, so that a value that depends on the node's zone shows.
                "-Duser.timezone=Pacific/Chatham"));
        command.addAll(List.of(options));
        command.addAll(
                List.of("-cp", System.getProperty("java.class.path"), "dev.pawl.runner.Runner", root + "/storage"));
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment().put(CrashPoints.DIRECTORY, root + "/crash-points");
        builder.environment().putAll(environment);
        process = builder.start();
    }

    /** TERMINATED if the process dies. */
    Result run(Dispatch dispatch) throws IOException {
        send(ToRunner.newBuilder().setDispatch(dispatch));
        for (FromRunner message = read(); message != null; message = read()) {
            if (message.hasResult()) {
                return message.getResult();
            }
        }
        process.onExit().join();
        return Result.newBuilder()
                .setStatus(Status.TERMINATED)
                .setError("the runner died")
                .build();
    }

    void stop(long token) throws IOException {
        send(ToRunner.newBuilder().setSignal(Signal.newBuilder().setToken(token).setKind(Signal.Kind.STOP)));
    }

    boolean isAlive() {
        return process.isAlive();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private FromRunner read() throws IOException {
        return FromRunner.parseDelimitedFrom(process.getInputStream());
    }

    private synchronized void send(ToRunner.Builder order) throws IOException {
        order.build().writeDelimitedTo(process.getOutputStream());
        process.getOutputStream().flush();
    }
}
