package dev.pawl.expression;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import java.nio.charset.StandardCharsets;

/** Any text gives a value that can be stored, or an explanation. Run by integration-tests/fuzz. */
public final class ExpressionFuzzer {
    private ExpressionFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        String text = new String(input, StandardCharsets.UTF_8);
        Value value;
        try {
            new Template(text).render(ExpressionTest.SCOPE);
            Expression expression = Expression.parse(text);
            expression.type(ExpressionTest.SCOPE);
            value = expression.evaluate(ExpressionTest.SCOPE);
        } catch (ExpressionException e) {
            return;
        }
        assertThat(value.type().parse(value.text()).text()).isEqualTo(value.text());
    }
}
