package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A runner with the default heap fails a session past a limit by name, and does one just below it. */
class SessionLimitsTest {
    @RegisterExtension
    static final Workshop SHOP = new Workshop();

    private static final int MEBIBYTE = 1 << 20;

    static Stream<Arguments> endlessFiles() {
        return Stream.of(
                Arguments.of("a.csv", "id\n", "x", "limit of 16 MiB"),
                Arguments.of("a.csv", "id\n\"", "x\n", "limit of 16 MiB"),
                Arguments.of("a.csv", "id\n", ",", "limit of 16 MiB"),
                Arguments.of("a.csv", "id\n", "1,".repeat(10_001) + "\n", "limit of 10000 fields"),
                Arguments.of("a.jsonl", "{\"id\": \"", "x", "limit of 16 MiB"),
                Arguments.of("a.json", "[{\"id\": \"", "x", "maximum allowed (16777216)"),
                Arguments.of("a.json", "{\"rows\": [", "{\"id\": \"" + "x".repeat(100) + "\"},", "limit of 16 MiB"),
                Arguments.of("a.json", "[{\"id\": ", "[", "maximum allowed (1000)"));
    }

    /** Each file unpacks to a gigabyte, and never comes to a proper end. */
    @ParameterizedTest(name = "{index}: {0}, {3}")
    @MethodSource("endlessFiles")
    void rowPastALimitFailsTheSession(String name, String start, String repeated, String message) throws IOException {
        byte[] member = gzip(repeated.repeat(MEBIBYTE / repeated.length()));
        try (OutputStream file = Files.newOutputStream(SHOP.directory.resolve(name + ".gz"))) {
            file.write(gzip(start));
            for (int count = 0; count < 1024; count++) {
                file.write(member);
            }
        }
        assertThat(SHOP.load("sources: {a: {file: %s.gz}}\ntargets: [{file: out.csv}]", name)
                        .fails(name, message)
                        .getError())
                .hasSizeLessThan(1000);
    }

    @Test
    void keysFilesAndDigitsPastTheirLimitsFailTheSession() throws IOException {
        SHOP.write("a.jsonl", "{}", 10_001, row -> "{\"k" + row + "\": 1}");
        SHOP.load("sources: {a: {file: a.jsonl}}\ntargets: [{file: out.csv}]").fails("limit of 10000 different keys");
        SHOP.write("a.csv", "n\n" + "9".repeat(2001) + "\n");
        SHOP.load("sources: {a: {file: a.csv, columns: {n: numeric}}}\ntargets: [{file: out.csv}]")
                .fails("limit of 2000 digits");
        SHOP.write("list", "a.csv\n".repeat(1_000_000));
        SHOP.load("sources: {a: {file-list: list}}\ntargets: [{file: out.csv}]").fails("limit of 100000 files");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ", sql: FROM a"})
    @Tag("long")
    void rowsJustBelowTheLimitAreLoadedHoweverManyThereAre(String mapping) throws IOException {
        TestDatabase database = SHOP.use(Postgres.shared().newDatabase());
        database.execute("CREATE TABLE t (id integer, v text)");
        String value = "x".repeat(16 * MEBIBYTE - 100);
        try (Writer file = Files.newBufferedWriter(SHOP.directory.resolve("a.csv"))) {
            file.write("id,v\n");
            for (int row = 1; row <= 30; row++) {
                file.append(row + ",").append(value).append('\n');
            }
        }

        SHOP.load("sources: {a: {file: a.csv}}\ntargets: [{connection: db, table: t%s}]", mapping)
                .succeeds();

        assertThat(database.value("SELECT count(*), min(length(v)) FROM t")).isEqualTo("30|" + value.length());
        Files.delete(SHOP.directory.resolve("a.csv"));
    }

    @Test
    @Tag("long")
    void mappingThatMakesLargeRowsOfSmallOnesNeedsNoMoreHeap() throws IOException {
        TestDatabase database = SHOP.use(Postgres.shared().newDatabase());
        database.execute("CREATE TABLE t (id integer, odd boolean, v text)");
        SHOP.write("a.csv", "id", 4001, row -> row);

        SHOP.load("""
                sources: {a: {file: a.csv, columns: {id: integer}}}
                targets:
                  - connection: db
                    table: t
                    sql: SELECT id, id & 1 = 1 AS odd, CASE WHEN id & 7 > 0 THEN repeat('x', 80000 + id) END AS v FROM a
                """).succeeds();

        assertThat(database.value("SELECT count(*), count(v) FROM t WHERE odd = (id & 1 = 1)"
                        + " AND coalesce(length(v) = 80000 + id, id & 7 = 0)"))
                .isEqualTo("4001|3501");
    }

    private static byte[] gzip(String text) throws IOException {
        ByteString.Output packed = ByteString.newOutput();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(text.getBytes(StandardCharsets.UTF_8));
        }
        return packed.toByteString().toByteArray();
    }
}
