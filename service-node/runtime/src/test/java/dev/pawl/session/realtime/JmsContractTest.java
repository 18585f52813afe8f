package dev.pawl.session.realtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.connectors.jms.Jms;
import dev.pawl.harness.Artemis;
import dev.pawl.spi.Options;
import dev.pawl.spi.contract.StreamContract;
import dev.pawl.spi.contract.TrialHost;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JmsContractTest {
    @Test
    void artemisKeepsTheContract(@TempDir Path directory) throws Exception {
        try (Artemis broker = new Artemis()) {
            StreamContract contract = new StreamContract(
                    new Jms(), TrialHost.endpoint("jms", broker.url(), null, Options.NONE), new TrialHost(directory));
            assertThat(contract.breachesAsSource(
                            (queue, bodies) -> broker.send(queue, bodies.size(), number -> bodies.get(number - 1))))
                    .isEmpty();
            assertThat(contract.breachesAsTarget()).isEmpty();
        }
    }
}
