package dev.pawl.deploy;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.Programs;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A Docker engine of the test's own, in a network and a mount namespace that reach nothing else. */
final class DockerEngine implements AutoCloseable {
    /** Where integration-tests/run unpacks an engine on a machine that has none. */
    private static final String UNPACKED =
            System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache")
                    + "/pawl-tests/docker/usr";

    private static final List<String> BASE_PROGRAMS = List.of(
            "sh",
            "cat",
            "chown",
            "cksum",
            "cp",
            "find",
            "flock",
            "install",
            "mkdir",
            "mv",
            "readlink",
            "rm",
            "sleep",
            "stat");

    private final Path directory;
    private final Path client;
    private final Command.Running daemon;

    DockerEngine(Path directory) throws IOException {
        Path dockerd = Programs.need("dockerd", UNPACKED + "/sbin");
        client = Programs.need("docker", UNPACKED + "/bin");
        Programs.need("iptables");
        Programs.needRoot();
        this.directory = Files.createDirectories(directory);
        // The mount of /run keeps it from finding, and from disturbing, an engine that the machine already runs.
        daemon = Command.of(
                        "unshare",
                        "--net",
                        "--mount",
                        "sh",
                        "-ec",
                        "mount -t tmpfs tmpfs /run; ip link set lo up; exec \"$@\"",
                        "sh",
                        dockerd,
                        "--host",
                        host(),
                        "--data-root",
                        directory.resolve("data"),
                        "--config-file",
                        Files.writeString(directory.resolve("daemon.json"), "{}"))
                .env("PATH", System.getenv("PATH") + ":/usr/sbin:/sbin:" + UNPACKED + "/sbin:" + UNPACKED + "/bin")
                .start();
        await("the engine")
                .until(() ->
                        !daemon.process().isAlive() || docker("version").run().exitCode() == 0);
        assertThat(daemon.process().isAlive())
                .as("dockerd runs: %s", daemon.err())
                .isTrue();
    }

    String host() {
        return "unix://" + directory.resolve("docker.sock");
    }

    Command docker(Object... arguments) {
        return Command.of(client, "--host", host(), List.of(arguments));
    }

    /** Makes an image of this machine's Java and a few programs, so that nothing has to be pulled. */
    void importBase(String name) throws IOException {
        Path java = Path.of(System.getProperty("java.home"));
        Set<String> files = new TreeSet<>(List.of("/etc/passwd", "/etc/group", "/usr/lib/locale/C.utf8"));
        files.add(java.resolve("bin/java").toString());
        for (String part : List.of("conf", "lib")) {
            // Debian's Java has links that lead nowhere.
            try (Stream<Path> tree = Files.walk(java.resolve(part), FileVisitOption.FOLLOW_LINKS)) {
                tree.filter(Files::isRegularFile).forEach(file -> files.add(file.toString()));
            }
        }
        List<Path> programs =
                BASE_PROGRAMS.stream().map(program -> Programs.need(program)).toList();
        programs.forEach(program -> files.add(program.toString()));
        String libraries = Command.of("ldd", programs, java.resolve("lib/server/libjvm.so"), java.resolve("bin/java"))
                .run()
                .succeeded()
                .out();
        Pattern.compile("/\\S+(?= \\()")
                .matcher(libraries)
                .results()
                .map(MatchResult::group)
                .forEach(files::add);
        // Native libraries inside jars still ask for these, which glibc has since merged into libc.
        Path libc = files.stream()
                .filter(file -> file.endsWith("/libc.so.6"))
                .map(Path::of)
                .findFirst()
                .orElseThrow();
        List.of("libdl.so.2", "libpthread.so.0", "librt.so.1")
                .forEach(stub -> files.add(libc.resolveSibling(stub).toString()));
        files.add("/bin/sh");
        files.removeIf(file -> file.contains("/../"));

        Path archive = directory.resolve("base.tar");
        Command.of(
                        "tar",
                        "--create",
                        "--dereference",
                        "--ignore-failed-read",
                        "--file",
                        archive,
                        List.copyOf(files),
                        "--no-recursion",
                        "/tmp")
                .run()
                .succeeded();
        docker(
                        "import",
                        "--change",
                        "ENV JAVA_HOME=" + java,
                        "--change",
                        "ENV PATH=/usr/sbin:/usr/bin:/bin",
                        archive,
                        name)
                .run()
                .succeeded();
    }

    @Override
    public void close() {
        List<String> containers =
                docker("ps", "--all", "--quiet").run().out().lines().toList();
        docker("rm", "--force", containers).run();
        daemon.process().destroy();
        try (daemon) {
            daemon.await();
        }
    }
}
