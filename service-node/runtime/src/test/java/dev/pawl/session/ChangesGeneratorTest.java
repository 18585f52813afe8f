package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChangesGeneratorTest {
    @ParameterizedTest
    @CsvSource({"postgres, 30", "postgres18, 30", "mariadb, 30"})
    @Tag("long")
    void moreSeedsHoldToo(String server, int seeds) throws Exception {
        copyEqualsItsSourceOrTheSessionRefuses(server, seeds);
    }

    @ParameterizedTest
    @CsvSource({"postgres, 10", "mariadb, 10"})
    void copyEqualsItsSourceOrTheSessionRefuses(String server, int seeds) throws Exception {
        try (ChangesGenerator generator = new ChangesGenerator(server)) {
            assertThat(generator.search(0, seeds)).isEmpty();
            assertThat(generator.count("snapshots equal"))
                    .as(generator.summary())
                    .isGreaterThan(seeds / 3);
        }
    }
}
