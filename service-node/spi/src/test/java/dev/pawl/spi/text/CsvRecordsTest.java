package dev.pawl.spi.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.spi.SessionException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;

class CsvRecordsTest {
    private static final List<String> PIECES =
            List.of("a", "longer text", ",", "|", "\"", "\n", "\r\n", " ", "é", "😀");

    /** Each file is larger than the buffer, so that its edge falls at another place in a record every time. */
    @Property(tries = 12, seed = "1")
    void fieldsAndLinesComeBackAsTheyWereWritten(
            @ForAll long seed, @ForAll boolean longDelimiter, @ForAll boolean plain) throws IOException {
        Random random = new Random(seed);
        String delimiter = longDelimiter ? "|," : ",";
        StringBuilder file = new StringBuilder();
        List<String> expected = new ArrayList<>();
        for (long line = 1; file.length() < 1_200_000; line++) {
            List<String> fields = Stream.generate(() -> plain ? "a".repeat(random.nextInt(30)) : field(random))
                    .limit(2 + random.nextInt(3))
                    .toList();
            expected.add(line + ":" + fields);
            line += String.join("", fields).chars().filter(each -> each == '\n').count();
            file.append(fields.stream()
                            .map(field -> field.matches("[a-zé ]*") ? field : '"' + field.replace("\"", "\"\"") + '"')
                            .collect(Collectors.joining(delimiter)))
                    .append(List.of("\n", "\r\n", "\r").get(random.nextInt(plain ? 1 : 3)));
        }
        assertThat(read(file.toString(), delimiter)).isEqualTo(expected);
    }

    @Property(tries = 500, seed = "2")
    void anyTextIsReadOrRefusedWithItsLine(@ForAll @Chars({'a', ',', '"', '\n', '\r', ' '}) String text)
            throws IOException {
        try {
            assertThat(read(text, ",").size()).isBetween(text.isEmpty() ? 0 : 1, text.length());
        } catch (SessionException e) {
            assertThat(e.getMessage()).matches("f:\\d+: a quote is opened here.*");
        }
    }

    private static String field(Random random) {
        return random.ints(random.nextInt(4), 0, PIECES.size())
                .mapToObj(PIECES::get)
                .collect(Collectors.joining());
    }

    private static List<String> read(String text, String delimiter) throws IOException {
        List<String> rows = new ArrayList<>();
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        try (DelimitedRecords records = new DelimitedRecords(new ByteArrayInputStream(bytes), "f", delimiter, "\"")) {
            while (records.next()) {
                rows.add(records.line + ":" + records.fields());
            }
        }
        List<String> ofBlocks = new ArrayList<>();
        try (DelimitedRecords records = new DelimitedRecords(new ByteArrayInputStream(bytes), "f", delimiter, "\"")) {
            for (DelimitedRecords block = records.nextBlock(); block != null; block = records.nextBlock()) {
                while (block.next()) {
                    ofBlocks.add(block.line + ":" + block.fields());
                }
            }
        }
        assertThat(ofBlocks).isEqualTo(rows);
        return rows;
    }
}
