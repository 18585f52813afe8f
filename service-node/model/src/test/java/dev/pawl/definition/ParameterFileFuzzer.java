package dev.pawl.definition;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.ValueType;
import java.util.stream.Stream;

/** Any bytes give values, or an explanation. Run by integration-tests/fuzz. */
public final class ParameterFileFuzzer {
    private ParameterFileFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        ParameterLines file;
        try {
            file = ParameterLines.parse(input);
        } catch (IllegalArgumentException e) {
            assertThat(e).hasMessageContaining("UTF-8");
            return;
        }
        Stream.of(
                        file.forWorkflow("pawl", "parameters", "wf_parameters"),
                        file.forTask("parameters", "wf_parameters", "audit"))
                .flatMap(entries -> entries.values().stream())
                .forEach(ParameterFileFuzzer::readAsEveryType);
    }

    private static void readAsEveryType(ParameterLines.Entry entry) {
        for (ValueType type : ValueType.values()) {
            try {
                assertThat(entry.as(type).text()).isNotNull();
            } catch (ExpressionException e) {
                assertThat(e).hasMessageNotContaining("Exception:");
            }
        }
    }
}
