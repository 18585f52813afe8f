package dev.pawl.session.batch;

import dev.pawl.definition.Target;
import dev.pawl.session.attempt.RejectLog;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.context.Stopwatch;
import dev.pawl.session.database.Database;
import dev.pawl.session.fence.Claim;
import dev.pawl.session.fence.Loader;
import dev.pawl.session.fence.RecoveryTables;
import dev.pawl.session.table.RowFitter;
import dev.pawl.session.table.TableTarget;
import dev.pawl.session.table.Transaction;
import dev.pawl.spi.ErrorClass;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.storage.Loads;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Manifest;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongSupplier;

/** Takes one {@link TransactionGroup} from its last checkpoint to its end, a transaction at a time. */
final class GroupLoad {
    private final SessionAttempt attempt;
    private final Loads.Load load;
    private final SessionTargets targets;
    private final TransactionGroup group;
    private final Feed feed;
    private final LoadFigures figures;
    private final Database database;
    private final Claim claim;
    private final GroupTables tables;
    private final Set<Integer> touched = new HashSet<>();
    private final SqlTask statements;

    /** Where a group's rows come from. */
    interface Feed {
        /** The spool's manifest; for one that is not sealed yet, only its token. */
        Manifest manifest();

        RowStream rows(int target, long skipped);

        /** How many rows it has for the target, once they have all been read. */
        long count(int target);

        /** Of the text that is still to be converted. */
        ColumnStyles styles(int target);

        /** The rejects that the figures of this partition's load does not have: those of other items. */
        long otherRejects(int partition) throws IOException;

        default boolean isSealed() {
            return true;
        }

        /** Returns once rows may be committed. */
        default void awaitSeal() throws IOException {}
    }

    GroupLoad(SessionAttempt attempt, SessionTargets targets, TransactionGroup group, Feed feed, LoadFigures figures)
            throws IOException {
        this.attempt = attempt;
        this.load = attempt.load();
        this.targets = targets;
        this.group = group;
        this.feed = feed;
        this.figures = figures;
        this.database = targets.database(group.members().get(0));
        this.claim = group.claim(attempt, targets);
        this.statements = new SqlTask(attempt, database);
        this.tables = new GroupTables(attempt.context(), targets, group, claim, feed.manifest());
    }

    /** @param before the groups that must be loaded first, and have been */
    void run(List<TransactionGroup> before) throws IOException {
        if (!group.steps().isEmpty()) {
            // What no one step takes, such as a commit, counts for the last target.
            int last = group.members().get(group.members().size() - 1);
            boolean rows = targets.get(last).takesRows();
            attempt.context()
                    .stopwatch()
                    .time(
                            rows ? Stopwatch.TARGET : Stopwatch.STEP,
                            rows ? targets.names().get(last) : "commit",
                            () -> {
                                load(before);
                                return true;
                            });
        }
    }

    /** The values of a sql task's variables, once it has run. */
    List<Binding> assignments() {
        return statements.assignments();
    }

    private void load(List<TransactionGroup> before) throws IOException {
        ResumePoint resumePoint = new ResumePoint(attempt, targets, group, database, claim, feed.manifest());
        Loader loader = Loader.open(database, claim, List.of(RecoveryTables.CHECKPOINTS), resumePoint);
        // Only now: a database that goes back past one of those from here on also loses this group's fence.
        new LostCommits(attempt, targets, 0).check(before);
        LoadCheckpoint position = resumePoint.position();
        EarlierStatements earlier = new EarlierStatements(
                attempt,
                database,
                group,
                before.stream()
                        .filter(other ->
                                targets.database(other.members().get(0)).equals(database))
                        .flatMap(other -> EarlierStatements.of(other.steps()).stream())
                        .toList());
        statements.resume(position.checkpoint, position.step);
        resume(position);
        resumePoint.checkTables(tables.shared());
        try {
            while (position.step < group.steps().size()) {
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

    private void account(LoadCheckpoint end) {
        for (TransactionGroup.Step step : group.steps()) {
            int member = group.members().indexOf(step.target());
            if (step.kind() == TransactionGroup.Kind.ROWS) {
                String name = targets.names().get(step.target());
                long spooled = feed.count(step.target());
                if (end.committed[member] + end.rejected[member] != spooled) {
                    throw new SessionException(
                            ErrorClass.INTERNAL,
                            "the counts of %s do not add up: %d rows, %d written, %d rejected"
                                    .formatted(name, spooled, end.committed[member], end.rejected[member]));
                }
                long rejected = end.rejected[member] + figures.rejectedInSpoolOf(step.target());
                attempt.context()
                        .log("Target %s: wrote %d rows, and rejected %d"
                                .formatted(name, end.committed[member], rejected));
            }
        }
    }

    private void resume(LoadCheckpoint position) throws IOException {
        report(position);
        if (position.checkpoint == 0) {
            untouch();
        } else {
            attempt.context()
                    .log("Resuming %s after checkpoint %d, with %d rows committed"
                            .formatted(claim.target(), position.checkpoint, position.rows()));
        }
        long known = attempt.dispatch().getRowsCommitted();
        if (position.step < group.steps().size() && figures.committed() < known) {
            attempt.context()
                    .log(("%s has gone back: the checkpoints count %d of the %d rows that were committed. The rest are"
                                    + " loaded again from the spool")
                            .formatted(claim.target(), figures.committed(), known));
        }
        String undone = part(position.checkpoint + 1);
        attempt.rejects().remove(part -> part.startsWith(partPrefix()) && part.compareTo(undone) >= 0);
    }

    private LoadCheckpoint commitNext(Loader loader, EarlierStatements earlier, LoadCheckpoint from)
            throws IOException {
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
            figures.written(0);
            for (Try each : tries) {
                each.letAbortGo.run();
                each.rejects.close();
            }
        }
        Try done = tries.get(0);
        statements.committed();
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

    private void report(LoadCheckpoint position) {
        for (int member = 0; member < group.members().size(); member++) {
            figures.loaded(group.members().get(member), position.committed[member], position.rejected[member]);
        }
        figures.checkpoint(position.checkpoint == 0 ? "" : Long.toString(position.checkpoint));
    }

    private void untouch() throws IOException {
        for (int member : group.members()) {
            load.untouch(member, group.partition(), attempt.token());
        }
    }

    private String partPrefix() {
        return "%04d-1-%04d-".formatted(group.partition(), group.members().get(0));
    }

    private String part(long checkpoint) {
        return partPrefix() + "%012d".formatted(checkpoint);
    }

    /** One try at the transaction that follows a position. */
    private final class Try {
        private final LoadCheckpoint from;
        private final LoadCheckpoint reached;
        private final Transaction transaction;
        private final RejectLog rejects;
        private final LongSupplier elsewhere;
        private final Set<Object> held = database.held();
        private final Set<Integer> changed = new HashSet<>();
        private final Set<Integer> written = new HashSet<>();
        private Runnable letAbortGo = () -> {};
        private long rows;
        private boolean refusedAll;

        Try(LoadCheckpoint from, Transaction transaction) throws IOException {
            this.from = from;
            this.reached = from.copy();
            this.transaction = transaction;
            long others = feed.otherRejects(group.partition());
            this.elsewhere = () -> others + figures.rejected();
            this.rejects = new RejectLog(
                    attempt, load.attemptDirectory(attempt.token()).resolve("refused"), elsewhere);
        }

        void play() throws IOException, SQLException {
            statements.beginTry();
            while (reached.step < group.steps().size()) {
                TransactionGroup.Step step = group.steps().get(reached.step);
                Sql sql = step.sql();
                // A statement that may commit by itself must not take rows with it that have no checkpoint.
                boolean alone = sql != null && statements.mayCommit(reached.step, sql);
                if (alone && reached.step > from.step) {
                    return;
                }
                if (step.kind() == TransactionGroup.Kind.ROWS && !timedRows(step.target())) {
                    return;
                }
                if (step.kind() != TransactionGroup.Kind.ROWS) {
                    changed.addAll(step.targets());
                    if (alone) {
                        touch();
                    }
                    Stopwatch.Lap lap = sql == null
                            ? lapOf(step.target())
                            : attempt.context().stopwatch().lap(Stopwatch.STEP, nameOf(step));
                    try {
                        tables.change(
                                step,
                                transaction,
                                statement -> statements.execute(reached.step, statement, transaction));
                    } finally {
                        lap.close();
                    }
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
                RejectLog.checkLimit(
                        attempt, feed.otherRejects(group.partition()) + figures.rejected() + rejects.count());
            }
            reached.checkpoint = checkpoint;
            reached.save(database, claim);
            statements.save(checkpoint, reached.step);
            rejects.publish(part(checkpoint));
            touch();
            letAbortGo = attempt.context().supervisor().holdAbort();
        }

        boolean isOverLimit() {
            return rejects.count() > 0
                    && (refusedAll || rejects.count() + elsewhere.getAsLong() > attempt.rejectLimit());
        }

        void showRejects() throws IOException {
            rejects.publish(part(from.checkpoint + 1));
            for (int member = 0; member < group.members().size(); member++) {
                figures.loaded(group.members().get(member), from.committed[member], reached.rejected[member]);
            }
        }

        private boolean timedRows(int target) throws IOException, SQLException {
            Stopwatch.Lap lap = lapOf(target);
            try {
                return writeRows(target);
            } finally {
                lap.close();
            }
        }

        private Stopwatch.Lap lapOf(int target) {
            return attempt.context()
                    .stopwatch()
                    .lap(Stopwatch.TARGET, targets.names().get(target));
        }

        private String nameOf(TransactionGroup.Step step) {
            boolean before = step.kind() == TransactionGroup.Kind.PRE_SQL;
            Target target = targets.get(step.target());
            int number = (before ? target.preSql() : target.postSql()).indexOf(step.sql()) + 1;
            return attempt.session().isSql()
                    ? (before
                            ? "statement " + number
                            : "set " + attempt.session().set().get(number - 1).name())
                    : (before ? "pre-sql " : "post-sql ") + number + " of target " + (step.target() + 1);
        }

        /** Says whether the target's rows are all written, rather than the transaction full. */
        private boolean writeRows(int target) throws IOException, SQLException {
            int member = group.members().indexOf(target);
            RejectSink refused = rejects.by(targets.names().get(target), () -> {
                reached.rejected[member]++;
                reached.committed[member]--;
            });
            try (RowStream spooled = feed.rows(target, reached.stepRows)) {
                RowFitter fitter = null;
                for (Batch batch = spooled.next(); batch != null; batch = spooled.next()) {
                    long room = room();
                    if (room <= 0) {
                        return false;
                    }
                    // The table may have been made or mended since the rows were spooled.
                    TableTarget table = tables.table(target, transaction);
                    if (fitter == null) {
                        SequenceKeys keys = tables.beforeRows(target, transaction);
                        if (reached.stepRows == 0 && group.partition() == 0 && targets.mayAppear(target)) {
                            new SealedRows(attempt, targets, List.of(feed.manifest()))
                                    .checkKeysOfNewTable(target, table);
                        }
                        fitter = new RowFitter(table, spooled.fields(), feed.styles(target), keys);
                    }
                    Batch part = batch.slice(0, (int) Math.min(room, batch.size()));
                    changed.add(target);
                    written.add(target);
                    rows += part.size();
                    reached.stepRows += part.size();
                    reached.committed[member] += part.size();
                    transaction.write(table, fitter.apply(part, refused), refused);
                    figures.written(rows);
                    if (part != batch) {
                        return false;
                    }
                }
            }
            long rejected = reached.rejected[member] + figures.rejectedInSpoolOf(target);
            refusedAll = RejectLog.needsSomeRows(attempt)
                    && group.partition() == 0
                    && rejected > 0
                    && reached.committed[member] == 0;
            if (refusedAll) {
                throw new SessionException(
                        "all %d rows for %s were rejected; pawl rejects shows why. If that is normal, set reject-limit"
                                .formatted(rejected, targets.names().get(target)));
            }
            return true;
        }

        /** Nothing can commit before the seal, so stopping at the default interval would only idle the database. */
        private long room() {
            return attempt.session().commitInterval() == null && !feed.isSealed()
                    ? Long.MAX_VALUE
                    : attempt.session().rowsInTransaction() - rows;
        }

        private void touch() throws IOException {
            // Even a transaction with no rows leaves a checkpoint, which the load's end must know to remove.
            changed.add(group.members().get(0));
            for (int target : changed) {
                if (touched.add(target) || !load.isTouched(target, group.partition())) {
                    load.touch(target, group.partition(), attempt.token());
                }
            }
            load.checkLive();
        }
    }
}
