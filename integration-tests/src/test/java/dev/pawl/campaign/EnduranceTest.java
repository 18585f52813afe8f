package dev.pawl.campaign;

import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class EnduranceTest {
    /** Their tasks would take the heap several times over. */
    @Test
    void failedRunsDoNotFillASmallHeap() throws IOException {
        Endurance.failRuns(300, "128m");
    }

    @Test
    void noEndOfASessionLeavesTemporaryFiles() throws IOException {
        Endurance.leaveNoScratch(4);
    }
}
