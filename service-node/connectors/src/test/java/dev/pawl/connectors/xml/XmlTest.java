package dev.pawl.connectors.xml;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.spi.contract.FormatContract;
import dev.pawl.spi.contract.TrialHost;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class XmlTest {
    @Test
    void keepsTheContract(@TempDir Path directory) {
        assertThat(new FormatContract(new Xml(), new TrialHost(directory), "rows.xml")
                        .showingCuts()
                        .breaches())
                .isEmpty();
    }
}
