package dev.pawl.session.batch;

import dev.pawl.definition.Target;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.file.FileTarget;
import dev.pawl.spi.Outage;
import dev.pawl.wire.Manifest;
import dev.pawl.wire.SpooledTarget;
import java.io.IOException;
import java.util.Optional;
import java.util.function.LongConsumer;

/**
 * Gives a sealed spool's rows to the targets that are no tables: it publishes files, and sends to queues. Each happens
 * once.
 */
record Deliveries(SessionAttempt attempt, SessionTargets targets, Manifest manifest, SealedRows rows, int partition) {
    /** Says whether the target is one that it has anything for. */
    boolean deliver(int position, LongConsumer progress) throws IOException {
        SpooledTarget spooled = manifest.getTargets(position);
        Optional<Target.Queue> queue = targets.queue(position);
        FileTarget.Publication by = new FileTarget.Publication(
                attempt.load(),
                partition,
                attempt.token(),
                !attempt.wrote(manifest),
                attempt.storage().loadsDirectory());
        if (queue.isPresent()) {
            new QueueLoad(attempt, queue.get(), position).send(rows, partition, progress);
            return true;
        }
        if (targets.isSplit(position)) {
            new SplitFiles(attempt, targets.file(position), position).publish(manifest, by);
        } else if (spooled.hasStaged()) {
            Outage.rideOut(attempt.context(), () -> {
                targets.file(position)
                        .publish(spooled.getStaged(), rows.fields(position).isEmpty() ? null : rows.all(position), by);
                return true;
            });
        } else {
            return false;
        }
        progress.accept(spooled.getRows());
        return true;
    }
}
