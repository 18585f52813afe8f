package dev.pawl.master;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** A short campaign, and the proof that its checks notice when a protection is off. */
class SeededCampaignTest {
    private static void runWith(Consumer<Simulator> change) {
        for (long seed = 0; seed < 2000; seed++) {
            SeededCampaign campaign = new SeededCampaign(seed);
            change.accept(campaign.cluster);
            campaign.run();
        }
    }

    @Test
    void faultsBreakNoInvariant() {
        assertThat(LongStream.range(0, 300)
                        .map(seed -> new SeededCampaign(seed).run().faults)
                        .sum())
                .isGreaterThan(1000);
    }

    @Test
    void aSeedReplaysExactly() {
        assertThat(new SeededCampaign(7).run().cluster.world.journal)
                .isEqualTo(new SeededCampaign(7).run().cluster.world.journal);
    }

    @Test
    void withoutTheTargetsFenceRowsAreWrittenTwice() {
        assertThatThrownBy(() -> runWith(cluster -> cluster.work.fenced = false))
                .hasMessageContaining("every row is written exactly once");
    }

    @Test
    void withoutTheLeaseCommandsRunSideBySide() {
        assertThatThrownBy(() -> runWith(cluster -> cluster.leased = false))
                .hasMessageContaining("never run side by side");
    }
}
