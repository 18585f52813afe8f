package dev.pawl.session.batch;

import dev.pawl.definition.Target;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.database.Database;
import dev.pawl.session.fence.Fence;
import dev.pawl.session.fence.RecoveryTables;
import dev.pawl.session.file.FilePlace;
import dev.pawl.session.file.FileTarget;
import dev.pawl.session.file.StoredFile;
import dev.pawl.session.spool.Seals;
import dev.pawl.spi.Outage;
import dev.pawl.storage.Loads;
import dev.pawl.wire.FileToArchive;
import dev.pawl.wire.Manifest;
import dev.pawl.wire.SpooledSource;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Ends a load, after its success or when it is given up. It can be run again, and touches no other load. */
public final class LoadEnd {
    private final SessionAttempt attempt;
    private final Loads.Load load;

    public LoadEnd(SessionAttempt attempt) {
        this.attempt = attempt;
        this.load = attempt.load();
    }

    /** Moves the files that were read to their archives, and keeps the sources' columns for the next run. */
    public void tidy(int partitions) throws IOException {
        if (load.hasEnded()) {
            return;
        }
        for (int partition = 0; partition <= partitions; partition++) {
            Manifest manifest = Seals.find(load, partition).orElse(Manifest.getDefaultInstance());
            for (SpooledSource source : manifest.getSourcesList()) {
                new KnownColumns(attempt).remember(source);
            }
            for (FileToArchive file : manifest.getArchiveList()) {
                Outage.rideOut(attempt.context(), () -> archive(file));
            }
        }
    }

    public void end() throws IOException {
        load.end();
        // No attempt can mark a target from now on, so an unmarked one has nothing of this load and will get nothing.
        Set<String> connections = new TreeSet<>();
        Map<Integer, Target.OnDatabase> targets = attempt.session().targets(Target.OnDatabase.class);
        for (int position : new Loads(attempt.storage()).touchedTargets(attempt.loadId())) {
            Optional.ofNullable(targets.get(position)).ifPresent(target -> connections.add(target.connection()));
        }
        for (String connection : connections) {
            try (Database database = new Database(attempt.context(), connection)) {
                Outage.rideOut(attempt.context(), () -> removeCheckpoints(database));
            }
        }
        for (Map.Entry<Integer, Target.Queue> queue :
                attempt.session().targets(Target.Queue.class).entrySet()) {
            new QueueLoad(attempt, queue.getValue(), queue.getKey()).end();
        }
        for (Path directory : load.attemptDirectories()) {
            Outage.rideOut(attempt.context(), () -> {
                FileTarget.removeStaged(attempt.context(), directory);
                return true;
            });
        }
        load.remove();
    }

    private boolean removeCheckpoints(Database database) throws IOException {
        String cluster = attempt.storage().clusterId();
        if (RecoveryTables.FENCES.exists(database)) {
            database.transactOnce("ending the load", connection -> Fence.end(database, cluster, attempt.loadId()));
        }
        return RecoveryTables.CHECKPOINTS.exists(database)
                && database.transactOnce("ending the load", connection -> {
                    LoadCheckpoint.remove(database, cluster, attempt.loadId());
                    return true;
                });
    }

    /**
     * A file that has been replaced since it was read is tomorrow's input, and stays. None in the archive is replaced.
     */
    private boolean archive(FileToArchive read) throws IOException {
        FilePlace place = new FilePlace(attempt.context(), read.getConnection());
        StoredFile file = place.file(read.getFile().getPath());
        boolean current = file.isAt(read.getFile());
        if (current) {
            String archived = place.tree().archive(file.path(), read.getDirectory(), attempt.loadId());
            attempt.context()
                    .log("Archived " + file.name() + " as "
                            + place.file(archived).name());
        } else if (file.exists()) {
            attempt.context().log(file.name() + " has changed since it was read, and is not archived");
        }
        return current;
    }
}
