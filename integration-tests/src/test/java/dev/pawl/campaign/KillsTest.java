package dev.pawl.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.TestCluster;
import dev.pawl.v1.Status;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class KillsTest {
    @RegisterExtension
    final TestCluster cluster = new TestCluster();

    @Test
    void commandThatTimesOutOrIsAbortedNeitherSucceedsNorGoesOn() throws IOException {
        Kills.Outcome outcome = Kills.run(cluster, 28);

        assertThat(outcome.statuses()).containsOnlyKeys(Status.FAILED, Status.ABORTED);
        assertThat(outcome.woke()).isEmpty();
    }
}
