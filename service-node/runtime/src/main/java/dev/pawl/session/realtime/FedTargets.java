package dev.pawl.session.realtime;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Which target has been given which captured table. A restart token is for all targets of a sink, so it would let one
 * that has come since pass for a target that had the table's snapshot and every change.
 */
final class FedTargets {
    private FedTargets() {}

    /** Records the sink's targets as they are now, and refuses one that would need a snapshot and not get it. */
    static void admit(Sink sink, Mapper mapper, List<Capture.Table> tables) throws IOException {
        List<String> known = sink.state().getFedList();
        List<String> fed = new ArrayList<>();
        for (int target : sink.targets()) {
            String name = mapper.lastingName(target);
            // So that a sink whose targets read no captured table is not taken for one that nothing is known of.
            fed.add(name);
            for (int number = 0; number < tables.size(); number++) {
                Capture.Table table = tables.get(number);
                String pair = name + " from " + table.id();
                if (!mapper.mayRead(target, number)) {
                    continue;
                }
                boolean late = !known.isEmpty()
                        && !known.contains(pair)
                        && sink.state().containsTokens(table.id());
                if (late && table.source().snapshot() && !sink.fence().isForced()) {
                    throw new SessionException(("%s is new as a target of %s, whose snapshot the targets on its"
                                    + " connection had earlier, so it would lack the rows up to %s. Give it a"
                                    + " connection name of its own, and it gets a snapshot; or give all targets one"
                                    + " with `pawl reset`; or, if it needs none, `pawl recover RUN --force`")
                            .formatted(
                                    name, table.id(), Cursors.show(sink.state().getTokensOrThrow(table.id()))));
                }
                fed.add(pair);
            }
        }
        if (!fed.equals(known)) {
            sink.commit((found, next) -> {
                next.clearFed().addAllFed(fed);
                return true;
            });
        }
    }
}
