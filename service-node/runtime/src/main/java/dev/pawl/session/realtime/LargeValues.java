package dev.pawl.session.realtime;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.rows.Field;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds the large values that PostgreSQL leaves out of its log when an update does not change them. Only a target that
 * mirrors the table has them as they were at the change; the source has them as they are now.
 */
final class LargeValues implements Changes.Lookup {
    private final Capture capture;
    private final List<Sink> sinks;
    private final Mapper mapper;
    private final Cursors cursors;

    LargeValues(Capture capture, List<Sink> sinks, Mapper mapper, Cursors cursors) {
        this.capture = capture;
        this.sinks = sinks;
        this.mapper = mapper;
        this.cursors = cursors;
    }

    @Override
    public @Nullable String find(int table, Map<String, String> key, Field column) throws IOException {
        if (!mapper.mayUse(table, column.name())) {
            return null;
        }
        for (int sink = 0; sink < sinks.size() && !key.isEmpty(); sink++) {
            for (int target : sinks.get(sink).targets()) {
                if (cursors.wanted(sink).get(table) && mapper.mirrors(target, table)) {
                    Optional<String> found =
                            new TargetLookup((TableStore) sinks.get(sink).store(), target).value(key, column);
                    if (found.isPresent()) {
                        return found.get();
                    }
                }
            }
        }
        throw new SessionException(("an update of %s%s left a large value of %s as it was, so it is not in the log, and"
                        + " no data-driven copy of the table has it. Set REPLICA IDENTITY FULL on the table and on each"
                        + " of its partitions, or leave the column out of the mapping; then %s")
                .formatted(
                        capture.tables().get(table).id(),
                        key.isEmpty() ? "" : " " + key,
                        column.name(),
                        Capture.RESET));
    }
}
