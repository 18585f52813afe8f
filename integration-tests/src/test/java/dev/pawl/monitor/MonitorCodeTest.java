package dev.pawl.monitor;

import dev.pawl.harness.Command;
import dev.pawl.harness.Programs;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class MonitorCodeTest {
    @Test
    void browserCodeIsFormattedLintedAndTyped() {
        check();
    }

    /** It also installs the checkers. */
    static void check() {
        Programs.need("npm");
        Command.of(Command.CHECKOUT.resolve("integration-tests/monitor/check"))
                .within(Duration.ofMinutes(10))
                .run()
                .succeeded();
    }
}
