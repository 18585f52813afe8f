package dev.pawl.powercenter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.expression.Cases;
import dev.pawl.expression.DateFormat;
import dev.pawl.expression.Operation;
import dev.pawl.expression.Term;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.Macros;
import dev.pawl.powercenter.sql.RowFailures;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.Translator;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TranslatorTest {
    private static Connection duckDb;

    /** The table's expressions name nothing. */
    static class NoNames implements Translator.Surroundings {
        @Override
        public Scalar port(String name) {
            throw new AssertionError(name);
        }

        @Override
        public Scalar variable(String name) {
            throw new AssertionError(name);
        }

        @Override
        public boolean isVariable(String name) {
            return false;
        }

        @Override
        public Scalar overRows(Operation operation, List<Term> arguments, Translator translator) {
            throw new AssertionError(operation);
        }

        @Override
        public Scalar external(String kind, String name, List<Scalar> arguments) {
            throw new AssertionError(name);
        }
    }

    @BeforeAll
    static void open() throws SQLException {
        duckDb = DriverManager.getConnection("jdbc:duckdb:");
    }

    @AfterAll
    static void close() throws SQLException {
        duckDb.close();
    }

    @ParameterizedTest
    @MethodSource("dev.pawl.expression.Cases#all")
    void sqlGivesTheValueInTheTable(String text, String expected) throws SQLException {
        // With high precision a decimal keeps its scale in text, which workflows, having no such mode, do not show.
        for (boolean exact : text.matches("TO_CHAR\\(.*1\\.5.*") ? List.of(false) : List.of(false, true)) {
            Conversions convert = new Conversions(new RowFailures(), new Macros(), exact, DateFormat.DEFAULT);
            Scalar value = new Translator(new NoNames(), convert).translate(text);
            String query = ("SELECT " + value + ", "
                            + (convert.failures().count() == 0
                                    ? "NULL"
                                    : convert.failures().sql()))
                    .replace(Translator.NOW.sql(), "localtimestamp");
            try (Statement statement = duckDb.createStatement()) {
                for (Map.Entry<String, String> macro :
                        convert.macros().usedBy(query).entrySet()) {
                    statement.execute("CREATE OR REPLACE MACRO " + macro.getKey() + " AS " + macro.getValue());
                }
                ResultSet row = statement.executeQuery(query);
                row.next();
                Object result = row.getObject(1) instanceof Timestamp time ? time.toLocalDateTime() : row.getObject(1);
                assertThat(row.getString(2) != null ? "ERROR" : Cases.written(result))
                        .as(query)
                        .isEqualTo(expected);
            }
        }
    }
}
