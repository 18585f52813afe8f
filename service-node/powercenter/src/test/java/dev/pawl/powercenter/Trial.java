package dev.pawl.powercenter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.pawl.definition.Body;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.session.Sessions;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.context.SessionValues;
import dev.pawl.session.context.Supervisor;
import dev.pawl.session.mapping.SqlBinder;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.spi.rows.Value;
import dev.pawl.storage.Storage;
import dev.pawl.v1.Status;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FolderFiles;
import dev.pawl.wire.Progress;
import dev.pawl.wire.Result;
import dev.pawl.wire.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Imports a mapping, and runs its sessions and commands in order with the real data path. Unless a test gives others,
 * every connection is one SQLite file.
 */
final class Trial implements Supervisor {
    private final Path directory;
    private final Map<String, Binding> saved = new HashMap<>();
    final Map<String, String> connections = new HashMap<>();
    String instance = "";
    private long token;
    private long runs;
    private long rejected;
    private Importer.Result imported;

    Trial(Path directory) {
        this.directory = directory;
    }

    static Importer.Result convert(Path directory) throws IOException {
        try (SqlBinder binder = new SqlBinder()) {
            return Importer.convert(List.of(directory), Optional.of(directory), false, binder::bind);
        }
    }

    Path path(String file) {
        return directory.resolve(file);
    }

    void write(String file, String... lines) throws IOException {
        Files.write(path(file), List.of(lines));
    }

    List<String> read(String file) throws IOException {
        return Files.readAllLines(path(file));
    }

    /** The statement's rows, with commas between their values. */
    List<String> sql(String sql) throws SQLException {
        try (Connection connection = DriverManager.getConnection(url());
                Statement statement = connection.createStatement()) {
            List<String> rows = new ArrayList<>();
            ResultSet result = statement.execute(sql) ? statement.getResultSet() : null;
            while (result != null && result.next()) {
                StringJoiner row = new StringJoiner(",");
                for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                    row.add(result.getString(column));
                }
                rows.add(row.toString());
            }
            return rows;
        }
    }

    /** Variables keep their values for the next run. */
    void run(List<Xml> objects) throws IOException {
        write("export.xml", Xml.export("f", objects));
        imported = convert(directory);
        assertThat(imported.report().workflows())
                .allSatisfy(each -> assertThat(each.reasons()).isEmpty());
        Map<String, String> files = new HashMap<>();
        imported.files().forEach((name, text) -> files.put(name.substring("f/".length()), text));
        Stream.of("db", "Target", "Source").forEach(name -> connections.putIfAbsent(name, "{url: '" + url() + "'}"));
        files.put(
                "connections.yaml",
                connections.entrySet().stream()
                        .map(each -> "  " + each.getKey() + ": " + each.getValue() + "\n")
                        .collect(Collectors.joining("", "connections:\n", "")));
        Storage storage = Storage.exists(path("storage"))
                ? Storage.open(path("storage"))
                : Storage.create(path("storage"), "test");
        String digest = storage.folders()
                .put(FolderFiles.newBuilder().putAllFiles(files).build());
        Sessions sessions =
                new Sessions(storage, new RunnerSettings(400 << 20, 0, path("scratch"), Connectors.builtIn()));
        WorkflowDefinition workflow = Definitions.read("f", files, Connectors.builtIn())
                .folder()
                .workflow("wf_m")
                .orElseThrow();
        workflow.declared()
                .values()
                .forEach(each ->
                        saved.putIfAbsent(each.name(), SessionValues.binding(each.name(), each.defaultValue())));
        runs++;
        for (TaskDefinition task : workflow.allTasks()) {
            if (task.body() instanceof Body.Command command) {
                command.commands().forEach(this::shell);
            }
            if (task.kind() == Body.Kind.SESSION) {
                Dispatch.Builder dispatch = Dispatch.newBuilder()
                        .setFolder("f")
                        .setWorkflow("wf_m")
                        .setTask(task.path())
                        .setRunId(runs)
                        .addBuiltIns(SessionValues.binding("PMWorkflowRunId", Value.of(runs)))
                        .addBuiltIns(SessionValues.binding("PMWorkflowRunInstanceName", Value.of(instance)))
                        .setFolderDigest(digest)
                        .setWorkDir(directory.toString())
                        .addAllBindings(saved.values());
                dispatch.getWorkBuilder().getSessionBuilder().setLoadId("load-" + token);
                run(sessions, dispatch);
            }
        }
    }

    private void run(Sessions sessions, Dispatch.Builder dispatch) {
        Result.Builder result = sessions.run(dispatch.setToken(++token).build(), this);
        if (result.getStatus() != Status.SUCCEEDED) {
            throw new IllegalStateException(result.getError());
        }
        result.getAssignmentsList().forEach(each -> saved.put(each.getName(), each));
        for (Stage stage : result.getStagesList()) {
            for (Stage.Step step : stage.getStepsList()) {
                dispatch.setPartition(step.getPartition())
                        .getWorkBuilder()
                        .getSessionBuilder()
                        .setStep(step.getStep());
                run(sessions, dispatch);
            }
        }
    }

    private void shell(String command) {
        ProcessBuilder builder = new ProcessBuilder("sh", "-c", command)
                .directory(directory.toFile())
                .inheritIO();
        builder.environment().put("PAWL_RUN_ID", Long.toString(runs));
        saved.forEach((name, value) -> builder.environment().put(name, value.getText()));
        assertThatCode(() -> assertThat(builder.start().waitFor()).as(command).isZero())
                .doesNotThrowAnyException();
    }

    void give(String name, Value value) {
        saved.put(name, SessionValues.binding(name, value));
    }

    /** Of the last import, a line each. */
    String notes() {
        return String.join("\n", imported.report().workflows().get(0).notes());
    }

    long rejected() {
        return rejected;
    }

    private String url() {
        return "jdbc:sqlite:" + path("test.db");
    }

    @Override
    public void report(Progress progress) {
        rejected = Math.max(rejected, progress.getRowsRejected());
    }

    @Override
    public void log(String line) {}
}
