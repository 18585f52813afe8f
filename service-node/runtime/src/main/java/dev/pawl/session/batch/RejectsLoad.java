package dev.pawl.session.batch;

import dev.pawl.definition.Target;
import dev.pawl.session.attempt.RejectRows;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.spool.Seals;
import dev.pawl.session.spool.SpoolReader;
import dev.pawl.session.spool.SpoolWriter;
import dev.pawl.session.table.TableTarget;
import dev.pawl.spi.Outage;
import dev.pawl.spi.format.Frame;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.storage.DurableFiles;
import dev.pawl.wire.Manifest;
import dev.pawl.wire.SpooledTarget;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Writes a load's rejects to its {@code rejects-to}. They are all known only when every other target is loaded, so they
 * have a spool and a seal of their own, under the number after the last partition's and FINISH's.
 */
final class RejectsLoad {
    private final SessionAttempt attempt;
    private final @Nullable Target target;
    private final int position;
    private final int partition;

    RejectsLoad(SessionAttempt main, int partitions) {
        // A reject that is refused has nowhere left to go.
        this.attempt = new SessionAttempt(
                        main.dispatch().toBuilder()
                                .setRejectLimit(0)
                                .clearRowsCommitted()
                                .build(),
                        main.storage(),
                        main.task(),
                        main.context(),
                        main.session())
                .withRejectsTarget();
        this.target = main.session().rejectsTo();
        this.position = main.session().targets().size();
        this.partition = partitions + 2;
    }

    /** Fails for a table or a path that will not do, before anything is loaded. */
    void check() throws IOException {
        if (target == null) {
            return;
        }
        try (SessionTargets targets = new SessionTargets(attempt.context(), attempt.session())) {
            List<Field> fields = RejectRows.fields(target.place(), columns(targets));
            targets.fit(position, RowStream.of(fields, List.of()), styles(), null, RejectSink.NONE);
        }
    }

    void run() throws IOException {
        if (target == null) {
            return;
        }
        try (SessionTargets targets = new SessionTargets(attempt.context(), attempt.session())) {
            Optional<Manifest> sealed = Seals.find(attempt.load(), partition);
            Manifest manifest =
                    sealed.isPresent() ? sealed.get() : Outage.rideOut(attempt.context(), () -> spool(targets));
            SealedRows rows = new SealedRows(attempt, targets, List.of(manifest));
            if (targets.isTable(position)) {
                targets.create(position, rows.fields(position));
                TransactionGroup group = TransactionGroup.of(
                        targets, List.of(position), partition, EnumSet.allOf(TransactionGroup.Kind.class));
                new GroupLoad(
                                attempt,
                                targets,
                                group,
                                new SpoolFeed(attempt, manifest, 0, 1),
                                new LoadFigures(attempt, targets.names(), progress -> {}))
                        .run(List.of());
            } else {
                new Deliveries(attempt, targets, manifest, rows, partition)
                        .deliver(
                                position,
                                count -> attempt.context()
                                        .log("Wrote " + count + " rejects to "
                                                + targets.names().get(position)));
            }
        }
    }

    /** A table's database may have gone back since. */
    void runAgainIfLost() throws IOException {
        if (target != null && attempt.session().targets(Target.Table.class).containsKey(position)) {
            attempt.load().begin(attempt.token());
            run();
        }
    }

    private Manifest spool(SessionTargets targets) throws IOException {
        Path directory = attempt.load().begin(attempt.token());
        for (Path chunk : DurableFiles.list(directory)) {
            if (SpoolReader.isChunkOf(chunk, position)) {
                Files.delete(chunk);
            }
        }
        SpooledTarget.Builder spooled;
        try (RowStream rejects =
                new RejectRows(attempt, targets.get(position).place(), columns(targets), part -> true)) {
            RowStream fitted = targets.fit(position, rejects, styles(), null, RejectSink.NONE);
            try (SpoolWriter spool = new SpoolWriter(
                    directory,
                    position,
                    fitted.fields(),
                    attempt.context().settings().freeSpaceReserve())) {
                for (Batch batch = fitted.next(); batch != null; batch = fitted.next()) {
                    spool.write(batch);
                }
                spooled = spool.finish();
            }
        }
        spooled.getColumnsBuilderList().forEach(column -> column.addOrigins(""));
        if (targets.isFile(position)) {
            spooled.setStaged(Spooler.stage(
                            attempt,
                            targets.file(position),
                            SpoolReader.open(directory, position, spooled.build()),
                            Frame.NONE)
                    .getStaged());
        }
        return Seals.seal(
                attempt.load(),
                partition,
                Manifest.newBuilder()
                        .setToken(attempt.token().value())
                        .addAllTargets(Collections.nCopies(position, SpooledTarget.getDefaultInstance()))
                        .addTargets(spooled.setName(targets.names().get(position))));
    }

    private List<Field> columns(SessionTargets targets) throws IOException {
        return targets.isTable(position)
                ? targets.describe(position).map(TableTarget::fields).orElse(List.of())
                : List.of();
    }

    private ColumnStyles styles() {
        return ColumnStyles.all(TextStyle.in(attempt.context().zone()));
    }
}
