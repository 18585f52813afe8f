package dev.pawl.app.authoring;

import com.google.gson.GsonBuilder;
import dev.pawl.access.OutOfReach;
import dev.pawl.api.Refusal;
import dev.pawl.app.settings.DriversOption;
import dev.pawl.client.LocalFiles;
import dev.pawl.client.YamlFiles;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.Folder;
import dev.pawl.definition.ParameterLines;
import dev.pawl.definition.Session;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.session.Sessions;
import dev.pawl.session.batch.Preview;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SessionValues;
import dev.pawl.session.context.Supervisor;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Field;
import dev.pawl.storage.DurableFiles;
import dev.pawl.v1.Reason;
import dev.pawl.wire.Bounds;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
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
public final class PreviewCommand implements Callable<Integer>, Supervisor {
    private static final int SHOWN_CHARACTERS = 60;

    @Parameters(paramLabel = "FILE", description = "A workflow. Its connections.yaml is beside it.")
    private Path file = Path.of("");

    @Option(names = "--task", paramLabel = "PATH", description = "The session; needed if there are several.")
    private @Nullable String task;

    @Option(names = "--param", paramLabel = "NAME=VALUE", description = "A parameter or a variable.")
    private Map<String, String> given = new LinkedHashMap<>();

    @Option(names = "--param-file", paramLabel = "FILE", description = "In place of the workflow's own parameter file.")
    private @Nullable Path parameterFile;

    @Option(names = "--date", paramLabel = "DAY", description = "The run date. Default: today.")
    private @Nullable String date;

    @Option(names = "--rows", paramLabel = "N", description = "Rows for each target; by default 10.")
    private int rows = 10;

    @Mixin
    private DriversOption drivers = new DriversOption();

    @Option(names = "--json", description = "Print one JSON value.")
    private boolean json;

    private volatile boolean unreachable;

    @Override
    public Integer call() throws IOException {
        Definitions.Reading reading =
                Definitions.check(YamlFiles.folderName(file), YamlFiles.around(file), drivers.connectors());
        Folder folder = reading.folder();
        if (reading.hasErrors() || folder.workflows().isEmpty()) {
            String faults =
                    reading.faults().stream().map(DefinitionFault::toString).collect(Collectors.joining("\n"));
            throw new Refusal(Reason.BAD_REQUEST, faults.isEmpty() ? file + " holds no workflow" : faults);
        }
        WorkflowDefinition workflow = folder.workflowIn(String.valueOf(file.getFileName()))
                .orElseThrow(() -> new Refusal(Reason.BAD_REQUEST, file + " holds no workflow"));
        TaskDefinition chosen = choose(workflow);
        Session session = chosen.session().orElseThrow();
        Path directory =
                Objects.requireNonNull(file.toAbsolutePath().normalize().getParent());
        RunnerSettings settings = RunnerSettings.ofProcess(folder.connectors());
        try {
            SessionValues values =
                    new TrialValues(folder, workflow, chosen).of(given, parameterFile(workflow, directory), date);
            Sessions.ignoreHostSettings();
            SessionContext context = new SessionContext(
                    folder, directory, values, session.zone(), settings, this, Bounds.getDefaultInstance());
            print(new Preview(context, session, Math.max(0, rows)).samples());
            return 0;
        } catch (ExpressionException | OutOfReach e) {
            throw new Refusal(Reason.BAD_REQUEST, String.valueOf(e.getMessage()));
        } catch (SessionException e) {
            System.err.println("pawl: " + (unreachable ? "a database cannot be reached" : e.getMessage()));
            return 1;
        } finally {
            DurableFiles.deleteTree(settings.scratch());
        }
    }

    @Override
    public void log(String line) {
        System.err.println(line.replaceFirst("; trying again.*", ""));
    }

    /** A person who is looking at the screen does not want an outage ridden out. */
    @Override
    public void waitingFor(String what) {
        unreachable = true;
    }

    @Override
    public boolean isStopping() {
        return unreachable;
    }

    private Optional<ParameterLines> parameterFile(WorkflowDefinition workflow, Path directory) {
        return Optional.ofNullable(parameterFile)
                .or(() -> Optional.ofNullable(workflow.parameterFile()).map(directory::resolve))
                .map(path -> {
                    try {
                        return ParameterLines.parse(
                                LocalFiles.parameterFile(path).getContent().toByteArray());
                    } catch (IllegalArgumentException e) {
                        throw new Refusal(
                                Reason.BAD_REQUEST,
                                "the parameter file " + path + " cannot be used: " + e.getMessage());
                    }
                });
    }

    private TaskDefinition choose(WorkflowDefinition workflow) {
        List<TaskDefinition> sessions = workflow.allTasks().stream()
                .filter(each ->
                        each.session().filter(session -> !session.isSql()).isPresent())
                .toList();
        List<TaskDefinition> named = sessions.stream()
                .filter(each -> task == null || each.path().equalsIgnoreCase(task))
                .toList();
        if (named.size() != 1) {
            String paths = sessions.stream().map(TaskDefinition::path).collect(Collectors.joining(", "));
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    sessions.isEmpty() ? file + " has no session" : "give --task with one of the sessions " + paths);
        }
        return named.get(0);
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

    private static String cell(@Nullable String value) {
        String text = value == null ? "NULL" : value.replace("\n", "\\n").replaceAll("\\p{Cc}", "?");
        return text.length() > SHOWN_CHARACTERS ? text.substring(0, SHOWN_CHARACTERS) + "..." : text;
    }
}
