package dev.pawl.app.doctor;

import static dev.pawl.app.doctor.Findings.Level.FAULT;
import static dev.pawl.app.doctor.Findings.Level.OK;

import dev.pawl.definition.Definitions;
import dev.pawl.definition.Folder;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SessionValues;
import dev.pawl.session.context.Supervisor;
import dev.pawl.session.database.Database;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.location.FileTree;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.storage.Journal;
import dev.pawl.storage.Storage;
import dev.pawl.wire.Bounds;
import dev.pawl.wire.Entry;
import dev.pawl.wire.FolderState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Logs in, from this host and as a session would, to each database and file server of each deployed folder. */
record ConnectionChecks(Storage storage, Findings findings) {
    void run(Connectors connectors) throws IOException {
        RunnerSettings runner = RunnerSettings.ofProcess(connectors);
        for (FolderState state : deployed(storage).values()) {
            Path work = Path.of(state.getWorkDir());
            findings.judge(
                    state.getName(),
                    "its work directory is " + work,
                    Files.isDirectory(work),
                    FAULT,
                    "this host does not see it");
            if (!state.getOsUser().isEmpty()) {
                // Its developers choose the commands and files that give passwords, and are not trusted with this user.
                findings.add(
                        OK,
                        state.getName(),
                        "its connections are not tried here, as only " + state.getOsUser()
                                + " may use them; to try one, run"
                                + " pawl doctor --connection DIRECTORY/NAME as that user");
                continue;
            }
            Folder folder = Definitions.read(
                            state.getName(),
                            storage.folders().get(state.getDigest()).getFilesMap(),
                            connectors)
                    .folder();
            SessionContext context = new SessionContext(
                    folder,
                    work,
                    new SessionValues(List.of(), List.of()),
                    ZoneId.systemDefault(),
                    runner,
                    Supervisor.NONE,
                    Bounds.getDefaultInstance());
            try (context) {
                for (Endpoint connection : folder.connections().values()) {
                    if (connection.isDatabase()) {
                        check(context, connection.name());
                    } else if (connectors.location(connection).isPresent()) {
                        checkFiles(context, connection.name());
                    }
                }
            }
        }
    }

    /** The newest version of each folder, by its name. */
    static Map<String, FolderState> deployed(Storage storage) throws IOException {
        Map<String, FolderState> newest = new TreeMap<>();
        Journal.peek(storage).stream()
                .filter(Entry::hasFolder)
                .map(Entry::getFolder)
                .forEach(state -> newest.put(state.getName(), state));
        return newest;
    }

    private void check(SessionContext context, String connection) {
        String subject = context.folder().name() + "/" + connection;
        try (Database database = new Database(context, connection)) {
            DatabaseMetaData about = database.connection().getMetaData();
            findings.add(
                    OK,
                    subject,
                    "connected to " + about.getDatabaseProductName() + " " + about.getDatabaseProductVersion());
        } catch (SQLException | RuntimeException e) {
            findings.add(FAULT, subject, String.valueOf(e.getMessage()));
        }
    }

    private void checkFiles(SessionContext context, String connection) {
        String subject = context.folder().name() + "/" + connection;
        try {
            FileTree tree = context.location(connection);
            tree.list(tree.resolve("*"), 1);
            findings.add(OK, subject, "its files can be listed");
        } catch (IOException | RuntimeException e) {
            findings.add(FAULT, subject, String.valueOf(e.getMessage()));
        }
    }
}
