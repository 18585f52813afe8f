package dev.pawl.session;

import dev.pawl.definition.Session;
import dev.pawl.definition.Task;
import dev.pawl.session.context.Context;
import dev.pawl.session.database.Database;
import dev.pawl.session.target.Claim;
import dev.pawl.session.target.SharedTables;
import dev.pawl.storage.Loads;
import dev.pawl.storage.Rejects;
import dev.pawl.storage.Storage;
import dev.pawl.wire.Dispatch;
import java.util.Collection;
import java.util.List;

/** One dispatch of a session, with what it names. */
public record Attempt(Dispatch dispatch, Storage storage, Task task, Context context) {
    public Session session() {
        return (Session) task.body();
    }

    public long token() {
        return dispatch.getToken();
    }

    public String loadId() {
        return dispatch.getWork().getSession().getLoadId();
    }

    public Loads.Load load() {
        return new Loads(storage).load(loadId());
    }

    public Rejects.OfLoad rejects() {
        return new Rejects(storage).of(dispatch.getRunId(), dispatch.getTask(), loadId());
    }

    public long rejectLimit() {
        if (!dispatch.hasRejectLimit()) {
            return session().rejectLimit();
        }
        // The field is unsigned.
        return dispatch.getRejectLimit() < 0 ? Long.MAX_VALUE : dispatch.getRejectLimit();
    }

    /** For a real-time session, which has no checkpoints to keep notes beside. */
    public SharedTables neighbours(Database database, Collection<String> tables) {
        return new SharedTables(database, claim("", 0), Position.TABLE, List.of(), tables);
    }

    public Claim claim(String target, int partition) {
        return Claim.of(storage.clusterId(), dispatch, target, partition);
    }
}
