package dev.pawl.app.authoring;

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
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SessionValues;
import dev.pawl.session.context.Supervisor;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.storage.DurableFiles;
import dev.pawl.v1.Reason;
import dev.pawl.wire.Bounds;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of a command that maps a session's rows and writes none. */
final class TrialOptions implements Supervisor {
    @Option(names = "--param", paramLabel = "NAME=VALUE", description = "A parameter or a variable.")
    private Map<String, String> given = new LinkedHashMap<>();

    @Option(names = "--param-file", paramLabel = "FILE", description = "In place of the workflow's own parameter file.")
    private @Nullable Path parameterFile;

    @Option(names = "--date", paramLabel = "DAY", description = "The run date. Default: today.")
    private @Nullable String date;

    @Mixin
    private DriversOption drivers = new DriversOption();

    private volatile boolean unreachable;
    private @Nullable RunnerSettings settings;

    /** A session, with all that it needs to be read. */
    record Chosen(SessionContext context, Session session) {}

    Connectors connectors() throws IOException {
        return drivers.connectors();
    }

    /** @param task null for the only session */
    Chosen choose(Path file, @Nullable String task) throws IOException {
        Folder folder = folder(YamlFiles.folderName(file), YamlFiles.around(file));
        WorkflowDefinition workflow = folder.workflowIn(String.valueOf(file.getFileName()))
                .orElseThrow(() -> new Refusal(Reason.BAD_REQUEST, file + " holds no workflow"));
        List<TaskDefinition> sessions = workflow.allTasks().stream()
                .filter(each ->
                        each.session().filter(session -> !session.isSql()).isPresent())
                .toList();
        // An imported session with commands around it is in a worklet of its name.
        List<TaskDefinition> named = sessions.stream()
                .filter(each -> task == null
                        || each.path().equalsIgnoreCase(task)
                        || each.path().equalsIgnoreCase(task + "." + each.name()) && task.endsWith(each.name()))
                .toList();
        if (named.size() != 1) {
            String paths = sessions.stream().map(TaskDefinition::path).collect(Collectors.joining(", "));
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    sessions.isEmpty() ? file + " has no session" : "name one of the sessions " + paths);
        }
        Path directory =
                Objects.requireNonNull(file.toAbsolutePath().normalize().getParent());
        return chosen(
                folder,
                directory,
                new TrialValues(folder, workflow, named.get(0)).of(given, parameterFile(workflow, directory), date),
                named.get(0).session().orElseThrow());
    }

    Chosen chosen(Folder folder, Path directory, SessionValues values, Session session) throws IOException {
        settings = settings == null ? RunnerSettings.ofProcess(folder.connectors()) : settings;
        Sessions.ignoreHostSettings();
        return new Chosen(
                new SessionContext(
                        folder, directory, values, session.zone(), settings, this, Bounds.getDefaultInstance()),
                session);
    }

    Folder folder(String name, Map<String, String> files) throws IOException {
        Definitions.Reading reading = Definitions.check(name, files, connectors());
        if (reading.hasErrors()) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    reading.faults().stream().map(DefinitionFault::toString).collect(Collectors.joining("\n")));
        }
        return reading.folder();
    }

    interface Work {
        int run() throws IOException;
    }

    /** Gives the work's exit code, or this one if a session fails. */
    int run(int failure, Work work) throws IOException {
        try {
            return work.run();
        } catch (ExpressionException | OutOfReach e) {
            throw new Refusal(Reason.BAD_REQUEST, String.valueOf(e.getMessage()));
        } catch (SessionException e) {
            System.err.println("pawl: " + (unreachable ? "a database cannot be reached" : e.getMessage()));
            return failure;
        } finally {
            if (settings != null) {
                DurableFiles.deleteTree(settings.scratch());
            }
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
}
