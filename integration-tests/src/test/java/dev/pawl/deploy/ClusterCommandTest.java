package dev.pawl.deploy;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.pawl.harness.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClusterCommandTest {
    @TempDir
    Path directory;

    private static JsonObject node(JsonObject cluster, int index) {
        return cluster.getAsJsonArray("nodes").get(index).getAsJsonObject();
    }

    private static boolean runs(long pid) {
        return Files.exists(Path.of("/proc/" + pid + "/cwd"));
    }

    @Test
    void upAgainRestartsOnlyWhatDiedOnTheSamePortsAndDownEndsAll() throws IOException {
        JsonObject second;
        try {
            JsonObject first = Command.pawl(
                            "cluster", "up", "--dir", directory, "--nodes", 2, "--set", "max-tasks=3", "--json")
                    .run()
                    .succeeded()
                    .json();
            Path profile = Path.of(first.get("profile").getAsString());
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(profile)))
                    .isEqualTo("rw-------");
            assertThat(Command.pawl("node", "--config", directory.resolve("node1/settings.yaml"))
                            .run()
                            .exited(2)
                            .err())
                    .contains("cannot listen");
            long killed = node(first, 1).get("pid").getAsLong();
            Command.signal("KILL", killed);
            await("the kill").until(() -> !runs(killed));

            second = Command.pawl("cluster", "up", "--dir", ".", "--json")
                    .in(directory)
                    .run()
                    .succeeded()
                    .json();
            assertThat(second.get("zookeeperPid")).isEqualTo(first.get("zookeeperPid"));
            assertThat(node(second, 0)).isEqualTo(node(first, 0));
            assertThat(node(second, 1).get("address")).isEqualTo(node(first, 1).get("address"));
            assertThat(runs(node(second, 1).get("pid").getAsLong())).isTrue();
            assertThat(Command.pawl("nodes", "--profile", profile, "--json")
                            .run()
                            .succeeded()
                            .json()
                            .getAsJsonArray("nodes"))
                    .extracting(node -> node.getAsJsonObject().get("slots").getAsInt())
                    .containsExactly(3, 3);
        } finally {
            Command.pawl("cluster", "down", "--dir", directory).run().succeeded();
        }
        assertThat(runs(second.get("zookeeperPid").getAsLong())
                        || runs(node(second, 1).get("pid").getAsLong()))
                .isFalse();
    }

    @Test
    void wrongSettingOrAnEmptyMountPointStartsNothing() {
        assertThat(Command.pawl("cluster", "up", "--dir", directory, "--set", "max-task=3")
                        .run()
                        .exited(2)
                        .err())
                .contains("max-tasks");
        assertThat(Command.pawl("node")
                        .env("PAWL_STORAGE_DIR", directory)
                        .env("PAWL_CLUSTER_ID", "a")
                        .run()
                        .exited(2)
                        .err())
                .contains("holds no Pawl storage");
        assertThat(directory).isEmptyDirectory();
    }
}
