package dev.pawl.connectors.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FlatLineTest {
    private static final List<String> VALUES = List.of("0", "-1", "12.50", "\"\"", "\"a é}\"", "null", "true", "false");
    private static final String NOISE = "{}[]\":, \t\\-+.0e1nultrue\u0001é";

    @Test
    void takesOnlyWhatAParserReadsAlike() throws IOException {
        Random random = new Random(1);
        FlatLine flat = new FlatLine();
        int taken = 0;
        for (int round = 0; round < 100_000; round++) {
            StringBuilder line = new StringBuilder(random.ints(1 + random.nextInt(3), 0, VALUES.size())
                    .mapToObj(at -> "\"k" + at % 3 + "\": " + VALUES.get(at))
                    .collect(Collectors.joining(",", "{", "}")));
            for (int edits = random.nextInt(3); edits > 0; edits--) {
                int at = random.nextInt(line.length());
                line.replace(
                        at,
                        at + random.nextInt(2),
                        random.nextInt(4) == 0 ? "" : "" + NOISE.charAt(random.nextInt(NOISE.length())));
            }
            byte[] bytes = (line + "\n     ").getBytes(UTF_8);
            if (flat.read(bytes, 0, bytes.length - 6)) {
                taken++;
                assertThat(IntStream.range(0, flat.count)
                                .mapToObj(at -> flat.keys[at] + "="
                                        + (flat.starts[at] < 0
                                                ? "-"
                                                : new String(
                                                        bytes,
                                                        flat.starts[at],
                                                        flat.ends[at] - flat.starts[at],
                                                        UTF_8))))
                        .as("%s", line)
                        .isEqualTo(parsed(bytes));
            }
        }
        assertThat(taken).isBetween(40_000, 70_000);
    }

    private static List<String> parsed(byte[] line) throws IOException {
        List<String> pairs = new ArrayList<>();
        try (JsonParser parser = new JsonFactory().createParser(line)) {
            parser.nextToken();
            for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
                pairs.add(key + "=" + (parser.nextToken() == JsonToken.VALUE_NULL ? "-" : parser.getText()));
            }
            assertThat(parser.nextToken()).isNull();
        }
        return pairs;
    }
}
