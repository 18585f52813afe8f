package dev.pawl.expression;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Timestamps that name an instant. */
class OffsetsTest {
    /** On the night when Berlin has each time from 02:00 to 03:00 twice. */
    private static final Scope BERLIN = new Scope() {
        @Override
        public Value variable(String name) {
            return ValueType.TIMESTAMP.parse(
                    switch (name) {
                        case "FIRST" -> "2026-10-25T02:30:00+02:00";
                        case "SECOND" -> "2026-10-25T02:10:00+01:00";
                        default -> "2026-10-25T00:30:00Z";
                    });
        }

        @Override
        public Value builtIn(BuiltIn builtIn) {
            return ValueType.TIMESTAMP.parse("2026-10-25T01:30:00");
        }

        @Override
        public ZoneId zone() {
            return ZoneId.of("Europe/Berlin");
        }

        @Override
        public Value taskField(String task, TaskField field) {
            return field.type().initial();
        }
    };

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            $$SECOND > $$FIRST                       | true
            $$FIRST = $$UTC                          | true
            $$UTC > SYSDATE                          | true
            GREATEST($$FIRST, $$SECOND)              | 2026-10-25T02:10:00+01:00
            DATE_COMPARE($$FIRST, $$SECOND)          | -1
            DATE_DIFF($$SECOND, $$FIRST, 'MI')       | 40
            DATE_DIFF(SYSDATE, $$UTC, 'HH')          | -1
            ADD_TO_DATE($$SECOND, 'MI', -5)          | 2026-10-25T02:05:00+01:00
            TRUNC($$SECOND, 'HH')                    | 2026-10-25T02:00:00+01:00
            TRUNC($$SECOND, 'MM')                    | 2026-10-01T00:00:00
            TO_DATE($$UTC)                           | 2026-10-25T00:30:00+00:00
            TO_CHAR($$FIRST, 'YYYY-MM-DD HH24:MI')   | 2026-10-25 02:30
            """)
    void expressionsGoByTheInstant(String text, String expected) {
        assertThat(Expression.parse(text).evaluate(BERLIN).text()).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "2026-10-25 02:30:00+02, 2026-10-25T02:30:00+02:00",
        "2026-10-25 02:30:00.25 -0330, 2026-10-25T02:30:00.25-03:30",
        "2026-10-25T02:30Z, 2026-10-25T02:30:00+00:00",
        "2026-10-25T02:30:00, 2026-10-25T02:30:00",
        "2026-10-25, 2026-10-25T00:00:00"
    })
    void offsetIsReadAsToolsWriteIt(String typed, String text) {
        assertThat(ValueType.TIMESTAMP.parse(typed).to(ValueType.TIMESTAMP).text())
                .isEqualTo(text);
    }

    @Test
    void textGivesTheSameValueBack() {
        Random random = new Random(1);
        for (int i = 0; i < 2000; i++) {
            Instant instant = Instant.ofEpochSecond(random.nextLong() >> 24, random.nextInt(1_000_000_000));
            Value value = Value.of(instant.atOffset(ZoneOffset.ofTotalSeconds(random.nextInt(-64_800, 64_800))));
            assertThat(ValueType.TIMESTAMP.parse(value.text())).isEqualTo(value);
        }
        assertThatThrownBy(() -> ValueType.TIMESTAMP.parse("2026-10-25T02:30:00+25"))
                .hasMessageContaining("is not a timestamp");
    }
}
