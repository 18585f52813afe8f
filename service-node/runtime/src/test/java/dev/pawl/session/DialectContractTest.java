package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.MariaDb;
import dev.pawl.harness.MySql;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.contract.Contract;
import dev.pawl.session.contract.Contract.Outcome;
import dev.pawl.session.contract.Contract.Verdict;
import dev.pawl.spi.registry.Connectors;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds every database that can run here to the {@link Contract}. For others, use {@code pawl doctor}. */
class DialectContractTest {
    private static final int CLAUSES = 14;

    @TempDir
    Path directory;

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
                    postgresql   | true  |
                    postgresql18 | true  |
                    mariadb      | true  |
                    sqlite       | false | decimal(38,10) "1234567890123456789012345678.0123456789"
                    h2-standard  | false |
                    h2-oracle    | false | date "1582-10-10", varchar2(40 char) "", blob "\\x"
                    h2-sqlserver | false | double precision "4.9E-324"
                    """)
    void everyClauseHolds(String name, boolean endsConnections, String rejects) throws Exception {
        TestDatabase database = switch (name) {
            case "postgresql" -> Postgres.shared().newDatabase();
            case "postgresql18" -> Postgres.shared18().newDatabase();
            case "mariadb" -> MariaDb.shared().newDatabase();
            case "mysql" -> MySql.shared().newDatabase();
            case "sqlite" -> TestDatabase.sqlite(directory.resolve("test.db"));
            default ->
                h2(Map.of("h2-oracle", "Oracle", "h2-sqlserver", "MSSQLServer").getOrDefault(name, "REGULAR"));
        };
        database.execute("CREATE TABLE PM_RECOVERY (theirs integer PRIMARY KEY)");

        Map<String, Outcome> outcomes =
                name.startsWith("h2-") ? run(database, "dialect: " + name.substring(3)) : run(database);

        assertThat(outcomes).hasSize(CLAUSES);
        assertThat(outcomes.remove("takeover").verdict())
                .as("%s", outcomes)
                .isEqualTo(endsConnections ? Verdict.HOLDS : Verdict.LIMITED);
        assertThat(outcomes.entrySet())
                .filteredOn(clause -> clause.getValue().verdict() != Verdict.HOLDS)
                .isEmpty();
        assertThat(outcomes.get("types").text()).endsWith(rejects == null ? "exactly" : "are rejects: " + rejects);
        assertThat(tables(database)).containsExactly("pm_recovery");
    }

    @Test
    @Tag("long")
    void everyClauseHoldsOnMySql() throws Exception {
        everyClauseHolds("mysql", true, null);
    }

    @ParameterizedTest
    @ValueSource(strings = {"MyISAM", "Aria"})
    void tableThatCannotRollBackBreaksIt(String engine) throws Exception {
        TestDatabase database = MariaDb.shared().newDatabase();

        Map<String, Outcome> outcomes =
                run(database, "properties: {sessionVariables: default_storage_engine=" + engine + "}");

        assertThat(outcomes.get("rollback").verdict()).isEqualTo(Verdict.BROKEN);
        assertThat(outcomes.get("rollback").text()).contains(engine, "cannot roll back");
        assertThat(tables(database)).isEmpty();
    }

    @Test
    void clauseThatBreaksStopsNeitherTheOthersNorTheCleanUp() throws Exception {
        TestDatabase database = MariaDb.shared().newDatabase();

        Map<String, Outcome> outcomes = run(database, "properties: {sessionVariables: check_constraint_checks=0}");

        assertThat(outcomes.entrySet())
                .hasSize(CLAUSES)
                .filteredOn(clause -> clause.getValue().verdict() == Verdict.BROKEN)
                .map(Map.Entry::getKey)
                .containsExactly("rejects");
        assertThat(tables(database)).isEmpty();
    }

    private TestDatabase h2(String mode) {
        return new TestDatabase(
                "test", "jdbc:h2:mem:" + directory.getFileName() + ";DB_CLOSE_DELAY=60;MODE=" + mode, null, null);
    }

    private Map<String, Outcome> run(TestDatabase database, String... keys) throws IOException {
        Sessions.ignoreHostSettings();
        Map<String, Outcome> outcomes = new LinkedHashMap<>();
        Contract.Subject subject = new Contract.Subject("connections:\n  db: " + database.yaml(keys), "db", directory);
        RunnerSettings settings = new RunnerSettings(400L << 20, 0, directory.resolve("scratch"), Connectors.builtIn());
        new Contract(subject, settings, outcomes::put).run();
        return outcomes;
    }

    private static List<String> tables(TestDatabase database) throws SQLException {
        List<String> names = new ArrayList<>();
        try (java.sql.Connection connection = database.connect();
                ResultSet table = connection
                        .getMetaData()
                        .getTables(connection.getCatalog(), connection.getSchema(), "%", new String[] {"TABLE"})) {
            while (table.next()) {
                names.add(table.getString("TABLE_NAME").toLowerCase(Locale.ROOT));
            }
        }
        return names;
    }
}
