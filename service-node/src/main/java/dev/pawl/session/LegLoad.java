package dev.pawl.session;

import dev.pawl.definition.Session;
import dev.pawl.definition.Sql;
import dev.pawl.session.database.Database;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.ColumnStyles;
import dev.pawl.session.rows.RejectSink;
import dev.pawl.session.rows.RowStream;
import dev.pawl.session.rows.SessionException;
import dev.pawl.session.target.Claim;
import dev.pawl.session.target.Fitting;
import dev.pawl.session.target.Loader;
import dev.pawl.session.target.TableTarget;
import dev.pawl.session.target.Transaction;
import dev.pawl.storage.Loads;
import dev.pawl.wire.Manifest;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongSupplier;

/** Takes one {@link Leg} from its last checkpoint to its end, a transaction at a time. */
final class LegLoad {
    private final Attempt attempt;
    private final Loads.Load load;
    private final Targets targets;
    private final Leg leg;
    private final Feed feed;
    private final Tally tally;
    private final Database database;
    private final Claim claim;
    private final LegTables tables;
    private final Set<Integer> touched = new HashSet<>();

    /** Where a leg's rows come from. */
    interface Feed {
        /** The spool's manifest; for one that is not sealed yet, only its token. */
        Manifest manifest();

        RowStream rows(int target, long skipped);

        /** How many rows it has for the target, once they have all been read. */
        long count(int target);

        /** Of the text that is still to be converted. */
        ColumnStyles styles(int target);

        /** The rejects that the tally of this partition's load does not have: those of other items. */
        long otherRejects(int partition) throws IOException;

        default boolean isSealed() {
            return true;
        }

        /** Returns once rows may be committed. */
        default void awaitSeal() throws IOException {}
    }

    LegLoad(Attempt attempt, Targets targets, Leg leg, Feed feed, Tally tally) throws IOException {
        this.attempt = attempt;
        this.load = attempt.load();
        this.targets = targets;
        this.leg = leg;
        this.feed = feed;
        this.tally = tally;
        this.database = targets.database(leg.members().get(0));
        this.claim = leg.claim(attempt, targets);
        this.tables = new LegTables(attempt.context(), targets, leg, claim, feed.manifest());
    }

    /** @param before the legs that must be loaded first, and have been */
    void run(List<Leg> before) throws IOException {
        if (leg.steps().isEmpty()) {
            return;
        }
        Resumer resumer = new Resumer(attempt, targets, leg, database, claim, feed.manifest());
        Loader loader = Loader.open(database, claim, List.of(Position.TABLE), resumer);
        // Only now: a database that goes back past one of those from here on also loses this leg's fence.
        new Losses(attempt, targets, 0).check(before);
        Position position = resumer.position();
        EarlierStatements earlier = new EarlierStatements(
                attempt,
                database,
                leg,
                before.stream()
                        .filter(other ->
                                targets.database(other.members().get(0)).equals(database))
                        .flatMap(other -> EarlierStatements.of(other.steps()).stream())
                        .toList());
        resume(position);
        resumer.checkTables(tables.shared());
        try {
            while (position.step < leg.steps().size()) {
                attempt.context().supervisor().checkStop();
                position = commitNext(loader, earlier, position);
            }
        } finally {
            if (loader.position() == 0 && !loader.isInDoubt() && !touched.isEmpty()) {
                untouch();
            }
        }
        account(position);
    }

    private void account(Position end) {
        for (Leg.Step step : leg.steps()) {
            int member = leg.members().indexOf(step.target());
            if (step.kind() == Leg.Kind.ROWS) {
                String name = targets.names().get(step.target());
                long spooled = feed.count(step.target());
                if (end.committed[member] + end.rejected[member] != spooled) {
                    throw new SessionException("the counts of %s do not add up: %d rows, %d written, %d rejected"
                            .formatted(name, spooled, end.committed[member], end.rejected[member]));
                }
                long rejected = end.rejected[member] + tally.rejectedInSpoolOf(step.target());
                attempt.context()
                        .log("Target %s: wrote %d rows, and rejected %d"
                                .formatted(name, end.committed[member], rejected));
            }
        }
    }

    private void resume(Position position) throws IOException {
        report(position);
        if (position.checkpoint == 0) {
            untouch();
        } else {
            attempt.context()
                    .log("Resuming %s after checkpoint %d, with %d rows committed"
                            .formatted(claim.target(), position.checkpoint, position.rows()));
        }
        long known = attempt.dispatch().getRowsCommitted();
        if (position.step < leg.steps().size() && tally.committed() < known) {
            attempt.context()
                    .log(("%s has gone back: the checkpoints count %d of the %d rows that were committed. The rest are"
                                    + " loaded again from the spool")
                            .formatted(claim.target(), tally.committed(), known));
        }
        String undone = part(position.checkpoint + 1);
        attempt.rejects().remove(part -> part.startsWith(partPrefix()) && part.compareTo(undone) >= 0);
    }

    private Position commitNext(Loader loader, EarlierStatements earlier, Position from) throws IOException {
        List<Try> tries = new ArrayList<>();
        try {
            loader.commit(
                    transaction -> {
                        tries.add(0, new Try(from, transaction));
                        earlier.restore(from.step, transaction);
                        tries.get(0).play();
                    },
                    (connection, checkpoint) -> tries.get(0).save(checkpoint));
            report(tries.get(0).reached);
        } catch (SessionException e) {
            // The rows that went over the limit are what a person will want to see.
            if (!tries.isEmpty() && tries.get(0).isOverLimit()) {
                tries.get(0).showRejects();
                throw new SessionException(("%s. A recovery loads the rows as they were read, so mend the table or"
                                + " raise --reject-limit; to read a mended source, use --restart-task %s")
                        .formatted(
                                e.getMessage().replaceFirst("\\.$", ""),
                                attempt.dispatch().getTask()));
            }
            throw e;
        } finally {
            tally.written(0);
            for (Try each : tries) {
                each.letAbortGo.run();
                each.rejects.close();
            }
        }
        Try done = tries.get(0);
        done.held.addAll(earlier.upTo(done.reached.step));

        long unmatched = done.transaction.unmatched();
        attempt.context()
                .log("Checkpoint %d of %s: %d rows committed%s"
                        .formatted(
                                done.reached.checkpoint,
                                claim.target(),
                                done.reached.rows(),
                                unmatched > 0 ? "; " + unmatched + " of the latest matched no row" : ""));
        return done.reached;
    }

    private void report(Position position) {
        for (int member = 0; member < leg.members().size(); member++) {
            tally.loaded(leg.members().get(member), position.committed[member], position.rejected[member]);
        }
        tally.checkpoint(position.checkpoint == 0 ? "" : Long.toString(position.checkpoint));
    }

    private void untouch() throws IOException {
        for (int member : leg.members()) {
            load.untouch(member, leg.partition(), attempt.token());
        }
    }

    private String partPrefix() {
        return "%04d-1-%04d-".formatted(leg.partition(), leg.members().get(0));
    }

    private String part(long checkpoint) {
        return partPrefix() + "%012d".formatted(checkpoint);
    }

    /** One try at the transaction that follows a position. */
    private final class Try {
        private final Position from;
        private final Position reached;
        private final Transaction transaction;
        private final RejectLog rejects;
        private final LongSupplier elsewhere;
        private final Set<Object> held = database.held();
        private final Set<Integer> changed = new HashSet<>();
        private final Set<Integer> written = new HashSet<>();
        private Runnable letAbortGo = () -> {};
        private long rows;

        Try(Position from, Transaction transaction) throws IOException {
            this.from = from;
            this.reached = from.copy();
            this.transaction = transaction;
            long others = feed.otherRejects(leg.partition());
            this.elsewhere = () -> others + tally.rejected();
            this.rejects = new RejectLog(
                    attempt, load.attemptDirectory(attempt.token()).resolve("refused"), elsewhere);
        }

        void play() throws IOException, SQLException {
            while (reached.step < leg.steps().size()) {
                Leg.Step step = leg.steps().get(reached.step);
                Sql sql = step.sql();
                // A statement that may commit by itself must not take rows with it that have no checkpoint.
                boolean alone = sql != null && database.dialect().mayCommit(sql.text());
                if (alone && reached.step > from.step) {
                    return;
                }
                if (step.kind() == Leg.Kind.ROWS && !writeRows(step.target())) {
                    return;
                }
                if (step.kind() != Leg.Kind.ROWS) {
                    changed.addAll(step.targets());
                    if (alone) {
                        touch();
                    }
                    tables.change(step, transaction);
                }
                reached.step++;
                reached.stepRows = 0;
                if (alone) {
                    return;
                }
            }
        }

        void save(long checkpoint) throws SQLException, IOException {
            feed.awaitSeal();
            tables.beforeCommit(written);
            if (rejects.count() > 0) {
                RejectLog.checkLimit(attempt, feed.otherRejects(leg.partition()) + tally.rejected() + rejects.count());
            }
            reached.checkpoint = checkpoint;
            reached.save(database, claim);
            rejects.publish(part(checkpoint));
            touch();
            letAbortGo = attempt.context().supervisor().holdAbort();
        }

        boolean isOverLimit() {
            return rejects.count() > 0 && rejects.count() + elsewhere.getAsLong() > attempt.rejectLimit();
        }

        void showRejects() throws IOException {
            rejects.publish(part(from.checkpoint + 1));
            for (int member = 0; member < leg.members().size(); member++) {
                tally.loaded(leg.members().get(member), from.committed[member], reached.rejected[member]);
            }
        }

        /** Says whether the target's rows are all written, rather than the transaction full. */
        private boolean writeRows(int target) throws IOException, SQLException {
            int member = leg.members().indexOf(target);
            RejectSink refused = rejects.by(targets.names().get(target), () -> {
                reached.rejected[member]++;
                reached.committed[member]--;
            });
            try (RowStream spooled = feed.rows(target, reached.stepRows)) {
                Fitting fitting = null;
                for (Batch batch = spooled.next(); batch != null; batch = spooled.next()) {
                    long room = room();
                    if (room <= 0) {
                        return false;
                    }
                    // The table may have been made or mended since the rows were spooled.
                    TableTarget table = tables.table(target, transaction);
                    if (fitting == null) {
                        SequenceKeys keys = tables.beforeRows(target, transaction);
                        if (reached.stepRows == 0 && leg.partition() == 0 && targets.mayAppear(target)) {
                            new SealedRows(attempt, targets, List.of(feed.manifest()))
                                    .checkKeysOfNewTable(target, table);
                        }
                        fitting = new Fitting(table, spooled.fields(), feed.styles(target), keys);
                    }
                    Batch part = batch.slice(0, (int) Math.min(room, batch.size()));
                    changed.add(target);
                    written.add(target);
                    rows += part.size();
                    reached.stepRows += part.size();
                    reached.committed[member] += part.size();
                    transaction.write(table, fitting.apply(part, refused), refused);
                    tally.written(rows);
                    if (part != batch) {
                        return false;
                    }
                }
            }
            return true;
        }

        /** Nothing can commit before the seal, so stopping at the default interval would only idle the database. */
        private long room() {
            long interval = attempt.session().commitInterval();
            return interval == Session.DEFAULT_COMMIT_INTERVAL && !feed.isSealed() ? Long.MAX_VALUE : interval - rows;
        }

        private void touch() throws IOException {
            // Even a transaction with no rows leaves a checkpoint, which the load's end must know to remove.
            changed.add(leg.members().get(0));
            for (int target : changed) {
                if (touched.add(target) || !load.isTouched(target, leg.partition())) {
                    load.touch(target, leg.partition(), attempt.token());
                }
            }
            load.checkLive();
        }
    }
}
