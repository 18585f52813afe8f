package dev.pawl.definition;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.spi.registry.Connectors;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Map;

/** Any text gives a folder and faults, and a schedule that was read moves forward. Run by integration-tests/fuzz. */
public final class DefinitionFuzzer {
    private DefinitionFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        String text = new String(input, StandardCharsets.UTF_8);
        Definitions.Reading reading = Definitions.check(
                "f", Map.of(text.contains("connections:") ? "connections.yaml" : "w.yaml", text), Connectors.builtIn());
        Instant now = Instant.parse("2027-03-27T12:00:00Z");
        for (WorkflowDefinition workflow : reading.folder().workflows().values()) {
            if (workflow.schedule() != null && !reading.hasErrors()) {
                workflow.schedule().next(now).ifPresent(next -> assertThat(next).isAfter(now));
            }
        }
    }
}
