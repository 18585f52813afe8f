package dev.pawl.app;

import static dev.pawl.app.Findings.Level.FAULT;
import static dev.pawl.app.Findings.Level.OK;

import dev.pawl.definition.Connection;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.Folder;
import dev.pawl.session.context.Context;
import dev.pawl.session.context.Supervisor;
import dev.pawl.session.context.Values;
import dev.pawl.session.database.Database;
import dev.pawl.storage.Journal;
import dev.pawl.storage.Storage;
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
import java.util.Optional;
import java.util.TreeMap;

/** Logs in, from this host and as a session would, to each database of each deployed folder. */
record ConnectionChecks(Storage storage, Findings findings) implements Supervisor {
    void run(Optional<Path> drivers) throws IOException {
        drivers.ifPresent(directory -> System.setProperty("pawl.runner.drivers", directory.toString()));
        var runner = dev.pawl.session.context.Settings.ofProcess();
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
                            storage.folders().get(state.getDigest()).getFilesMap())
                    .folder();
            Context context =
                    new Context(folder, work, new Values(List.of(), List.of()), ZoneId.systemDefault(), runner, this);
            folder.connections().values().stream()
                    .filter(Connection::isDatabase)
                    .forEach(connection -> check(context, connection.name()));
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

    private void check(Context context, String connection) {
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

    @Override
    public void log(String line) {}

    @Override
    public void waitingFor(String what) {}

    @Override
    public boolean isStopping() {
        return false;
    }
}
