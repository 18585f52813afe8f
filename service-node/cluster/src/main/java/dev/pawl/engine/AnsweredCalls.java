package dev.pawl.engine;

import dev.pawl.api.Refusal;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Call;
import dev.pawl.v1.Reason;
import java.util.Optional;

/**
 * The runs that clients' numbered calls were answered with. A client says which of its calls are over, so it costs the
 * master as much after a million starts as after one.
 */
record AnsweredCalls(DecisionLog decisions) {
    /** A client that skips more numbers than this leaves the rest to expire. */
    private static final long MOST_FORGOTTEN = 1000;

    /** @throws Refusal for a late copy of a call whose answer is forgotten; nobody waits for it */
    Optional<RunId> outcome(Call call) {
        if (call.getNumber() < overBelow(call)) {
            throw new Refusal(Reason.BAD_REQUEST, "its client has said that call " + call.getNumber() + " is over");
        }
        return decisions.outcomeOf(name(call.getNumber()), call.getClient()).map(RunId::new);
    }

    void remember(Call call, RunId runId) {
        long known = overBelow(call);
        long over = Math.min(call.getOverBelow(), call.getNumber());
        if (over > known) {
            for (long number = Math.max(known, over - MOST_FORGOTTEN); number < over; number++) {
                decisions.forget(name(number), call.getClient());
            }
            decisions.remember("client", call.getClient(), over, DecisionLog.GENERATED_ID_LIFE);
        }
        decisions.remember(name(call.getNumber()), call.getClient(), runId.value(), DecisionLog.GENERATED_ID_LIFE);
    }

    private long overBelow(Call call) {
        return decisions.outcomeOf("client", call.getClient()).orElse(0L);
    }

    private static String name(long number) {
        return "call " + number;
    }
}
