package dev.pawl.session.contract;

import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.database.Database;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Tries each clause on one connection, and leaves nothing behind. A clause that fails does not stop the others. */
public final class Contract {
    /** @param connectionsYaml a valid file that has the connection, which is a database's */
    public record Subject(String connectionsYaml, String connection, Path workDirectory) {}

    public enum Verdict {
        HOLDS,
        /** Results are right, but something could not be tried or will be slow. */
        LIMITED,
        BROKEN
    }

    public record Outcome(Verdict verdict, String text) {
        static Outcome holds(String text) {
            return new Outcome(Verdict.HOLDS, text);
        }
    }

    /** Takes each clause's outcome as soon as it is known. */
    @FunctionalInterface
    public interface Listener {
        void tried(String clause, Outcome outcome);
    }

    @FunctionalInterface
    private interface Clause {
        /** @throws Breach if it does not hold */
        Outcome check() throws IOException, SQLException;
    }

    private final Subject subject;
    private final RunnerSettings settings;
    private final Listener listener;
    private volatile boolean stopping;

    public Contract(Subject subject, RunnerSettings settings, Listener listener) {
        this.subject = subject;
        this.settings = settings;
        this.listener = listener;
    }

    /** Has {@link #run} clean up and return once the current clause is done. */
    public void stop() {
        stopping = true;
    }

    public void run() throws IOException {
        Scratch scratch = new Scratch(subject, settings);
        try {
            if (attempt("login", () -> logIn(scratch))) {
                tryClauses(scratch);
            }
        } finally {
            scratch.removeFiles();
        }
    }

    private void tryClauses(Scratch scratch) {
        TypeClauses types = new TypeClauses(scratch);
        LoadClauses loads = new LoadClauses(scratch);
        RecoveryClauses recovery = new RecoveryClauses(scratch);
        Map<String, Clause> clauses = new LinkedHashMap<>();
        clauses.put("types", types::values);
        clauses.put("keys", types::keys);
        clauses.put("keyed modes", loads::keyedModes);
        clauses.put("data-driven", loads::dataDriven);
        clauses.put("rejects", loads::rejects);
        clauses.put("atomicity", loads::atomicity);
        clauses.put("partitions", loads::partitions);
        clauses.put("own SQL", loads::peculiarities);
        clauses.put("resumption", recovery::resumption);
        clauses.put("fence", recovery::fence);
        clauses.put("takeover", recovery::takeover);
        try {
            // Where no table can be made, or none rolls back, every other clause would only say so again.
            if (attempt("rollback", recovery::rollback)) {
                clauses.forEach((name, clause) -> {
                    if (!stopping) {
                        attempt(name, clause);
                    }
                });
            }
        } finally {
            attempt("clean-up", () -> cleanUp(scratch));
        }
    }

    private boolean attempt(String name, Clause clause) {
        Outcome outcome;
        try {
            outcome = clause.check();
        } catch (Breach | SessionException | Outage | IOException | SQLException e) {
            outcome = new Outcome(Verdict.BROKEN, String.valueOf(e.getMessage()));
        }
        listener.tried(name, outcome);
        return outcome.verdict() != Verdict.BROKEN;
    }

    private static Outcome logIn(Scratch scratch) throws SQLException {
        try (Database database = scratch.database()) {
            DatabaseMetaData about = database.connection().getMetaData();
            return Outcome.holds("%s %s, through %s %s; the scratch tables' names start with %s"
                    .formatted(
                            about.getDatabaseProductName(),
                            about.getDatabaseProductVersion().replaceAll("\\s+", " "),
                            about.getDriverName(),
                            about.getDriverVersion(),
                            scratch.prefix()));
        }
    }

    private static Outcome cleanUp(Scratch scratch) throws IOException {
        List<String> left = scratch.dropTables();
        if (!left.isEmpty()) {
            throw new Breach("these tables may be left, and can be dropped by hand: " + String.join(", ", left));
        }
        return Outcome.holds("no scratch table is left");
    }
}
