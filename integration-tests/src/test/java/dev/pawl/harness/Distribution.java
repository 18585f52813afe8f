package dev.pawl.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** What deploy/package makes, built once for all tests. */
public record Distribution(Path archive, Path clientArchive) {
    private static Distribution built;

    public static synchronized Distribution get() throws IOException {
        if (built == null) {
            // The tests run in several JVMs at once.
            Path out = Files.createTempDirectory(Command.CHECKOUT.resolve("integration-tests/target"), "distribution");
            Runtime.getRuntime()
                    .addShutdownHook(
                            new Thread(() -> Command.of("rm", "-rf", out).run()));
            List<String> archives = Command.of(Command.CHECKOUT.resolve("deploy/package"), out)
                    .within(Duration.ofMinutes(5))
                    .run()
                    .succeeded()
                    .out()
                    .lines()
                    .toList();
            built = new Distribution(Path.of(archives.get(0)), Path.of(archives.get(1)));
        }
        return built;
    }

    public Path unpacked() {
        return Path.of(archive.toString().replace(".tar.gz", ""));
    }
}
