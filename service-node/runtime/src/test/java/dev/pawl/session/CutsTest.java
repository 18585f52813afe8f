package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CutsTest {
    @Test
    void randomFilesGiveExactlyTheirRowsAndFailWhenCut() throws Exception {
        try (CutsGenerator generator = new CutsGenerator()) {
            assertThat(generator.search(0, 100)).isEmpty();
            assertThat(generator.summary())
                    .contains("CSV", "FIXED", "JSON ", "JSONL", "PARQUET", "cuts that failed", "asked for a setting");
        }
    }
}
