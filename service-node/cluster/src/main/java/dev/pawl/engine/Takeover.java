package dev.pawl.engine;

import static dev.pawl.v1.Status.STATUS_UNSPECIFIED;
import static dev.pawl.v1.Status.SUSPENDED;
import static dev.pawl.v1.Status.TERMINATED;

import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.wire.ClusterState;
import java.time.Duration;
import java.util.List;

/** What the loss of a master, and safe mode, do to the runs. */
record Takeover(DecisionLog decisions) {
    /** A successor that comes later than this has found the cluster down, whatever its predecessor meant. */
    private static final Duration HANDOVER_LIFE = Duration.ofSeconds(30);

    private static final String NO_HA = "its master was lost, and the workflow has ha: false";
    private static final String WAS_SUSPENDED = "it was suspended when its master was lost: ";

    /** @param first no master has come before this one */
    void begin(boolean first) {
        ClusterState cluster = decisions.state().cluster();
        boolean planned = Math.abs(decisions.now() - cluster.getHandoverMillis()) < HANDOVER_LIFE.toMillis();
        boolean safe = cluster.getSafeMode()
                || (!first && !planned && decisions.settings().safeModeOnFailover());
        decisions.write(cluster.toBuilder().clearHandoverMillis().setSafeMode(safe));
        for (LiveRun run : List.copyOf(decisions.state().runs().values())) {
            if (run.isOpen()) {
                decisions.write(run.state().toBuilder()
                        .clearFailovers()
                        .addAllFailovers(EngineLimits.append(run.state().getFailoversList(), decisions.now())));
                if (!planned) {
                    interrupt(run, safe);
                }
            }
        }
    }

    void handOver() {
        decisions.write(decisions.state().cluster().toBuilder().setHandoverMillis(decisions.now()));
    }

    void setSafeMode(boolean safe) {
        decisions.write(decisions.state().cluster().toBuilder().setSafeMode(safe));
        if (!safe) {
            List.copyOf(decisions.state().runs().values()).stream()
                    .filter(run -> run.state().getHeld())
                    .forEach(run -> RunAdvance.take(decisions, run, Takeover::release));
        }
    }

    /** Lets a run that safe mode held go on. */
    static void release(RunAdvance advance) {
        if (advance.run().state().getHeld()) {
            advance.decisions().write(advance.run().state().toBuilder().clearHeld());
            new ScopeTasks(advance).enter(advance.task(LiveRun.ROOT));
        }
    }

    private void interrupt(LiveRun run, boolean safe) {
        WorkflowDefinition.Recovery rules = decisions.workflow(run).recovery();
        boolean suspended = run.status() == SUSPENDED;
        if (suspended ? !rules.keepSuspended() : !rules.ha()) {
            String why = suspended ? WAS_SUSPENDED + run.root().getError() : NO_HA;
            RunAdvance.take(decisions, run, advance -> advance.halt(advance.task(LiveRun.ROOT), TERMINATED, why));
        } else if (safe && !suspended && run.root().getEnding() == STATUS_UNSPECIFIED) {
            decisions.write(run.state().toBuilder().setHeld(true));
        }
    }
}
