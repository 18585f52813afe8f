package dev.pawl.runner;

import dev.pawl.session.context.RunnerSettings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The command line that starts a {@link Runner} with this process's Java. */
public final class RunnerCommand {
    private RunnerCommand() {}

    /**
     * @param heap in bytes, for each session. The JVM begins with as much, and grows to at most a quarter of the host
     * @param sessions how many it may get at once
     * @param options for the JVM; they override Pawl's own
     */
    public static List<String> of(
            String classPath, Path storage, Path scratch, long heap, int sessions, List<String> options) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-XX:+UseTransparentHugePages",
                // A young generation that starts small would promote the batches that are under way.
                "-Xms" + heap,
                "-Xmn" + heap / 3,
                "-Xmx" + Math.max(heap, Math.min(heap * sessions, RunnerSettings.hostMemory() / 4)),
                "-XX:+ExitOnOutOfMemoryError",
                // Its standard output is the pipe to the worker.
                "-XX:+DisplayVMOutputToStderr",
                "-Xlog:disable",
                "--add-opens=java.base/java.nio=ALL-UNNAMED",
                "-Dfile.encoding=UTF-8",
                "-Djava.io.tmpdir=" + scratch));
        command.addAll(options);
        command.addAll(List.of("-cp", classPath, Runner.class.getName(), storage.toString()));
        return command;
    }
}
