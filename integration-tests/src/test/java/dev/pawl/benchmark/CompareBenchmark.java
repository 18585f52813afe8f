package dev.pawl.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.pawl.harness.Command;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;

/** {@code pawl compare} beside sessions that only read both sides. The argument is the number of rows on a side. */
public final class CompareBenchmark {
    private static final String ROWS =
            "SELECT n AS id, 'name ' || n %% 9973 AS name, (n %% 100000 / 100.0 + (n %% %d = 0)::int)::numeric(12,2)"
                    + " AS amount, DATE '2027-01-01' + n %% 365 AS day FROM generate_series(1, %d) n";

    private CompareBenchmark() {}

    public static void main(String[] arguments) throws Exception {
        int rows = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 10_000_000;
        Path directory = Files.createTempDirectory("pawl-compare-");
        try {
            TestDatabase database = Postgres.shared().newDatabase();
            database.execute(
                    "CREATE TABLE l AS " + ROWS.formatted(rows + 1, rows),
                    "CREATE TABLE r AS " + ROWS.formatted(1000, rows),
                    "CREATE TABLE other AS " + ROWS.formatted(1, rows),
                    "VACUUM");
            Files.writeString(directory.resolve("connections.yaml"), "connections: {db: " + database.yaml() + "}");
            Path file = directory.resolve("l.csv");
            Path export = Files.writeString(
                    directory.resolve("export.yaml"),
                    "{workflow: export, tasks: {s: {session: {sources: {l: {connection: db, table: l}}, targets:"
                            + " [{file: l.csv}]}}}}");
            Command.pawl("run", export).run().succeeded();
            time("two tables, 0.1% changed", directory, "db:l", "db:r", rows / 1000);
            time("a file and a table", directory, file.toString(), "db:r", rows / 1000);
            time("two tables, all changed", directory, "db:l", "db:other", rows);
        } finally {
            DurableFiles.deleteTree(directory);
        }
    }

    private static void time(String name, Path directory, String left, String right, int changed) throws IOException {
        Function<String, String> source = side -> side.startsWith("db:")
                ? "{connection: db, table: " + side.substring("db:".length()) + "}"
                : "{file: " + side + "}";
        String session = "{session: {sources: {s: %s}, checks: {all: 'SELECT count(id) + count(name) + count(amount) +"
                + " count(day) > 0 FROM s'}}}";
        Path reading = Files.writeString(
                directory.resolve("read.yaml"),
                "{workflow: read, tasks: {l: " + session.formatted(source.apply(left)) + ", r: "
                        + session.replaceFirst("\\{", "{after: l, ").formatted(source.apply(right)) + "}}");
        long start = System.nanoTime();
        Command.pawl("run", reading).run().succeeded();
        double read = (System.nanoTime() - start) / 1e9;
        start = System.nanoTime();
        JsonObject found = Command.pawl(
                        "compare",
                        left,
                        right,
                        "--key",
                        "id",
                        "--json",
                        "--connections",
                        directory.resolve("connections.yaml"))
                .run()
                .exited(1)
                .json();
        double compared = (System.nanoTime() - start) / 1e9;
        assertThat(found.get("changed").getAsInt()).isEqualTo(changed);
        System.out.printf(
                "%s: %.1f s; reading both %.1f s; ratio %.1f (target 3)%n", name, compared, read, compared / read);
    }
}
