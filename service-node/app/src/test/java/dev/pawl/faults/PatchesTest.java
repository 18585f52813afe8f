package dev.pawl.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PatchesTest {
    @Test
    void everyPatchFindsItsPlace(@TempDir Path directory) {
        Tampering all = new Tampering()
                .withCrashPoints(directory)
                .without(String.join(",", Patches.PROTECTIONS.keySet()))
                .withSlowSyncs(Duration.ofMillis(1));

        assertThat(all.options(directory)).hasSize(1);
        assertThat(Patches.CRASH_POINTS).allMatch(Tampering::isOnClassPath);
        Patches.PROTECTIONS.values().forEach(patches -> assertThat(patches).allMatch(Tampering::isOnClassPath));
    }

    @Test
    void whatShipsHasNoSwitchForTests() throws Exception {
        try (Stream<Path> files = Files.walk(Path.of(".."))) {
            assertThat(files.filter(file -> file.toString().contains("/src/main/") && Files.isRegularFile(file))
                            .toList())
                    .isNotEmpty()
                    .allSatisfy(
                            file -> assertThat(file).content().doesNotContain("PAWL_TEST", "pawl.test", "CrashPoint"));
        }
    }
}
