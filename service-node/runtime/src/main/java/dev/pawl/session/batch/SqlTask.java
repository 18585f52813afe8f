package dev.pawl.session.batch;

import com.google.common.hash.Hashing;
import dev.pawl.definition.Session;
import dev.pawl.definition.Target;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.Stopwatch;
import dev.pawl.session.database.Database;
import dev.pawl.session.table.Transaction;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.storage.DurableFiles;
import dev.pawl.wire.Binding;
import dev.pawl.wire.SqlProgress;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Runs the statements of a {@link GroupLoad}. For a sql task it also gathers the values that they give, and stores
 * those before each commit, under the checkpoint's number. Of the attempts that stored a number, the latest is the one
 * that committed it.
 */
public final class SqlTask {
    private static final String FILE = "sql-";
    private static final Pattern QUERY = Pattern.compile("(?s)\\(*\\s*(select|with|values)\\b[^;]*");

    private final SessionAttempt attempt;
    private final Session session;
    private final Database database;
    /** The steps that the database runs only outside a transaction. */
    private final Set<Integer> outside = new HashSet<>();

    private SqlProgress done = SqlProgress.getDefaultInstance();
    private SqlProgress.Builder tried = SqlProgress.newBuilder();

    SqlTask(SessionAttempt attempt, Database database) {
        this.attempt = attempt;
        this.session = attempt.session();
        this.database = database;
    }

    /**
     * The values of a task that only reads, which needs no checkpoint and so no right to write. Empty for any other.
     */
    public static Optional<List<Binding>> askOnly(SessionAttempt attempt) throws IOException {
        SessionContext context = attempt.context();
        Target.Statements target = attempt.session()
                .targets(Target.Statements.class)
                .values()
                .iterator()
                .next();
        if (!target.preSql().isEmpty()
                || !target.postSql().stream().allMatch(sql -> isQuery(context, sql))
                || attempt.load().isTouched()) {
            return Optional.empty();
        }
        return Outage.rideOut(context, () -> {
            try (Database database = new Database(context, target.connection())) {
                database.forbidWrites();
                List<Binding> values = new ArrayList<>();
                for (Session.Query query : attempt.session().set()) {
                    Stopwatch.Lap lap = context.stopwatch().lap(Stopwatch.STEP, "set " + query.name());
                    try {
                        values.addAll(new SqlResults(attempt, database, values).of(query));
                    } catch (SQLException e) {
                        if (database.dialect().isForbiddenWrite(e)) {
                            return Optional.empty();
                        }
                        throw database.failure(query.sql().place().toString(), e);
                    } finally {
                        lap.close();
                    }
                }
                return Optional.of(values);
            }
        });
    }

    List<Binding> assignments() {
        return done.getAssignmentsList();
    }

    /** The task may have been mended since, but not what it has committed. */
    void resume(long checkpoint, int steps) throws IOException {
        if (!session.isSql() || checkpoint == 0) {
            return;
        }
        Optional<Path> stored = attempt.load().attemptDirectories().stream()
                .filter(directory -> Files.exists(directory.resolve(FILE + checkpoint)))
                .max(Comparator.comparingLong(
                        directory -> Long.parseLong(directory.getFileName().toString())));
        done = stored.isEmpty()
                ? done
                : SqlProgress.parseFrom(Files.readAllBytes(stored.get().resolve(FILE + checkpoint)));
        if (!done.getStatementsList().equals(digests(steps)) || done.getStatementsCount() != steps) {
            throw new SessionException(
                    ("%s has committed its first %d statements, and %s; to run all of them again, recover"
                                    + " with --restart-task %1$s")
                            .formatted(
                                    attempt.dispatch().getTask(),
                                    steps,
                                    stored.isEmpty() ? "its note of them is gone" : "they are others now"));
        }
    }

    void beginTry() {
        tried = done.toBuilder();
    }

    boolean mayCommit(int step, Sql sql) {
        return outside.contains(step)
                || (database.dialect().mayCommit(sql.text()) && !(session.isSql() && isQuery(attempt.context(), sql)));
    }

    void execute(int step, Sql sql, Transaction transaction) {
        if (!session.isSql()) {
            transaction.execute(sql);
            return;
        }
        Connection connection = transaction.connection();
        try {
            connection.setAutoCommit(outside.contains(step));
            SqlResults results = new SqlResults(attempt, database, tried.getAssignmentsList());
            int query = step - session.targets().get(0).preSql().size();
            tried.addAllAssignments(
                    query < 0
                            ? results.ofStatement(sql)
                            : results.of(session.set().get(query)));
            connection.setAutoCommit(false);
        } catch (SQLException e) {
            if (outside.contains(step)) {
                database.abort();
            } else if (database.dialect().needsNoTransaction(e) && !database.isPooled()) {
                attempt.context()
                        .log(sql.place()
                                + ": this statement commits by itself, so it is run outside a transaction. If it is"
                                + " interrupted, it runs again");
                outside.add(step);
                throw transaction.again();
            }
            throw database.failure(sql.place().toString(), e);
        }
    }

    void save(long checkpoint, int steps) throws IOException {
        if (session.isSql()) {
            DurableFiles.replace(
                    attempt.load().attemptDirectory(attempt.token()).resolve(FILE + checkpoint),
                    tried.clearStatements()
                            .addAllStatements(digests(steps))
                            .build()
                            .toByteArray());
        }
    }

    void committed() {
        done = tried.build();
    }

    private List<String> digests(int steps) {
        return session.targets()
                .get(0)
                .statements()
                .limit(steps)
                .map(sql -> Hashing.sha256()
                        .hashString(sql.text(), StandardCharsets.UTF_8)
                        .toString())
                .toList();
    }

    private static boolean isQuery(SessionContext context, Sql sql) {
        return QUERY.matcher(context.query(sql.text()).code()).matches();
    }
}
