package dev.pawl.engine;

import dev.pawl.client.Refusal;
import dev.pawl.v1.Call;
import dev.pawl.v1.Reason;
import java.util.Optional;

/**
 * The runs that clients' numbered calls were answered with. A client says which of its calls are over, so it costs the
 * master as much after a million starts as after one.
 */
record Calls(Ledger ledger) {
    /** A client that skips more numbers than this leaves the rest to expire. */
    private static final long MOST_FORGOTTEN = 1000;

    /** @throws Refusal for a late copy of a call whose answer is forgotten; nobody waits for it */
    Optional<Long> outcome(Call call) {
        if (call.getNumber() < overBelow(call)) {
            throw new Refusal(Reason.BAD_REQUEST, "its client has said that call " + call.getNumber() + " is over");
        }
        return ledger.outcomeOf(name(call.getNumber()), call.getClient());
    }

    void remember(Call call, long runId) {
        long known = overBelow(call);
        long over = Math.min(call.getOverBelow(), call.getNumber());
        if (over > known) {
            for (long number = Math.max(known, over - MOST_FORGOTTEN); number < over; number++) {
                ledger.forget(name(number), call.getClient());
            }
            ledger.remember("client", call.getClient(), over, Ledger.GENERATED_ID_LIFE);
        }
        ledger.remember(name(call.getNumber()), call.getClient(), runId, Ledger.GENERATED_ID_LIFE);
    }

    private long overBelow(Call call) {
        return ledger.outcomeOf("client", call.getClient()).orElse(0L);
    }

    private static String name(long number) {
        return "call " + number;
    }
}
