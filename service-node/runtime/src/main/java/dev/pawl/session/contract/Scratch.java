package dev.pawl.session.contract;

import com.google.gson.Gson;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.Folder;
import dev.pawl.definition.Variable;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SessionValues;
import dev.pawl.session.context.Supervisor;
import dev.pawl.session.database.Database;
import dev.pawl.session.fence.RecoveryTables;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.rows.DataType;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Storage;
import dev.pawl.wire.Bounds;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.FolderFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.sql.ResultSet;
import java.sql.Statement;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.api.lowlevel.Present;
import org.snakeyaml.engine.v2.api.lowlevel.Serialize;
import org.snakeyaml.engine.v2.common.ScalarStyle;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.Tag;

/**
 * Where the contract's sessions run: a storage of their own in a temporary directory, and tables in the user's
 * database whose names start with one random prefix. The recovery tables have it too, so no real load is touched.
 */
final class Scratch implements Supervisor {
    private static final String FOLDER = "doctor";
    private static final String WORKFLOW = "contract";
    private static final String RETRY_PERIOD = "5s";

    private final String prefix = "pawl_%06x_".formatted(new SecureRandom().nextInt(1 << 24));
    private final Path directory;
    private final Storage storage;
    private final SessionContext context;
    private final String connection;
    private final String connections;
    private final Deque<String> tables = new ArrayDeque<>();
    private int numbers;

    Scratch(Contract.Subject subject, RunnerSettings settings) throws IOException {
        directory = Files.createTempDirectory("pawl-doctor-");
        storage = Storage.create(directory.resolve("storage"), prefix);
        connection = subject.connection();
        connections = withOwnKeys(subject.connectionsYaml());
        Folder folder = Definitions.read(
                        FOLDER, Map.of(Definitions.CONNECTIONS_FILE, connections), settings.connectors())
                .folder();
        SessionValues none = new SessionValues(List.of(), List.of());
        context = new SessionContext(
                folder, subject.workDirectory(), none, ZoneOffset.UTC, settings, this, Bounds.getDefaultInstance());
    }

    String prefix() {
        return prefix;
    }

    /** A new connection. */
    Database database() {
        return new Database(context, connection);
    }

    /** A name for a table, which is dropped at the end if it has been made. */
    String newTable() {
        tables.push(prefix + ++numbers);
        return tables.element();
    }

    /** Makes a table as a user would, with the database's own defaults. */
    String table(String columns) throws IOException {
        String table = newTable();
        execute("CREATE TABLE " + table + " (" + columns + ")");
        return table;
    }

    /** The database's name for a type in a session's words. */
    String type(String name) {
        return context.connectors()
                .dialect(context.connection(connection))
                .typeName(DataType.parse(name).orElseThrow());
    }

    void execute(String sql) throws IOException {
        try (Database database = database()) {
            database.transact(sql, open -> Dialect.execute(open, sql));
        }
    }

    /** As the driver spells them, with a bar between values and a blank between rows. */
    String rows(String query) throws IOException {
        try (Database database = database()) {
            return database.transact(query, open -> {
                StringJoiner rows = new StringJoiner(" ");
                try (Statement statement = open.createStatement();
                        ResultSet row = statement.executeQuery(query)) {
                    while (row.next()) {
                        StringJoiner values = new StringJoiner("|");
                        for (int column = 1; column <= row.getMetaData().getColumnCount(); column++) {
                            values.add(row.getString(column));
                        }
                        rows.add(values.toString());
                    }
                }
                return rows.toString();
            });
        }
    }

    long count(String table) throws IOException {
        return Long.parseLong(rows("SELECT count(*) FROM " + table));
    }

    Path newFile(String extension) {
        return directory.resolve("rows" + ++numbers + extension);
    }

    /** The keys of a file source with a line for each of 1 to {@code rows}. */
    String csv(String header, int rows, IntFunction<Object> line) throws IOException {
        Path file = Files.writeString(
                newFile(".csv"),
                IntStream.rangeClosed(1, rows)
                        .mapToObj(row -> line.apply(row) + "\n")
                        .collect(Collectors.joining("", header + "\n", "")));
        return at(file) + ", delimiter: ','";
    }

    /** The key of a source or a target that is this file. */
    static String at(Path file) {
        return "file: " + new Gson().toJson(file.toString());
    }

    /** The keys of a source or a target that is this table. */
    String at(String table) {
        return onConnection() + ", table: " + table;
    }

    String onConnection() {
        return "connection: \"" + connection + "\"";
    }

    /** A load of one source, called {@code a}, into one target. Each is given by its keys. */
    TrialLoad copy(String source, String target, String... sessionKeys) throws IOException {
        return load(
                "{}",
                "sources: {a: {%s}}\ntargets: [{%s}]\n%s".formatted(source, target, String.join("\n", sessionKeys)));
    }

    /** Both are YAML: the workflow's variables, and the keys of its one session. */
    TrialLoad load(String variables, String session) throws IOException {
        String task = "s" + ++numbers;
        String workflow = "workflow: %s\nvariables: %s\ntasks:\n  %s:\n    session:\n%s"
                .formatted(WORKFLOW, variables, task, session.indent(6));
        Map<String, String> files = Map.of(Definitions.CONNECTIONS_FILE, connections, WORKFLOW + ".yaml", workflow);
        Definitions.Reading reading = Definitions.check(FOLDER, files, context.connectors());
        if (reading.hasErrors()) {
            throw new IllegalStateException("the contract's own session is refused: " + reading.faults());
        }
        Dispatch.Builder dispatch = Dispatch.newBuilder()
                .setRunId(numbers)
                .setFolder(FOLDER)
                .setWorkflow(WORKFLOW)
                .setTask(task)
                .setWorkDir(context.workDirectory().toString())
                .setFolderDigest(storage.folders()
                        .put(FolderFiles.newBuilder().putAllFiles(files).build()));
        for (Variable variable :
                reading.folder().workflow(WORKFLOW).orElseThrow().declared().values()) {
            dispatch.addBindings(
                    SessionValues.binding(variable.name(), Objects.requireNonNull(variable.defaultValue())));
        }
        dispatch.getWorkBuilder().getSessionBuilder().setLoadId("load-" + numbers);
        return new TrialLoad(storage, context.settings(), dispatch);
    }

    /** Drops its tables, children first, and says why of each that stays. */
    List<String> dropTables() throws IOException {
        RecoveryTables.ALL.forEach(table -> tables.add(prefix + table.suffix()));
        List<String> left = new ArrayList<>();
        while (!tables.isEmpty()) {
            String table = tables.pop();
            try {
                if (exists(table)) {
                    execute("DROP TABLE " + table);
                }
            } catch (SessionException e) {
                left.add(table + " (" + e.getMessage() + ")");
            }
        }
        return left;
    }

    void removeFiles() throws IOException {
        DurableFiles.deleteTree(directory);
    }

    @Override
    public void log(String line) {}

    /** @throws SessionException if the database cannot be asked */
    private boolean exists(String table) throws IOException {
        try (Database database = database()) {
            Outage.rideOut(context, database::connection);
            try {
                return database.transact(table, open -> Dialect.ask(open, "SELECT count(*) FROM " + table))
                        .isPresent();
            } catch (SessionException e) {
                if (e.ending() != SessionException.Ending.FAILED) {
                    throw e;
                }
                return false;
            }
        }
    }

    /** The file with the scratch recovery tables, and a person's patience, in the one connection. */
    private String withOwnKeys(String yaml) {
        Node root =
                new Compose(LoadSettings.builder().build()).composeString(yaml).orElseThrow();
        List<NodeTuple> keys = ((MappingNode) child(child(root, "connections"), connection)).getValue();
        Map.of("recovery-prefix", prefix, "retry-period", RETRY_PERIOD).forEach((key, value) -> {
            keys.removeIf(entry -> hasKey(entry, key));
            keys.add(new NodeTuple(
                    new ScalarNode(Tag.STR, key, ScalarStyle.PLAIN),
                    new ScalarNode(Tag.STR, value, ScalarStyle.PLAIN)));
        });
        DumpSettings plain = DumpSettings.builder().build();
        return new Present(plain)
                .emitToString(new Serialize(plain).serializeOne(root).iterator());
    }

    private static Node child(Node map, String key) {
        return ((MappingNode) map)
                .getValue().stream()
                        .filter(entry -> hasKey(entry, key))
                        .findFirst()
                        .orElseThrow()
                        .getValueNode();
    }

    private static boolean hasKey(NodeTuple entry, String key) {
        return ((ScalarNode) entry.getKeyNode()).getValue().equals(key);
    }
}
