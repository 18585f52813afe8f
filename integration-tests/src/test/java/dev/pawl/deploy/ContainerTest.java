package dev.pawl.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.Distribution;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
class ContainerTest {
    @Test
    void loadIsExactAfterTheMastersContainerIsKilled(@TempDir Path directory) throws Exception {
        try (DockerEngine engine = new DockerEngine(directory.resolve("docker"))) {
            engine.importBase("pawl-test-base");
            // Testcontainers finds its engine in the environment, so the story has a JVM of its own.
            String story = Command.of(
                            Path.of(System.getProperty("java.home"), "bin/java"),
                            "-XX:TieredStopAtLevel=1",
                            "-cp",
                            System.getProperty("java.class.path"),
                            ContainerFailover.class.getName(),
                            Distribution.get().unpacked(),
                            "pawl-test-base",
                            Files.createDirectory(directory.resolve("shared")))
                    .env("DOCKER_HOST", engine.host())
                    .env("TESTCONTAINERS_RYUK_DISABLED", true)
                    // Without this, a test that itself runs in a container pulls an image to find its host.
                    .env("TESTCONTAINERS_HOST_OVERRIDE", "localhost")
                    .env("TESTCONTAINERS_PULL_TIMEOUT", 1)
                    .env("TESTCONTAINERS_CHECKS_DISABLE", true)
                    .within(Duration.ofMinutes(8))
                    .run()
                    .succeeded()
                    .out();
            assertThat(story).contains("exact");
        }
    }
}
