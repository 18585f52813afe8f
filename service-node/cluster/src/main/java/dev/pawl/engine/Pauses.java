package dev.pawl.engine;

import com.google.protobuf.util.Timestamps;
import dev.pawl.v1.Pause;
import dev.pawl.wire.TaskState;

/** The times in which a task, or a whole run, waits for a person. */
final class Pauses {
    private static final int KEPT = 100;

    private Pauses() {}

    /** Does nothing during a pause, and for the time 0. */
    static TaskState.Builder begin(TaskState.Builder state, long millis) {
        if (millis == 0 || isPaused(state)) {
            return state;
        }
        if (state.getPausesCount() == KEPT) {
            state.removePauses(0);
        }
        return state.addPauses(Pause.newBuilder().setStartTime(Timestamps.fromMillis(millis)));
    }

    static void end(TaskState.Builder state, long millis) {
        if (isPaused(state)) {
            state.getPausesBuilder(state.getPausesCount() - 1).setEndTime(Timestamps.fromMillis(millis));
        }
    }

    private static boolean isPaused(TaskState.Builder state) {
        return state.getPausesCount() > 0
                && !state.getPauses(state.getPausesCount() - 1).hasEndTime();
    }
}
