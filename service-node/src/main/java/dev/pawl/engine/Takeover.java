package dev.pawl.engine;

import static dev.pawl.v1.Status.STATUS_UNSPECIFIED;
import static dev.pawl.v1.Status.SUSPENDED;
import static dev.pawl.v1.Status.TERMINATED;

import dev.pawl.definition.Workflow;
import dev.pawl.wire.ClusterState;
import java.time.Duration;
import java.util.List;

/** What the loss of a master, and safe mode, do to the runs. */
record Takeover(Ledger ledger) {
    /** A successor that comes later than this has found the cluster down, whatever its predecessor meant. */
    private static final Duration HANDOVER_LIFE = Duration.ofSeconds(30);

    private static final String NO_HA = "its master was lost, and the workflow has ha: false";
    private static final String WAS_SUSPENDED = "it was suspended when its master was lost: ";

    /** @param first no master has come before this one */
    void begin(boolean first) {
        ClusterState cluster = ledger.state().cluster();
        boolean planned = Math.abs(ledger.now() - cluster.getHandoverMillis()) < HANDOVER_LIFE.toMillis();
        boolean safe = cluster.getSafeMode()
                || (!first && !planned && ledger.settings().safeModeOnFailover());
        ledger.write(cluster.toBuilder().clearHandoverMillis().setSafeMode(safe));
        for (LiveRun run : List.copyOf(ledger.state().runs().values())) {
            if (run.isOpen()) {
                ledger.write(run.state().toBuilder()
                        .clearFailovers()
                        .addAllFailovers(Limits.append(run.state().getFailoversList(), ledger.now())));
                if (!planned) {
                    interrupt(run, safe);
                }
            }
        }
    }

    void handOver() {
        ledger.write(ledger.state().cluster().toBuilder().setHandoverMillis(ledger.now()));
    }

    void setSafeMode(boolean safe) {
        ledger.write(ledger.state().cluster().toBuilder().setSafeMode(safe));
        if (!safe) {
            List.copyOf(ledger.state().runs().values()).stream()
                    .filter(run -> run.state().getHeld())
                    .forEach(run -> Walk.take(ledger, run, Takeover::release));
        }
    }

    /** Lets a run that safe mode held go on. */
    static void release(Walk walk) {
        if (walk.run().state().getHeld()) {
            walk.ledger().write(walk.run().state().toBuilder().clearHeld());
            new Scopes(walk).enter(walk.task(LiveRun.ROOT));
        }
    }

    private void interrupt(LiveRun run, boolean safe) {
        Workflow.Recovery rules = ledger.workflow(run).recovery();
        boolean suspended = run.status() == SUSPENDED;
        if (suspended ? !rules.keepSuspended() : !rules.ha()) {
            String why = suspended ? WAS_SUSPENDED + run.root().getError() : NO_HA;
            Walk.take(ledger, run, walk -> walk.halt(walk.task(LiveRun.ROOT), TERMINATED, why));
        } else if (safe && !suspended && run.root().getEnding() == STATUS_UNSPECIFIED) {
            ledger.write(run.state().toBuilder().setHeld(true));
        }
    }
}
