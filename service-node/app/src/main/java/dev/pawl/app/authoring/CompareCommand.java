package dev.pawl.app.authoring;

import com.google.common.collect.ImmutableMap;
import com.google.gson.GsonBuilder;
import dev.pawl.client.cli.Output;
import dev.pawl.client.cli.Pawl;
import dev.pawl.definition.Definitions;
import dev.pawl.session.compare.Differences;
import dev.pawl.session.compare.RowComparison;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "compare",
        header = "Holds the rows of a table, a file or a session against those of another.",
        description =
                "A side is a FILE, CONNECTION:TABLE, \"CONNECTION:SELECT ...\", or WORKFLOW.yaml:TASK[:TARGET], which"
                        + " is mapped and not written. It exits with 1 if they differ.")
public final class CompareCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "LEFT")
    private String left = "";

    @Parameters(index = "1", paramLabel = "RIGHT")
    private String right = "";

    @Option(
            names = "--key",
            paramLabel = "C",
            split = ",",
            description = "Pairs rows by these columns. Without it, the sides are bags of rows.")
    private List<String> key = new ArrayList<>();

    @Option(names = "--ignore", paramLabel = "C", split = ",", description = "Columns that are not compared.")
    private List<String> ignored = new ArrayList<>();

    @Option(
            names = "--read",
            paramLabel = "KEY=VALUE",
            description = "A key of a file source, such as header=false, for each side that is a file.")
    private Map<String, String> fileKeys = new LinkedHashMap<>();

    @Option(
            names = "--connections",
            paramLabel = "FILE",
            description = "By default the connections.yaml beside a side's workflow, or else in this directory.")
    private @Nullable Path connections;

    @Mixin
    private TrialOptions trial = new TrialOptions();

    @Mixin
    private Output output = new Output();

    @Override
    public Integer call() throws IOException {
        return trial.run(Pawl.REFUSED, () -> {
            Map<String, ComparedSide> sessions = new HashMap<>();
            for (String side : List.of(left, right)) {
                if (ComparedSide.workflow(side).isPresent()) {
                    sessions.put(side, ComparedSide.ofSession(side, trial));
                }
            }
            ComparedSide first = side(left, sessions);
            ComparedSide second = side(right, sessions);
            List<String> steering = sessions.values().stream()
                    .flatMap(side -> side.steering().stream())
                    .toList();
            Differences found = first.read((rows, styles) -> second.read((others, otherStyles) -> new RowComparison(
                            first.context(),
                            key,
                            Stream.concat(ignored.stream(), steering.stream()).toList())
                    .of(
                            new RowComparison.Side(named(rows, first, others, steering), styles),
                            new RowComparison.Side(named(others, second, rows, steering), otherStyles))));
            sessions.values().stream()
                    .filter(side -> side.preview().rejected() > 0)
                    .forEach(side -> output.note(side.written() + " would reject "
                            + side.preview().rejected() + " rows, which are not compared"));
            System.out.println(
                    output.isJson()
                            ? new GsonBuilder()
                                    .disableHtmlEscaping()
                                    .serializeNulls()
                                    .create()
                                    .toJson(found)
                            : text(found));
            return found.isEmpty() ? Pawl.DONE : 1;
        });
    }

    private ComparedSide side(String written, Map<String, ComparedSide> sessions) throws IOException {
        Path file = Optional.ofNullable(connections)
                .or(() -> Stream.of(left, right)
                        .flatMap(side -> ComparedSide.workflow(side).stream())
                        .findFirst()
                        .map(workflow -> workflow.resolveSibling(Definitions.CONNECTIONS_FILE)))
                .orElse(Path.of(Definitions.CONNECTIONS_FILE));
        return sessions.containsKey(written)
                ? sessions.get(written)
                : ComparedSide.ofData(
                        written,
                        trial,
                        file,
                        fileKeys,
                        sessions.values().stream()
                                .flatMap(side -> side.file().stream())
                                .findFirst());
    }

    /** The columns of a file with no header take the other side's names, by position. */
    private static RowStream named(RowStream rows, ComparedSide side, RowStream other, List<String> steering) {
        if (!side.isNameless()) {
            return rows;
        }
        List<String> names = Field.names(other.fields()).stream()
                .filter(name -> Field.find(steering, name) < 0)
                .toList();
        if (names.size() != rows.fields().size()) {
            throw new SessionException(
                    side.written() + " has " + rows.fields().size() + " columns, and the other side has " + names.size()
                            + ". If it starts with a title, add --read skip-rows=N");
        }
        List<Field> fields = IntStream.range(0, rows.fields().size())
                .mapToObj(at -> new Field(names.get(at), rows.fields().get(at).type()))
                .toList();
        return rows.map(fields, batch -> new Batch(fields, batch.columns(), batch.size(), batch.origin()));
    }

    private String text(Differences found) {
        if (found.isEmpty()) {
            return "The same: " + found.equal() + " rows.";
        }
        List<String> lines = new ArrayList<>(List.of("Different: %d rows equal, %s%d only left, %d only right."
                .formatted(
                        found.equal(),
                        key.isEmpty() ? "" : found.changed() + " changed, ",
                        found.onlyLeft(),
                        found.onlyRight())));
        for (Differences.ColumnDifference column : found.columns()) {
            lines.add("\n" + column.name() + " differs in " + column.rows() + " rows"
                    + ImmutableMap.of(
                                    "rounding",
                                    column.rounding(),
                                    "padding",
                                    column.padding(),
                                    "letter case",
                                    column.letterCase())
                            .entrySet()
                            .stream()
                            .filter(kind -> kind.getValue() > 0)
                            .map(kind -> ", " + (kind.getValue() == column.rows() ? "all" : kind.getValue())
                                    + " only in " + kind.getKey())
                            .collect(Collectors.joining()));
            column.examples()
                    .forEach(example -> lines.add("  " + (key.isEmpty() ? "" : row(found, example.key()) + ": ")
                            + shown(example.left()) + " against " + shown(example.right())));
        }
        lone(lines, "left", found, found.onlyLeftExamples());
        lone(lines, "right", found, found.onlyRightExamples());
        if (key.isEmpty() && found.onlyLeft() * found.onlyRight() != 0) {
            lines.add("\nWith --key, rows are paired and their columns compared.");
        }
        return String.join("\n", lines);
    }

    private static void lone(List<String> lines, String side, Differences found, List<List<@Nullable String>> rows) {
        if (!rows.isEmpty()) {
            lines.add("\nOnly " + side + ", for example:");
        }
        rows.forEach(values -> lines.add("  " + row(found, values)));
    }

    private static String row(Differences found, List<@Nullable String> values) {
        return IntStream.range(0, values.size())
                .mapToObj(at -> found.names().get(at) + "=" + shown(values.get(at)))
                .collect(Collectors.joining(", "));
    }

    private static String shown(@Nullable String value) {
        return value == null ? "NULL" : '"' + PreviewCommand.cell(value) + '"';
    }
}
