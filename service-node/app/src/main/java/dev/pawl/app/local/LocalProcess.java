package dev.pawl.app.local;

import dev.pawl.app.settings.Setting;
import dev.pawl.app.settings.Settings;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A node or the ZooKeeper of a local cluster. Its directory holds its settings, its log and its process id. */
public record LocalProcess(Path directory) {
    static final String ZOOKEEPER = "zookeeper";

    public String name() {
        return String.valueOf(directory.getFileName());
    }

    public Path config() {
        return directory.resolve("settings.yaml");
    }

    public Path log() {
        return directory.resolve(name() + ".log");
    }

    /** A node's gRPC address, or ZooKeeper's. */
    public String address() {
        return isZooKeeper()
                ? settings().get(Setting.ZOOKEEPER)
                : "127.0.0.1:" + settings().get(Setting.GRPC_PORT);
    }

    public String httpAddress() {
        return "127.0.0.1:" + settings().get(Setting.HTTP_PORT);
    }

    /** The process, unless it has ended. Its command line tells it from a zombie, and from a later owner of its id. */
    public Optional<ProcessHandle> process() {
        try {
            String pid = Files.readString(directory.resolve("pid")).strip();
            String command = new String(Files.readAllBytes(Path.of("/proc", pid, "cmdline")), StandardCharsets.UTF_8);
            return command.contains(config().toString()) ? ProcessHandle.of(Long.parseLong(pid)) : Optional.empty();
        } catch (IOException notRunning) {
            return Optional.empty();
        }
    }

    boolean isZooKeeper() {
        return name().equals(ZOOKEEPER);
    }

    Settings settings() {
        return Settings.NONE.withFile(config());
    }

    /** Starts it in a session of its own, so that it outlives the terminal. */
    Process start(Path launcher, Map<String, String> environment) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                        "setsid",
                        launcher.toString(),
                        isZooKeeper() ? ZOOKEEPER : "node",
                        "--config",
                        config().toString())
                .directory(directory.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log().toFile()));
        // Such variables would override the settings that make this a local cluster's own process.
        LocalCluster.OWN_SETTINGS.forEach(setting -> builder.environment().remove(setting.variable()));
        builder.environment().putAll(environment);
        Process process = builder.start();
        Files.writeString(directory.resolve("pid"), process.pid() + "\n");
        return process;
    }

    /** The last lines of its log. */
    public String logTail(int lines) throws IOException {
        List<String> all = new String(Files.readAllBytes(log()), StandardCharsets.UTF_8)
                .lines()
                .toList();
        return String.join("\n", all.subList(Math.max(0, all.size() - lines), all.size()));
    }
}
