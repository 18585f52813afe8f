package dev.pawl.session;

import dev.pawl.definition.Target;
import dev.pawl.session.context.Outage;
import dev.pawl.session.database.Database;
import dev.pawl.session.source.SourceFiles;
import dev.pawl.session.spool.Seals;
import dev.pawl.session.target.Fence;
import dev.pawl.session.target.FileTarget;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Loads;
import dev.pawl.wire.FileToArchive;
import dev.pawl.wire.Manifest;
import dev.pawl.wire.SpooledSource;
import java.io.IOException;
import java.nio.file.AtomicMoveNotSupportedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;

/** Ends a load, after its success or when it is given up. It can be run again, and touches no other load. */
final class LoadEnd {
    private final Attempt attempt;
    private final Loads.Load load;

    LoadEnd(Attempt attempt) {
        this.attempt = attempt;
        this.load = attempt.load();
    }

    /** Moves the files that were read to their archives, and keeps the sources' columns for the next run. */
    void tidy(int partitions) throws IOException {
        if (load.hasEnded()) {
            return;
        }
        for (int partition = 0; partition <= partitions; partition++) {
            Manifest manifest = Seals.find(load, partition).orElse(Manifest.getDefaultInstance());
            for (SpooledSource source : manifest.getSourcesList()) {
                new KnownColumns(attempt).remember(source);
            }
            for (FileToArchive file : manifest.getArchiveList()) {
                archive(file);
            }
        }
    }

    void end() throws IOException {
        load.end();
        // No attempt can mark a target from now on, so an unmarked one has nothing of this load and will get nothing.
        Set<String> connections = new TreeSet<>();
        List<Target> targets = attempt.session().targets();
        for (int position : new Loads(attempt.storage()).touchedTargets(attempt.loadId())) {
            if (position < targets.size() && targets.get(position) instanceof Target.Table table) {
                connections.add(table.connection());
            }
        }
        for (String connection : connections) {
            try (Database database = new Database(attempt.context(), connection)) {
                Outage.rideOut(attempt.context().supervisor(), () -> removeCheckpoints(database));
            }
        }
        for (Path directory : load.attemptDirectories()) {
            FileTarget.removeStaged(directory);
        }
        load.remove();
    }

    private boolean removeCheckpoints(Database database) throws IOException {
        String cluster = attempt.storage().clusterId();
        if (Fence.TABLE.exists(database)) {
            database.transactOnce("ending the load", connection -> Fence.end(database, cluster, attempt.loadId()));
        }
        return Position.TABLE.exists(database)
                && database.transactOnce("ending the load", connection -> {
                    Position.remove(database, cluster, attempt.loadId());
                    return true;
                });
    }

    /**
     * A file that has been replaced since it was read is tomorrow's input, and stays. None in the archive is replaced.
     */
    private void archive(FileToArchive read) throws IOException {
        Path file = Path.of(read.getFile().getPath());
        if (!SourceFiles.isCurrent(read.getFile())) {
            if (Files.exists(file)) {
                attempt.context()
                        .log(attempt.context().show(file) + " has changed since it was read, and is not archived");
            }
            return;
        }
        Path directory = DurableFiles.createDirectories(Path.of(read.getDirectory()));
        String name = String.valueOf(file.getFileName());
        Path archived = directory.resolve(name);
        for (int number = 1; Files.exists(archived); number++) {
            archived = directory.resolve(name + "." + number);
        }
        try {
            DurableFiles.rename(file, archived);
        } catch (AtomicMoveNotSupportedException otherFileSystem) {
            Path copy = directory.resolve(".pawl-" + attempt.loadId());
            Files.copy(file, copy, StandardCopyOption.COPY_ATTRIBUTES, StandardCopyOption.REPLACE_EXISTING);
            DurableFiles.sync(copy);
            DurableFiles.rename(copy, archived);
            Files.delete(file);
        }
        DurableFiles.sync(Objects.requireNonNull(file.getParent()));
        attempt.context()
                .log("Archived " + attempt.context().show(file) + " as "
                        + attempt.context().show(archived));
    }
}
