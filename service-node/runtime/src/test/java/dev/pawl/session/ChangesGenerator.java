package dev.pawl.session;

import dev.pawl.harness.MariaDb;
import dev.pawl.harness.MySql;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.session.ChangeHistory.Step;
import dev.pawl.session.ChangeHistory.Table;
import dev.pawl.v1.Status;
import dev.pawl.wire.Result;
import dev.pawl.wire.SessionWork;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * Random transactions on random tables, around the runs of a session that copies them. After each run that succeeds the
 * copy equals the source, and in the end also a new snapshot. A run may fail only where the case allows a refusal, and
 * is then followed by a cold start. The capture never makes a statement of the source's application fail.
 */
public final class ChangesGenerator implements Generator<ChangeHistory> {
    private static final String COPY = "_copy";
    private static final String SNAPSHOT = "_snapshot";
    private static final String NAMES_A_NEXT_STEP = "(?s).*(pawl reset|not set up for change capture|key).*";

    private final Workshop shop = Workshop.inThisJvm().begin();
    private final ChangeServer server;
    private final Map<String, Integer> outcomes = new TreeMap<>();

    private static final class Wrong extends Exception {
        private static final long serialVersionUID = 1;

        Wrong(String what) {
            super(what);
        }
    }

    ChangesGenerator(String name) throws IOException {
        server = switch (name) {
            case "postgres" -> new PostgresHistories(Postgres.start(PostgresHistories.SERVER_SETTINGS));
            case "postgres18" -> new PostgresHistories(Postgres.start18(PostgresHistories.SERVER_SETTINGS));
            case "mariadb" -> new BinlogHistories(MariaDb.start(BinlogHistories.SERVER_SETTINGS), true);
            case "mysql" -> new BinlogHistories(MySql.start(BinlogHistories.SERVER_SETTINGS), false);
            default -> throw new IllegalArgumentException("the changes generator has no server " + name);
        };
    }

    public static void main(String[] arguments) throws Exception {
        new ChangesGenerator(arguments[0]).campaign(Arrays.copyOfRange(arguments, 1, arguments.length));
    }

    @Override
    public ChangeHistory make(Random random) {
        return server.make(random);
    }

    @Override
    public Optional<String> fault(ChangeHistory history) throws IOException, SQLException {
        shop.newDirectory();
        TestDatabase database = shop.use(server.server().newDatabase());
        try {
            new Trial(history, database).play();
            return Optional.empty();
        } catch (Wrong e) {
            return Optional.of(e.getMessage());
        } finally {
            server.settle(database);
            server.discard(database);
        }
    }

    @Override
    public List<ChangeHistory> simpler(ChangeHistory history) {
        List<ChangeHistory> simpler = new ArrayList<>();
        List<Step> steps = history.steps();
        for (int length = steps.size(); length > 0; length /= 2) {
            for (int from = 0; from + length <= steps.size(); from += length) {
                List<Step> fewer = new ArrayList<>(steps);
                fewer.subList(from, from + length).clear();
                simpler.add(history.with(fewer));
            }
        }
        return simpler;
    }

    @Override
    public String summary() {
        return outcomes.toString();
    }

    int count(String outcome) {
        return outcomes.getOrDefault(outcome, 0);
    }

    @Override
    public void close() throws IOException {
        server.server().close();
        shop.close();
    }

    private void note(String outcome) {
        outcomes.merge(outcome, 1, Integer::sum);
    }

    /** One case, in a database of its own. */
    private final class Trial {
        private final ChangeHistory history;
        private final TestDatabase database;
        private boolean mayRefuse;
        private boolean cold = true;

        Trial(ChangeHistory history, TestDatabase database) {
            this.history = history;
            this.database = database;
            this.mayRefuse = history.mayRefuse();
        }

        void play() throws IOException, SQLException, Wrong {
            database.execute(history.setup().toArray(String[]::new));
            for (Table table : history.tables()) {
                for (String suffix : List.of(COPY, SNAPSHOT)) {
                    database.execute("CREATE TABLE " + table.name() + suffix + " " + table.copy());
                }
            }
            catchUp();
            for (Step step : history.steps()) {
                mayRefuse |= step.mayRefuse();
                switch (step.kind()) {
                    case SQL -> execute(step.statements());
                    case RUN -> catchUp();
                    case RESTART -> server.server().restart();
                    case PURGE -> server.purge(database);
                }
            }
            server.settle(database);
            if (catchUp() && run(SNAPSHOT)) {
                for (Table table : history.tables()) {
                    compare(table.name() + COPY, table.name() + SNAPSHOT, table);
                }
                note("snapshots equal");
            }
        }

        /** Gives false if the session refuses, and also refuses a cold start. */
        private boolean catchUp() throws IOException, SQLException, Wrong {
            if (cold) {
                server.settle(database);
            }
            if (run(COPY)) {
                for (Table table : history.tables()) {
                    if (!table.spelled()) {
                        compare(table.name() + COPY, table.name(), table);
                    }
                }
                note(cold ? "cold starts equal" : "warm starts equal");
                cold = false;
                return true;
            }
            note(cold ? "cold starts refused" : "warm starts refused");
            if (cold) {
                return false;
            }
            server.settle(database);
            Workshop.Load reset = session(COPY);
            reset.dispatch.getWorkBuilder().getSessionBuilder().setAction(SessionWork.Action.RESET);
            reset.succeeds();
            cold = true;
            return catchUp();
        }

        private boolean run(String suffix) throws IOException, Wrong {
            Result result = session(suffix).run();
            if (result.getStatus() == Status.SUCCEEDED) {
                return true;
            }
            if (!mayRefuse || !result.getError().matches(NAMES_A_NEXT_STEP)) {
                throw new Wrong("the session into " + suffix + " failed: " + result.getError());
            }
            return false;
        }

        private Workshop.Load session(String suffix) throws IOException {
            StringJoiner sources = new StringJoiner(", ");
            StringJoiner targets = new StringJoiner(", ");
            for (Table table : history.tables()) {
                sources.add("%s: {connection: db, changes: %s.%1$s}".formatted(table.name(), server.schema(database)));
                targets.add("{connection: dwh, table: %s%s, mode: data-driven, truncate: true, sql: FROM %1$s}"
                        .formatted(table.name(), suffix));
            }
            return shop.loadOf(
                    "{workflow: %s%s, tasks: {s: {session: {sources: {%s}, targets: [%s], until: {idle: 20ms}}}}}"
                            .formatted(database.name(), suffix, sources, targets),
                    "s",
                    List.of());
        }

        private void execute(List<String> statements) throws SQLException, Wrong {
            try (Connection connection = database.connect();
                    Statement statement = connection.createStatement()) {
                for (String setting : server.settings()) {
                    statement.execute(setting);
                }
                for (String sql : statements) {
                    for (String suffix : sql.contains("{copy}") ? List.of(COPY, SNAPSHOT) : List.of("")) {
                        attempt(statement, sql.replace("{copy}", suffix));
                    }
                }
            }
        }

        private void attempt(Statement statement, String sql) throws Wrong {
            try {
                statement.execute(sql);
                note("statements done");
            } catch (SQLException e) {
                if (server.blamesCapture(e)) {
                    throw new Wrong("the application's `" + sql + "` failed: " + e.getMessage());
                }
                note("statements failed by themselves");
            }
        }

        /** In the columns that both the table and its copy have. */
        private void compare(String copy, String other, Table table) throws SQLException, Wrong {
            List<String> columns = new ArrayList<>(columns(copy));
            columns.retainAll(columns(table.name()));
            String query = "SELECT " + String.join(", ", columns) + " FROM ";
            List<String> copied = new ArrayList<>(database.rows(query + copy));
            List<String> missing = new ArrayList<>(database.rows(query + other));
            copied.removeIf(missing::remove);
            if (!copied.isEmpty() || !missing.isEmpty()) {
                throw new Wrong("of %s, only %s has %s, and only %s has %s"
                        .formatted(columns, copy, copied, other, missing)
                        .replaceAll("(\\w{40})\\w+", "$1..."));
            }
        }

        private List<String> columns(String table) throws SQLException {
            try (Connection connection = database.connect();
                    Statement statement = connection.createStatement();
                    ResultSet none = statement.executeQuery("SELECT * FROM " + table + " WHERE 1 = 0")) {
                List<String> names = new ArrayList<>();
                for (int column = 1; column <= none.getMetaData().getColumnCount(); column++) {
                    names.add(none.getMetaData().getColumnName(column));
                }
                return names;
            }
        }
    }
}
