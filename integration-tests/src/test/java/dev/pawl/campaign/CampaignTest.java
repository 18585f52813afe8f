package dev.pawl.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.Programs;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A short campaign. The long one has a command of its own: integration-tests/campaign. */
@Tag("long")
class CampaignTest {
    private static String campaign(Object... options) {
        return inNamespaces(Campaign.class, options);
    }

    private static String inNamespaces(Class<?> main, Object... options) {
        Programs.needRoot();
        Stream.of("ip", "nft", "fsfreeze", "mkfs.ext4", "glusterd").forEach(Programs::need);
        Postgres.program("postgres");
        return Command.of(
                        Programs.need("unshare"),
                        "--net",
                        "--mount",
                        Path.of(System.getProperty("java.home"), "bin/java"),
                        "-cp",
                        System.getProperty("java.class.path"),
                        main.getName(),
                        List.of(options))
                .within(Duration.ofMinutes(10))
                .run()
                .succeeded()
                .out();
    }

    @Test
    void faultsOfEveryKindInPairsBreakNoPromiseOnGluster() {
        assertThat(campaign("--faults", FaultInjector.Kind.values().length, "--pairs", "--storage", "GLUSTER"))
                .contains(Stream.of(FaultInjector.Kind.values()).map(Enum::name).toList())
                .contains("; 0 breaches");
    }

    @Test
    void storageThatServesStaleReadsIsRefused() {
        assertThat(inNamespaces(StaleStorage.class)).contains("the shared storage is not safe");
    }

    /** Neither kind of fault excuses any interruption. */
    @Test
    void losingZooKeepersLeaderOrTheMastersLinkToItInterruptsNothingAndRepeatsNothing() {
        assertThat(campaign(
                        "--faults",
                        6,
                        "--lasting",
                        "PT10S",
                        "--kinds",
                        "KILL_ZOOKEEPER_LEADER,CUT_MASTER_FROM_ZOOKEEPER"))
                .contains(" 0 attempts lost", "; 0 breaches")
                .as("each cut deposed the master")
                .containsPattern(" ([4-9]|\\d\\d) epochs");
    }
}
