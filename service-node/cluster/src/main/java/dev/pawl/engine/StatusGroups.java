package dev.pawl.engine;

import static dev.pawl.v1.Status.ABORTED;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.STOPPED;
import static dev.pawl.v1.Status.SUSPENDED;
import static dev.pawl.v1.Status.TERMINATED;

import dev.pawl.v1.Status;

/**
 * The groups of statuses that the rules speak of. A task moves like this, and a run as its root task does:
 *
 * <pre>
 * NOTSTARTED → DISABLED, or WAITING ⇄ RUNNING → SUCCEEDED, FAILED or TERMINATED
 * WAITING, RUNNING → STOPPING → STOPPED, or → ABORTING → ABORTED (FAILED after a timeout)
 * RUNNING → SUSPENDING → SUSPENDED, for a scope
 * FAILED → WAITING, by a retry
 * any end → NOTSTARTED, by a recovery
 * </pre>
 */
public final class StatusGroups {
    private StatusGroups() {}

    /** Something is under way, which will end with no help from a person. */
    public static boolean isActive(Status status) {
        return status != SUSPENDED && dev.pawl.api.Statuses.ACTIVE.contains(status);
    }

    /** It ended before its work did, so its links are not evaluated. */
    static boolean isInterrupted(Status status) {
        return status == STOPPED || status == ABORTED || status == TERMINATED;
    }

    /** A recovery has something to do about it. */
    static boolean isUnsuccessful(Status status) {
        return status == FAILED || status == SUSPENDED || isInterrupted(status);
    }
}
