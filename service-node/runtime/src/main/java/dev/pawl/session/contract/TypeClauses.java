package dev.pawl.session.contract;

import static dev.pawl.session.contract.Breach.expect;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import dev.pawl.session.contract.Contract.Outcome;
import dev.pawl.session.database.Database;
import dev.pawl.spi.database.Peculiarities.Sample;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.ValueReader;
import dev.pawl.wire.RejectedRow;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The clauses about values: each comes back as it went in, and finds its row as a key. */
record TypeClauses(Scratch scratch) {
    /** A value alone in its row, so that its reject takes no other with it. */
    private record Cell(int column, Sample sample, String value) {}

    /** The first value of each type must be taken. The others lie at its edges, and may be rejects. */
    Outcome values() throws IOException, SQLException {
        List<Sample> common = List.of(
                sample("boolean", "true", "false"),
                sample("bigint", "9223372036854775807", "-9223372036854775808"),
                sample("decimal(9,2)", "-0.05", "9999999.99"),
                sample("decimal(38,10)", "-0.0000000001", "1234567890123456789012345678.0123456789"),
                sample("real", "0.1", "3.4028235E38"),
                sample("double", "0.1", "1.7976931348623157E308", "4.9E-324"),
                sample("date", "2027-01-31", "1582-10-10", "0001-01-01", "9999-12-31"),
                sample("time", "23:59:59.999999", "00:00:00"),
                sample("timestamp", "2027-09-26 03:00:00.000001", "1969-12-31 23:59:59.5", "1500-03-01 00:00:00"),
                sample("timestamptz", "2027-01-31 23:59:59.999999+05:30", "0001-01-01 00:00:00+00:00"),
                sample("varchar(40)", "a,\"b\"\n\\.\t", "é😀", " padded ", ""),
                sample("text", "long ".repeat(10_000), "é😀"),
                sample("blob", "\\x00ff5c0a", "\\x"));
        List<Sample> own = own();
        List<String> rejected = roundTrip(common, List.of("", ", sql: FROM a"));
        if (!own.isEmpty()) {
            rejected.addAll(roundTrip(own, List.of("")));
        }
        return Outcome.holds("values of %d types come back exactly%s"
                .formatted(
                        common.size() + own.size(),
                        rejected.isEmpty() ? "" : "; these are rejects: " + String.join(", ", rejected)));
    }

    Outcome keys() throws IOException, SQLException {
        List<Sample> samples = new ArrayList<>(List.of(
                new Sample("char(8)", "text", List.of("ab", "abcdefgh")),
                new Sample("varchar(8)", "text", List.of("cd", "it's")),
                sample("decimal(9,2)", "1.5", "-0.05"),
                sample("date", "2027-01-31", "1900-01-01"),
                sample("timestamp", "2027-01-31 23:59:59.999999", "1969-12-31 23:59:59.5")));
        samples.addAll(own());
        String key = each(samples, (column, sample) -> column, ", ");
        String table = scratch.table(definitions(samples) + ", v varchar(9), PRIMARY KEY (" + key + ")");
        for (String mode : List.of("insert", "upsert", "update", "delete")) {
            String rows = scratch.csv(
                    key.replace(" ", "") + ",v",
                    2,
                    row -> each(samples, (column, sample) -> sample.values().get(row - 1), ",") + "," + mode);
            scratch.copy(rows + ", " + types(samples), scratch.at(table) + ", mode: " + mode)
                    .succeeds();
            expect(
                    "after the " + mode,
                    mode.equals("delete") ? "" : mode + " " + mode,
                    scratch.rows("SELECT v FROM " + table));
            if (mode.equals("insert")) {
                findByParameters(table, samples);
            }
        }
        return Outcome.holds("rows are found by keys and parameters of "
                + each(samples, (column, sample) -> sample.declared(), ", "));
    }

    private void findByParameters(String table, List<Sample> samples) throws IOException {
        String variables = each(
                samples,
                (column, sample) -> "%s: {type: %s, default: \"%s\"}"
                        .formatted(
                                column,
                                sample.read().replace("text", "string").replaceFirst("\\(.*", ""),
                                sample.values().get(0)),
                ", ");
        String query = "SELECT v FROM " + table + " WHERE "
                + each(samples, (column, sample) -> column + " = $$" + column, " AND ");
        String session = "sources: {a: {%s, query: \"%s\"}}\ntargets: [{%s}]"
                .formatted(scratch.onConnection(), query, Scratch.at(scratch.newFile(".csv")));
        expect(
                "rows that a query's parameters find",
                1L,
                scratch.load("{" + variables + "}", session).succeeds().counts().get(0));
    }

    /**
     * Loads the values, reads them back, and names those that were rejected.
     *
     * @param mappings further keys of the target that they are read back into, once for each
     */
    private List<String> roundTrip(List<Sample> samples, List<String> mappings) throws IOException {
        List<Cell> cells = new ArrayList<>();
        for (int column = 0; column < samples.size(); column++) {
            for (String value : samples.get(column).values()) {
                cells.add(new Cell(column, samples.get(column), value));
            }
        }
        String table = scratch.table("id integer PRIMARY KEY, " + definitions(samples));
        String rows = scratch.csv("id," + each(samples, (column, sample) -> column, ","), cells.size(), id -> {
            Cell cell = cells.get(id - 1);
            return id
                    + ",".repeat(cell.column() + 1)
                    + '"'
                    + cell.value().replace("\"", "\"\"")
                    + '"'
                    + ",".repeat(samples.size() - cell.column() - 1);
        });
        TrialLoad load = scratch.copy(rows + ", " + types(samples), scratch.at(table), "reject-limit: unlimited");
        SortedMap<Integer, String> rejected = new TreeMap<>();
        for (RejectedRow row : load.succeeds().rejects()) {
            int id = Integer.parseInt(row.getRow().replaceFirst("(?s),.*", ""));
            Cell cell = cells.get(id - 1);
            if (cell.value().equals(cell.sample().values().get(0))) {
                throw new Breach("a usual " + cell.sample().declared() + " is refused: " + row.getReason());
            }
            rejected.put(id, cell.sample().declared() + " \"" + cell.value() + "\"");
        }
        for (String mapping : mappings) {
            Path file = scratch.newFile(".jsonl");
            scratch.copy(scratch.at(table), Scratch.at(file) + mapping).succeeds();
            List<String> lines = Files.readAllLines(file);
            expect("rows that came back", cells.size() - rejected.size(), lines.size());
            for (String line : lines) {
                List<JsonElement> row = List.copyOf(
                        JsonParser.parseString(line).getAsJsonObject().asMap().values());
                compare(cells.get(row.get(0).getAsInt() - 1), row.subList(1, row.size()));
            }
        }
        return new ArrayList<>(rejected.values());
    }

    private static void compare(Cell cell, List<JsonElement> row) {
        JsonElement found = row.get(cell.column());
        if (found.isJsonNull() || !isSame(cell, found.getAsString())) {
            throw new Breach("the %s \"%.60s\" came back as %.60s"
                    .formatted(cell.sample().declared(), cell.value(), found));
        }
        expect(
                "values among the NULLs of a row",
                1L,
                row.stream().filter(value -> !value.isJsonNull()).count());
    }

    /** A database with no such type has its own spelling, such as 1 for true. */
    private static boolean isSame(Cell cell, String found) {
        Column both = new Column(DataType.parse(cell.sample().read()).orElseThrow(), 2);
        try {
            ValueReader.PLAIN.read(cell.value(), both);
            ValueReader.PLAIN.read(found, both);
        } catch (BadValue e) {
            return false;
        }
        return both.type().kind() == DataType.Kind.DECIMAL
                ? both.decimal(0).compareTo(both.decimal(1)) == 0
                : Objects.deepEquals(both.object(0), both.object(1));
    }

    private Sample sample(String type, String... values) {
        return new Sample(scratch.type(type), type, List.of(values));
    }

    private List<Sample> own() throws SQLException {
        try (Database database = scratch.database()) {
            return database.dialect().peculiarities(database.connection()).types();
        }
    }

    private static String definitions(List<Sample> samples) {
        return each(samples, (column, sample) -> column + " " + sample.declared(), ", ");
    }

    private static String types(List<Sample> samples) {
        return "columns: {" + each(samples, (column, sample) -> column + ": \"" + sample.read() + "\"", ", ") + "}";
    }

    /** @param part takes a sample's column, by its name */
    private static String each(List<Sample> samples, BiFunction<String, Sample, String> part, String separator) {
        return IntStream.range(0, samples.size())
                .mapToObj(position -> part.apply("c" + position, samples.get(position)))
                .collect(Collectors.joining(separator));
    }
}
