package dev.pawl.connectors.mariadb;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;

/** Any text has words, in each SQL mode. Run by integration-tests/fuzz. */
public final class StatementFuzzer {
    private StatementFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        for (long mode : new long[] {0, -1}) {
            SqlWords words = SqlWords.of(new String(input, StandardCharsets.UTF_8), mode);
            assertThat(words.isAtEnd() && words.sees("alter table")).isFalse();
        }
    }
}
