package dev.pawl.master;

import dev.pawl.engine.Engine;
import dev.pawl.engine.Shelf;
import dev.pawl.engine.Shelving;
import java.util.List;

/** Moves the tasks of ended runs from memory to storage. If storage refuses them, they stay for another try. */
final class Shelver implements Loop.Duty {
    /** Whoever waited for a run looks at it once more when it has ended. */
    private static final long PERIOD_MILLIS = 1000;

    private final Loop loop;
    private final Engine engine;
    private final MasterEnvironment environment;
    private long next;
    private boolean busy;
    private boolean failed;

    Shelver(Loop loop, Engine engine, MasterEnvironment environment) {
        this.loop = loop;
        this.engine = engine;
        this.environment = environment;
    }

    @Override
    public void tick() {
        if (busy || (environment.steadyMillis() < next && (failed || !engine.hasBacklog()))) {
            return;
        }
        next = environment.steadyMillis() + PERIOD_MILLIS;
        List<Shelving.Parcel> parcels = engine.shelving().due();
        if (parcels.isEmpty()) {
            return;
        }
        busy = true;
        Shelf shelf = environment.shelf();
        loop.offLoop(
                "put ended runs on storage",
                () -> parcels.stream().map(parcel -> shelf.put(parcel.tasks())).toList(),
                digests -> {
                    busy = false;
                    failed = digests.isEmpty();
                    for (int i = 0; !failed && i < parcels.size(); i++) {
                        engine.shelving().stored(parcels.get(i), digests.get().get(i));
                    }
                });
    }
}
