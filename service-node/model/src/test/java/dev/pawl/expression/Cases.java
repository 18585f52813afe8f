package dev.pawl.expression;

import dev.pawl.spi.rows.Value;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.charset.StandardCharsets;
import java.time.LocalDateTime;
import java.util.List;
import org.junit.jupiter.params.provider.Arguments;

/** The one table of expressions and their values, for the interpreter and for the importer's SQL. */
public final class Cases {
    private Cases() {}

    public static List<Arguments> all() throws IOException {
        try (InputStream in = Cases.class.getResourceAsStream("cases.txt")) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .filter(line -> !line.startsWith("#"))
                    .map(line -> line.split(" => ", 2))
                    .map(parts -> Arguments.of(parts[0], parts[1].replaceFirst("^\\[(.*)]$", "$1")))
                    .toList();
        }
    }

    /** A result as the table writes it. */
    public static String written(Object value) {
        if (value instanceof Boolean truth) {
            return truth ? "1" : "0";
        }
        if (value instanceof Number number && !(value instanceof Long)) {
            return new BigDecimal(number.toString(), new MathContext(15))
                    .stripTrailingZeros()
                    .toPlainString();
        }
        return value instanceof LocalDateTime time ? Value.of(time).text() : value == null ? "NULL" : value.toString();
    }
}
