package dev.pawl.gateway;

import dev.pawl.coordination.Coordination;
import dev.pawl.wire.Member;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** What the gateway needs of coordination: who leads, and word of a change. */
record Election(Supplier<Optional<Member>> leader, Consumer<Runnable> onChange) {
    static Election of(Coordination coordination) {
        return new Election(coordination::leader, coordination::addListener);
    }
}
