package dev.pawl.harness;

import static dev.pawl.harness.TestCluster.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A Gluster volume of one brick, and mounts of it. It takes over Gluster's directories and ports, so this process must
 * have network and mount namespaces of its own.
 */
public final class Gluster implements AutoCloseable {
    private static final List<String> CACHES = List.of("quick-read", "stat-prefetch", "write-behind", "open-behind");

    private final Path directory;
    private final String address;
    private final Command.Running server;
    private final List<Path> mounts = new ArrayList<>();

    /** @param address one of this host's, and not of loopback */
    public Gluster(Path directory, Path brick, String address) throws IOException {
        this.directory = directory;
        this.address = address;
        for (String state : List.of("/var/lib/glusterd", "/var/log/glusterfs", "/run")) {
            Path own = Files.createDirectories(directory.resolve(Path.of(state).getFileName()));
            // Only the server's own mount namespace gets another /run, where network namespaces have their names.
            if (!state.equals("/run")) {
                Command.of("mount", "--bind", own, Files.createDirectories(Path.of(state)))
                        .run()
                        .succeeded();
            }
        }
        server = Command.of(
                        Programs.need("unshare"),
                        "--mount",
                        "sh",
                        "-c",
                        "mount --bind \"$0\" /run && exec \"$1\" --no-daemon",
                        directory.resolve("run"),
                        Programs.need("glusterd"))
                .start();
        await("glusterd").until(() -> gluster("pool", "list").exitCode() == 0);
        gluster("volume", "create", "pawl", address + ":" + brick, "force").succeeded();
        // Its own check would end a brick whose disk a test has stalled.
        set("storage.health-check-interval", "0");
        gluster("volume", "start", "pawl").succeeded();
    }

    /** As the manual says. Mounts that are made afterwards must be {@code coherent} too. */
    public void turnCachesOff() {
        CACHES.forEach(cache -> set("performance." + cache, "off"));
    }

    /** A new client, with caches of its own. */
    public Path mount(Path point, boolean coherent) throws IOException {
        List<String> options = coherent ? List.of("--attribute-timeout=0", "--entry-timeout=0") : List.of();
        Command.of(
                        Programs.need("glusterfs"),
                        "--volfile-server=" + address,
                        "--volfile-id=pawl",
                        options,
                        Files.createDirectories(point))
                .run()
                .succeeded();
        mounts.add(point);
        return point;
    }

    @Override
    public void close() {
        mounts.forEach(point -> Command.of("umount", "--lazy", point).run());
        gluster("volume", "stop", "pawl", "force");
        server.close();
    }

    private void set(String option, String value) {
        gluster("volume", "set", "pawl", option, value).succeeded();
    }

    private Command.Outcome gluster(String... words) {
        return Command.of(
                        Programs.need("gluster"),
                        "--mode=script",
                        "--glusterd-sock=" + directory.resolve("run/glusterd.socket"),
                        List.of(words))
                .run();
    }
}
