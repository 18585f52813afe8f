package dev.pawl.client.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import dev.pawl.v1.Task;
import java.io.OutputStream;
import java.io.PrintStream;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ProgressTest {
    @Test
    void showsRowsRateAndTimeLeft() {
        LiveLines progress = new LiveLines(new PrintStream(OutputStream.nullOutputStream()));
        progress.lines(loading(100_000), 0);
        assertThat(progress.lines(loading(300_000), Duration.ofSeconds(2).toNanos()))
                .last()
                .asString()
                .endsWith("loading 300,000 of 1,000,000 rows, 100,000/s, 7.0s left");
        assertThat(progress.lines(loading(200_000), Duration.ofSeconds(3).toNanos()))
                .as("after a recovery from an earlier checkpoint")
                .last()
                .asString()
                .doesNotContain("-");
    }

    private static Run loading(long rows) {
        return Run.newBuilder()
                .setStatus(Status.RUNNING)
                .addTasks(Task.newBuilder()
                        .setPath("s")
                        .setStatus(Status.RUNNING)
                        .setPhase("loading")
                        .setRowsTotal(1_000_000)
                        .setRowsWritten(rows))
                .build();
    }
}
