package dev.pawl.connectors.fixed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.spi.Options;
import dev.pawl.spi.contract.FormatContract;
import dev.pawl.spi.contract.TrialHost;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FixedWidthTest {
    @Test
    void keepsTheContractButForBlanks(@TempDir Path directory) {
        FormatContract contract = new FormatContract(new FixedWidth(), new TrialHost(directory), "rows.dat")
                .with(Options.NONE, Options.NONE.with(FixedWidth.WIDTH, 40));
        assertThat(contract.breaches()).hasSize(2);
        assertThat(contract.except("", " padded ").breaches()).isEmpty();
    }
}
