package dev.pawl.connectors.csv;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.spi.contract.FormatContract;
import dev.pawl.spi.contract.TrialHost;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CsvTest {
    @Test
    void keepsTheContract(@TempDir Path directory) {
        assertThat(new FormatContract(new Csv(), new TrialHost(directory), "rows.csv").breaches())
                .isEmpty();
    }

    @Test
    void contractNoticesAFormatThatHidesCuts(@TempDir Path directory) {
        assertThat(new FormatContract(new Csv(), new TrialHost(directory), "rows.csv")
                        .showingCuts()
                        .breaches())
                .map(breach -> breach.split(":")[0])
                .containsExactly(
                        "a file that is cut short is not appended to", "a cut is noticed, or costs only the end");
    }
}
