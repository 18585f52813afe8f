package dev.pawl.connectors.json;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.spi.contract.FormatContract;
import dev.pawl.spi.contract.TrialHost;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JsonFilesTest {
    @Test
    void arrayKeepsTheContract(@TempDir Path directory) {
        assertThat(new FormatContract(new JsonFiles(), new TrialHost(directory), "rows.json")
                        .showingCuts()
                        .breaches())
                .isEmpty();
    }

    @Test
    void linesKeepTheContract(@TempDir Path directory) {
        assertThat(new FormatContract(new JsonFiles(), new TrialHost(directory), "rows.jsonl").breaches())
                .isEmpty();
    }
}
