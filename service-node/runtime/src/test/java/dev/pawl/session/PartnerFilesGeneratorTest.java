package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PartnerFilesGeneratorTest {
    @Test
    void rowsComeBackAndDamageIsNoticed() throws Exception {
        try (PartnerFilesGenerator generator = new PartnerFilesGenerator()) {
            assertThat(generator.search(0, 40)).isEmpty();
            assertThat(generator.summary()).contains("FAILED");
        }
    }
}
