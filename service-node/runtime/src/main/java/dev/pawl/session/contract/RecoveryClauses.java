package dev.pawl.session.contract;

import static dev.pawl.session.contract.Breach.expect;

import dev.pawl.session.contract.Contract.Outcome;
import dev.pawl.session.contract.Contract.Verdict;
import dev.pawl.session.database.Database;
import dev.pawl.spi.database.Dialect;
import dev.pawl.v1.Status;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;

/** The clauses that let a load be written exactly once. */
record RecoveryClauses(Scratch scratch) {
    private static final String COLUMNS = "id integer PRIMARY KEY, v varchar(9)";
    private static final int ROWS = 40;
    private static final long INTERVAL = 10;
    private static final int PROBE_SECONDS = 5;

    Outcome rollback() throws IOException, SQLException {
        String table = scratch.table(COLUMNS);
        Optional<String> unsafe;
        try (Database database = scratch.database()) {
            unsafe = database.dialect().whyUnsafe(database.connection(), database.tableName(table));
            Dialect.execute(database.connection(), "INSERT INTO " + table + " (id) VALUES (1)");
            database.rollBack();
        }
        if (unsafe.isPresent() || scratch.count(table) > 0) {
            throw new Breach(("a table made with the database's defaults %s, so a session could not resume into it;"
                            + " change the defaults. The other clauses were not tried")
                    .formatted(unsafe.orElse("keeps a row that was rolled back")));
        }
        return Outcome.holds("a table made with the database's defaults rolls back");
    }

    Outcome resumption() throws IOException {
        String table = scratch.table(COLUMNS);
        String checkpoints = scratch.prefix() + "RECOVERY";
        TrialLoad load = load(table);
        load.stopsAfterACommit();
        expect("rows after the first checkpoint", INTERVAL, scratch.count(table));
        load.stopsAfterACommit();
        expect("rows after the second", 2 * INTERVAL, scratch.count(table));
        scratch.execute("UPDATE " + checkpoints + " SET STEP_ROWS = STEP_ROWS + 1");
        load.fails("was edited");
        scratch.execute("UPDATE " + checkpoints + " SET STEP_ROWS = STEP_ROWS - 1");
        expectAll(table, load.succeeds());
        return Outcome.holds("a load goes on from its checkpoint with every row once, and refuses an edited one");
    }

    /** The first attempt stands still after a commit, as a frozen one would, while a second comes and goes. */
    Outcome fence() throws IOException {
        String table = scratch.table(COLUMNS);
        TrialLoad load = load(table);
        AtomicReference<Result> second = new AtomicReference<>(Result.getDefaultInstance());
        Result first = load.attempt(() -> {
            second.set(load.attempt(() -> true));
            return false;
        });
        Result later = Objects.requireNonNull(second.get());
        if (later.getStatus() != Status.STOPPED) {
            throw new Breach("no later attempt could take over: " + later.getError() + " " + first.getError());
        }
        if (first.getStatus() != Status.TERMINATED || !first.getError().contains("a later attempt")) {
            throw new Breach("an attempt that was overtaken ended " + first.getStatus() + " " + first.getError());
        }
        expect("rows after an overtaken attempt", 2 * INTERVAL, scratch.count(table));
        expectAll(table, load.succeeds());
        return Outcome.holds("an attempt that was overtaken cannot commit");
    }

    Outcome takeover() throws IOException, SQLException {
        String target = scratch.prefix() + "takeover";
        try (Database frozen = scratch.database();
                Database successor = scratch.database()) {
            for (Database attempt : List.of(frozen, successor)) {
                attempt.transactOnce("taking over", connection -> {
                    attempt.dialect().takeOver(connection, target, "load");
                    return true;
                });
            }
            // The server ends it in its own time.
            for (int probe = 0; probe < 10; probe++) {
                if (!frozen.connection().isValid(PROBE_SECONDS)) {
                    return Outcome.holds("a later attempt ends a frozen one's connection, and so frees its locks");
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
            }
        }
        return new Outcome(
                Verdict.LIMITED,
                "a frozen attempt's connection is not ended, since the database cannot or this user may not; a later"
                        + " attempt waits for its locks");
    }

    private TrialLoad load(String table) throws IOException {
        return scratch.copy(
                scratch.csv("id,v", ROWS, row -> row + ",x"), scratch.at(table), "commit-interval: " + INTERVAL);
    }

    private void expectAll(String table, TrialLoad load) throws IOException {
        expect(
                "the rows' count and sum",
                ROWS + "|" + ROWS * (ROWS + 1) / 2,
                scratch.rows("SELECT count(*), sum(id) FROM " + table));
        expect("rows read, written and rejected", List.of((long) ROWS, (long) ROWS, 0L), load.counts());
    }
}
