package dev.pawl.session.batch;

import dev.pawl.ids.FenceToken;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.context.SourceStyles;
import dev.pawl.session.spool.SpoolReader;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.wire.Manifest;
import java.io.IOException;

/**
 * One of so many even ranges of each target's rows in a sealed spool.
 *
 * @param range from 0
 */
record SpoolFeed(SessionAttempt attempt, Manifest manifest, int range, int ranges) implements GroupLoad.Feed {
    @Override
    public RowStream rows(int target, long skipped) {
        return SpoolReader.open(
                attempt.load().attemptDirectory(new FenceToken(manifest.getToken())),
                target,
                manifest.getTargets(target),
                start(target, range) + skipped,
                start(target, range + 1));
    }

    @Override
    public long count(int target) {
        return start(target, range + 1) - start(target, range);
    }

    @Override
    public ColumnStyles styles(int target) {
        return SourceStyles.of(
                attempt.context(),
                attempt.session(),
                manifest.getTargets(target).getColumnsList());
    }

    /** All that the load has rejected, but for what this partition has while loading. */
    @Override
    public long otherRejects(int partition) throws IOException {
        String own = "%04d-1".formatted(partition);
        return partition == 0 || attempt.rejectLimit() == Long.MAX_VALUE
                ? 0
                : attempt.rejects().count(part -> !part.startsWith(own));
    }

    private long start(int target, int number) {
        return manifest.getTargets(target).getRows() * number / ranges;
    }
}
