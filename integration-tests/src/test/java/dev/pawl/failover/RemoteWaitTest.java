package dev.pawl.failover;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.OpenSsh;
import dev.pawl.harness.TestCluster;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Waits for files that are still growing, here and on a server. */
class RemoteWaitTest {
    @RegisterExtension
    static final TestCluster CLUSTER = new TestCluster();

    @BeforeAll
    static void start() {
        CLUSTER.set("max-tasks", 1).start(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void waitEndsOnlyWhenTheFileHasStoppedGrowingAndHoldsNoSlot(boolean remote) throws IOException {
        OpenSsh server = OpenSsh.shared();
        String folder = remote ? "remote" : "local";
        Path work = CLUSTER.deploy(
                folder, Map.of("connections.yaml", "connections: {p: " + server.yaml() + "}", "wf.yaml", """
                workflow: wf
                tasks:
                  a: {wait: {%sfile: "*.a", stable-for: 3s, delete: true}}
                  b: {wait: {%1$sfile: "*.b"}}
                  c: {command: "true"}
                """.formatted(
                                remote ? "connection: p, " : "")));
        Path directory = remote ? server.files : work;
        long id = CLUSTER.startRun(folder + "/wf");
        await("the command").until(() -> status(id, "c") == Status.SUCCEEDED);
        Files.createFile(directory.resolve("ready.b"));
        if (remote) {
            CLUSTER.kill(CLUSTER.master());
        }

        await("a file that grows all the while")
                .during(Duration.ofSeconds(4))
                .pollInterval(Duration.ofMillis(200))
                .until(() -> {
                    Files.writeString(
                            directory.resolve("data.a"), "x", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
                    return status(id, "a") != Status.SUCCEEDED;
                });

        assertThat(CLUSTER.client().await(id).getStatus()).isEqualTo(Status.SUCCEEDED);
        assertThat(directory.resolve("data.a")).doesNotExist();
        assertThat(directory.resolve("ready.b")).exists();
    }

    private static Status status(long run, String task) {
        return CLUSTER.client().getRun(run).getTasksList().stream()
                .filter(each -> each.getPath().equals(task))
                .findFirst()
                .orElseThrow()
                .getStatus();
    }
}
