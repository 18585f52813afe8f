package dev.pawl.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.session.context.RunnerSettings;
import dev.pawl.spi.registry.Connectors;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PracticeTest {
    @Test
    void everyRoundSucceedsAndNothingIsLeft(@TempDir Path scratch) throws IOException {
        AtomicInteger asked = new AtomicInteger();
        ByteArrayOutputStream complaints = new ByteArrayOutputStream();
        PrintStream before = System.err;
        System.setErr(new PrintStream(complaints, true, StandardCharsets.UTF_8));
        try {
            new Practice(
                            new RunnerSettings(400L << 20, 0, scratch, Connectors.builtIn()),
                            () -> asked.incrementAndGet() < 0)
                    .run();
        } finally {
            System.setErr(before);
        }

        assertThat(complaints.toString(StandardCharsets.UTF_8)).doesNotContain("cannot practise");
        assertThat(asked).as("it asks before each of its 32 rounds").hasValueGreaterThan(32);
        assertThat(scratch.resolve("practice")).doesNotExist();
    }
}
