package dev.pawl.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.powercenter.TestMapping;
import dev.pawl.powercenter.Xml;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Mappings as the importer converts them: one with a variable port that carries state, and one with five lookups. */
public final class ImportedBenchmark {
    private static final List<String> DIMENSIONS = List.of("customer", "product", "store", "promotion", "account");

    private final Bench bench;

    private ImportedBenchmark(Bench bench) {
        this.bench = bench;
    }

    public static void main(String[] arguments) throws Exception {
        try (Bench bench = new Bench()) {
            ImportedBenchmark benchmark = new ImportedBenchmark(bench);
            benchmark.variablePort();
            benchmark.lookups();
        }
    }

    private void variablePort() throws Exception {
        List<String> lines = new ArrayList<>();
        List<String> plain = new ArrayList<>();
        List<String> carried = new ArrayList<>();
        Random random = new Random(1);
        for (int id = 0, stock = 0; id < 1_000_000; id++) {
            int change = random.nextInt(200) - 100;
            stock = Math.max(0, stock + change);
            lines.add(id + "," + change);
            plain.add(id + "," + Math.max(0, change));
            carried.add(id + "," + stock);
        }
        Files.write(bench.directory.resolve("moves.txt"), lines);
        double without = stock("without the port", "IIF(change < 0, 0, change)", plain);
        double with = stock("with the port", "IIF(stock + change < 0, 0, stock + change)", carried);
        Goal.within("a variable port that carries state, 1,000,000 rows", with, 3, "without the port", without);
    }

    private double stock(String name, String expression, List<String> expected) throws Exception {
        TestMapping mapping = new TestMapping("m");
        mapping.file("moves", "id integer", "change integer");
        mapping.add(
                "Expression",
                "EXP",
                "id integer < SQ_moves.id",
                "change integer < SQ_moves.change",
                "stock integer := " + expression,
                "o integer = stock");
        mapping.output("out", "id int < EXP.id", "stock int < EXP.o");
        deploy(mapping);
        return bench.time(
                name,
                3,
                Bench.NOTHING,
                bench::run,
                () -> assertThat(Files.readAllLines(bench.directory.resolve("out.out"))
                                .equals(expected))
                        .isTrue());
    }

    /** A day's 20,000 facts get their surrogate keys from five dimensions, by a number or by a code. */
    private void lookups() throws Exception {
        TestMapping mapping = new TestMapping("m");
        mapping.file(
                "facts",
                Stream.concat(Stream.of("id integer"), DIMENSIONS.stream().map(name -> name + " " + keyType(name)))
                        .toArray(String[]::new));
        for (String name : DIMENSIONS) {
            mapping.add(
                    "Lookup Procedure",
                    "LKP_" + name,
                    "sk integer ~ PORTTYPE=LOOKUP/OUTPUT",
                    "code " + keyType(name) + " ~ PORTTYPE=LOOKUP",
                    "label string(40) ~ PORTTYPE=LOOKUP/OUTPUT",
                    "wanted " + keyType(name) + " < SQ_facts." + name,
                    "@Lookup table name=dim_" + name,
                    "@Lookup condition=code = wanted",
                    "@Connection Information=pg");
        }
        mapping.output(
                "out",
                Stream.concat(
                                Stream.of("id int < SQ_facts.id"),
                                DIMENSIONS.stream().map(name -> "%1$s int < LKP_%1$s.sk".formatted(name)))
                        .toArray(String[]::new));
        deploy(mapping);
        double small = lookups(100_000);
        Goal.within("five imported lookups in tables of 2,000,000", lookups(2_000_000), 2, "tables of 100,000", small);
    }

    private double lookups(int rows) throws Exception {
        StringJoiner codes = new StringJoiner(", ", "SELECT n, ", " FROM generate_series(1, 20000) n");
        StringJoiner keys = new StringJoiner(", ", "SELECT n, ", " FROM generate_series(1, 20000) n");
        for (String name : DIMENSIONS) {
            String code = keyType(name).equals("integer") ? "%s" : "'C' || %s";
            bench.postgres.execute(
                    "DROP TABLE IF EXISTS dim_" + name,
                    ("CREATE TABLE dim_%s AS SELECT n + 7 AS sk, %s AS code, md5(n || '') AS label FROM"
                                    + " generate_series(1, %d) n")
                            .formatted(name, code.formatted("n"), rows),
                    "CREATE UNIQUE INDEX ON dim_" + name + " (code)",
                    "VACUUM ANALYZE dim_" + name);
            String picked = "(abs(hashtext(n || '%s')) %% %d + 1)".formatted(name, rows);
            codes.add(code.formatted(picked));
            keys.add(picked + " + 7");
        }
        bench.psql("-c", "\\copy (" + codes + ") TO facts.txt CSV", "-c", "\\copy (" + keys + ") TO expected.txt CSV")
                .run()
                .succeeded();
        return bench.time(
                "five lookups in tables of %,d".formatted(rows),
                3,
                Bench.NOTHING,
                bench::run,
                () -> assertThat(bench.directory.resolve("out.out"))
                        .hasSameTextualContentAs(bench.directory.resolve("expected.txt")));
    }

    private static String keyType(String dimension) {
        return DIMENSIONS.indexOf(dimension) % 2 == 0 ? "integer" : "string(12)";
    }

    private void deploy(TestMapping mapping) throws IOException {
        Path export = Files.writeString(bench.directory.resolve("export.xml"), Xml.export("f", mapping.objects));
        Path converted = bench.directory.resolve("converted");
        Command.pawl("import", export, "--out", converted, "--files-dir", bench.directory, "--force")
                .run()
                .succeeded();
        Map<String, String> files = new HashMap<>();
        try (Stream<Path> all = Files.walk(converted.resolve("f"))) {
            for (Path file : all.filter(Files::isRegularFile).toList()) {
                files.put(
                        converted.resolve("f").relativize(file).toString(),
                        Files.readString(file).replace("workflow: wf_m", "workflow: w"));
            }
        }
        bench.deploy(files);
    }
}
