package dev.pawl.session.attempt;

import dev.pawl.definition.Session;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.ids.FenceToken;
import dev.pawl.ids.RunId;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.database.Database;
import dev.pawl.session.fence.Claim;
import dev.pawl.session.fence.RecoveryTables;
import dev.pawl.session.fence.SharedTables;
import dev.pawl.storage.Loads;
import dev.pawl.storage.Rejects;
import dev.pawl.storage.Storage;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.Manifest;
import java.util.Collection;
import java.util.List;

/** One dispatch of a session, with what it names. */
public record SessionAttempt(
        Dispatch dispatch, Storage storage, TaskDefinition task, SessionContext context, Session session) {
    /** The same attempt, for the session that has the target of its rejects as its last. */
    public SessionAttempt withRejectsTarget() {
        return new SessionAttempt(dispatch, storage, task, context, session.withRejectsTarget());
    }

    public FenceToken token() {
        return new FenceToken(dispatch.getToken());
    }

    public String loadId() {
        return dispatch.getWork().getSession().getLoadId();
    }

    public Loads.Load load() {
        return new Loads(storage).load(loadId());
    }

    public Rejects.OfLoad rejects() {
        return new Rejects(storage).of(new RunId(dispatch.getRunId()), dispatch.getTask(), loadId());
    }

    public long rejectLimit() {
        if (!dispatch.hasRejectLimit()) {
            return session.toleratedRejects();
        }
        // The field is unsigned.
        return dispatch.getRejectLimit() < 0 ? Long.MAX_VALUE : dispatch.getRejectLimit();
    }

    /** For a real-time session, which has no checkpoints to keep notes beside. */
    public SharedTables neighbours(Database database, Collection<String> tables) {
        return new SharedTables(database, claim("", 0), RecoveryTables.CHECKPOINTS, List.of(), tables);
    }

    public Claim claim(String target, int partition) {
        return Claim.of(storage.clusterId(), dispatch, target, partition);
    }

    public boolean wrote(Manifest manifest) {
        return manifest.getToken() == dispatch.getToken();
    }
}
