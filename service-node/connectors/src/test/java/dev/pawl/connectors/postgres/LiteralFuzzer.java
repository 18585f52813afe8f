package dev.pawl.connectors.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.spi.rows.BadValue;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Consumer;

/** Any text is taken apart, or is a bad value. Run by integration-tests/fuzz. */
public final class LiteralFuzzer {
    private static final List<Consumer<String>> READERS = List.of(
            PostgresLiteral::elements,
            PostgresLiteral::fields,
            PostgresLiteral::bounds,
            PostgresLiteral::keys,
            new PostgresInterval(-1)::check,
            new PostgresInterval(1 << 19 | 0xFFFF)::check,
            new PostgresInterval(1 << 28 | 2)::check);

    private LiteralFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        for (Consumer<String> reader : READERS) {
            try {
                reader.accept(new String(input, StandardCharsets.UTF_8));
            } catch (BadValue bad) {
                assertThat(bad.about("a", "b")).isNotBlank();
            }
        }
    }
}
