package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.connectors.csv.Csv;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.FormatWriter;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A slip in someone's connector must fail the session, and never change its rows. */
class FaultyConnectorsTest {
    private static final List<Field> FIELDS = List.of(new Field("n", DataType.INTEGER), new Field("t", DataType.TEXT));

    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    /** Takes the place of JSON. Its files have one row, and its writer writes one batch. */
    private record Slipping(Consumer<Batch.Builder> slip) implements Format {
        @Override
        public String name() {
            return "json";
        }

        @Override
        public List<String> extensions() {
            return List.of("json");
        }

        @Override
        public FormatReader reader(SourceSpec source) {
            Batch.Builder rows = new Batch.Builder(FIELDS);
            slip.accept(rows);
            rows.endRow(1, 0);
            return file -> Optional.of(RowStream.of(FIELDS, List.of(rows.build("row "))));
        }

        @Override
        public FormatWriter writer(TargetSpec target, List<Field> fields) {
            return (before, rows, file) -> {
                file.open().write(rows.next().size());
                if (!target.name().contains("early")) {
                    rows.drain();
                }
            };
        }
    }

    @Test
    void valuesThatDoNotFitTheirColumnsFailTheSession() throws IOException {
        Map<String, Consumer<Batch.Builder>> slips = Map.of(
                "n has 0 values for 1 rows", rows -> rows.column(1).addText("a"),
                "out of the range", rows -> fill(rows, 5_000_000_000L, (byte) 'a'),
                "not UTF-8", rows -> fill(rows, 1, (byte) 0xE9),
                "was given a floating number", rows -> rows.column(0).addFloating(1),
                "AssertionError",
                        rows -> {
                            throw new AssertionError();
                        });
        for (Map.Entry<String, Consumer<Batch.Builder>> slip : slips.entrySet()) {
            assertThat(load(slip.getValue(), "", "o.csv").fails(slip.getKey()).getErrorCode())
                    .isEqualTo(3);
        }
    }

    @Test
    void declaredColumnsHoldForAFormatThatIgnoresThem() throws IOException {
        load(rows -> fill(rows, 1, (byte) 'a'), "columns: {other: date}", "o.csv")
                .fails("has no column other");
        load(rows -> fill(rows, 1, (byte) 'a'), "columns: {n: 'decimal(3,1)'}", "o.csv")
                .succeeds();
        assertThat(SHOP.read("o.csv")).isEqualTo("n,t\n1.0,a\n");
    }

    @Test
    void writerMustTakeAllRowsAndNeedNotCloseItsFile() throws IOException {
        load(rows -> fill(rows, 1, (byte) 'a'), "", "early.json").fails("before its rows");
        load(rows -> fill(rows, 1, (byte) 'a'), "", "o.json.gz").succeeds();
        try (InputStream in = new GZIPInputStream(Files.newInputStream(SHOP.directory.resolve("o.json.gz")))) {
            assertThat(in.readAllBytes()).containsExactly(1);
        }
    }

    private static void fill(Batch.Builder rows, long number, byte text) {
        rows.column(0).addNumber(number);
        rows.column(1).addBytes(new byte[] {text}, 0, 1);
    }

    private static Workshop.Load load(Consumer<Batch.Builder> slip, String keys, String target) throws IOException {
        SHOP.connectors = new Connectors(Csv.class.getClassLoader(), List.of(new Csv(), new Slipping(slip)));
        SHOP.write("a.json", "x");
        return SHOP.load("sources: {a: {file: a.json, %s}}\ntargets: [{file: %s, sql: FROM a}]", keys, target);
    }
}
