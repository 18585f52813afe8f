package dev.pawl.app.authoring;

import com.google.gson.GsonBuilder;
import dev.pawl.session.batch.Preview;
import dev.pawl.spi.rows.Field;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "preview",
        header = "Prints the first rows that a session would write, and writes nothing.",
        description = "It reads the sources and looks at the targets' columns. Variables have their"
                + " defaults unless --param or a parameter file gives others.")
public final class PreviewCommand implements Callable<Integer> {
    private static final int SHOWN_CHARACTERS = 60;

    @Parameters(paramLabel = "FILE", description = "A workflow. Its connections.yaml is beside it.")
    private Path file = Path.of("");

    @Option(names = "--task", paramLabel = "PATH", description = "The session; needed if there are several.")
    private @Nullable String task;

    @Option(names = "--rows", paramLabel = "N", description = "Rows for each target; by default 10.")
    private int rows = 10;

    @Mixin
    private TrialOptions trial = new TrialOptions();

    @Option(names = "--json", description = "Print one JSON value.")
    private boolean json;

    @Override
    public Integer call() throws IOException {
        return trial.run(1, () -> {
            TrialOptions.Chosen chosen = trial.choose(file, task);
            print(new Preview(chosen.context(), chosen.session(), Math.max(0, rows)).samples());
            return 0;
        });
    }

    private void print(List<Preview.Sample> samples) {
        if (json) {
            List<Map<String, Object>> targets = samples.stream()
                    .map(sample -> Map.of(
                            "name", sample.target(),
                            "columns", Field.names(sample.fields()),
                            "types", types(sample),
                            "rows", sample.rows(),
                            "more", sample.more()))
                    .toList();
            System.out.println(new GsonBuilder().disableHtmlEscaping().create().toJson(Map.of("targets", targets)));
            return;
        }
        for (Preview.Sample sample : samples) {
            List<List<String>> lines = new ArrayList<>(List.of(Field.names(sample.fields()), types(sample)));
            sample.rows()
                    .forEach(row ->
                            lines.add(row.stream().map(PreviewCommand::cell).toList()));
            System.out.println(sample.target() + (sample.more() ? ": the first " : ": ")
                    + sample.rows().size() + " rows");
            String format = IntStream.range(0, sample.fields().size())
                    .map(column -> lines.stream()
                            .mapToInt(line -> line.get(column).length())
                            .max()
                            .orElse(1))
                    .mapToObj(width -> "  %-" + width + "s")
                    .collect(Collectors.joining());
            lines.forEach(
                    line -> System.out.println(format.formatted(line.toArray()).stripTrailing()));
        }
    }

    private static List<String> types(Preview.Sample sample) {
        return sample.fields().stream().map(field -> field.type().toString()).toList();
    }

    static String cell(@Nullable String value) {
        String text = value == null ? "NULL" : value.replace("\n", "\\n").replaceAll("\\p{Cc}", "?");
        return text.length() > SHOWN_CHARACTERS ? text.substring(0, SHOWN_CHARACTERS) + "..." : text;
    }
}
