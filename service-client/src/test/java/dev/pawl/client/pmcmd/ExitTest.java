package dev.pawl.client.pmcmd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.api.Refusal;
import dev.pawl.api.Troubles;
import dev.pawl.client.Unreachable;
import dev.pawl.v1.Reason;
import org.junit.jupiter.api.Test;

class ExitTest {
    @Test
    void troublesOfTheServiceHaveTheirOwnCodes() {
        assertThat(Exit.of(new Unreachable("node1" + Troubles.SHUTTING_DOWN))).isEqualTo(Exit.SHUTTING_DOWN);
        assertThat(Exit.of(new Unreachable("this node " + Troubles.STORAGE))).isEqualTo(Exit.REPOSITORY_FAILURE);
        assertThat(Exit.of(new Unreachable("node1" + Troubles.AUDIT))).isEqualTo(Exit.REPOSITORY_FAILURE);
        assertThat(Exit.of(new Unreachable("Connection refused"))).isEqualTo(Exit.UNREACHABLE);
        assertThat(Exit.of(new Refusal(Reason.LIMIT_EXCEEDED, Troubles.MEMORY + "this run"), Verb.STARTWORKFLOW))
                .isEqualTo(Exit.OUT_OF_MEMORY);
    }
}
