package dev.pawl.powercenter;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableMap;
import dev.pawl.expression.BuiltIn;
import dev.pawl.expression.Cases;
import dev.pawl.expression.DateFormat;
import dev.pawl.expression.Expression;
import dev.pawl.expression.Scope;
import dev.pawl.expression.TaskField;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.Macros;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.RowFailures;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.Translator;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Holds the SQL of random expressions over typed ports to the interpreter, on edge values. A row error must be one in
 * both.
 */
class RandomExpressionsTest {
    private static final int SEEDS = Integer.getInteger("seeds", 600);
    private static final String ERROR = "row error";
    private static final Map<String, List<String>> VALUES = ImmutableMap.of(
            "integer", Arrays.asList(null, "0", "1", "-1", "2", "7", "-40", "300", "2147483647", "-2147483648"),
            "double", Arrays.asList(null, "0", "0.5", "-0.25", "2.5", "-7.75", "1024", "0.0000152587890625", "1048576"),
            "string",
                    Arrays.asList(
                            null,
                            "",
                            " ",
                            "a",
                            " Ab c ",
                            "12",
                            "-3.5x",
                            "1e3",
                            "0042",
                            "it's",
                            "Zoë €",
                            "02/29/2028",
                            "02/29/2027"),
            "date/time",
                    Arrays.asList(
                            null,
                            "2027-01-31 00:00:00",
                            "2028-02-29 23:59:59",
                            "1900-03-01 12:00:00",
                            "9999-12-31 00:00:00"));

    /** By the type of the result: I is an integer, N a double, S a string, D a date and B a condition. */
    private static final Map<Character, List<String>> FORMS = Map.of(
            'I',
                    List.of(
                            "LENGTH(#S)",
                            "INSTR(#S, #S)",
                            "INSTR(#S, #S, #i, 2)",
                            "TO_INTEGER(#N)",
                            "TO_INTEGER(#S)",
                            "TO_INTEGER(#N, TRUE)",
                            "TO_INTEGER(#I + #I)",
                            "TO_INTEGER(#I * #I)",
                            "TO_INTEGER(#I - #I)",
                            "MOD(#I, #I)",
                            "SIGN(#N)",
                            "ASCII(#S)",
                            "GET_DATE_PART(#D, 'DD')",
                            "IIF(#B, #I, #I)",
                            "IIF(#B, #I)",
                            "DECODE(#S, #S, #I, #I)",
                            "GREATEST(#I, #I)",
                            "DATE_COMPARE(#D, #D)"),
            'N',
                    List.of(
                            "(#n + #n)",
                            "(#n - #n)",
                            "(#n * 2)",
                            "-(#N)",
                            "ABS(#N)",
                            "ROUND(#N)",
                            "ROUND(#n, 1)",
                            "TRUNC(#N)",
                            "CEIL(#N)",
                            "FLOOR(#N)",
                            "TO_FLOAT(#s)",
                            "TO_FLOAT(#I)",
                            "(#i / 4)",
                            "(0 / #i)",
                            "IIF(#B, #N, #N)",
                            "LEAST(#N, #N)"),
            'S',
                    List.of(
                            "(#S || #S)",
                            "UPPER(#S)",
                            "LOWER(#S)",
                            "INITCAP(#S)",
                            "LTRIM(#S)",
                            "RTRIM(#S, #S)",
                            "SUBSTR(#S, #i)",
                            "SUBSTR(#S, #i, #i)",
                            "LPAD(#S, MOD(#I, 9), #S)",
                            "RPAD(#S, 4)",
                            "REVERSE(#S)",
                            "REPLACECHR(0, #S, #S, #S)",
                            "REPLACESTR(1, #S, #S, #S)",
                            "TO_CHAR(#I)",
                            "TO_CHAR(#n)",
                            "CHR(MOD(#I, 50) + 30)",
                            "TO_CHAR(#D, 'YYYY-MM-DD HH24')",
                            "IIF(#B, #S, #S)",
                            "IIF(#B, #S, ERROR('e'))",
                            "CHOOSE(#i, #S, #S)"),
            'D',
                    List.of(
                            "TO_DATE(#S, 'MM/DD/YYYY')",
                            "ADD_TO_DATE(#D, 'MM', #i)",
                            "ADD_TO_DATE(#D, 'DD', #i)",
                            "LAST_DAY(#D)",
                            "TRUNC(#D, 'MM')",
                            "SET_DATE_PART(#D, 'DD', #i)",
                            "IIF(#B, #D, #D)"),
            'B',
                    List.of(
                            "(#I < #I)",
                            "(#N >= #N)",
                            "(#S = #S)",
                            "(#S < #S)",
                            "(#D > #D)",
                            "ISNULL(#S)",
                            "ISNULL(#I)",
                            "IS_NUMBER(#S)",
                            "IS_SPACES(#S)",
                            "IS_DATE(#S, 'MM/DD/YYYY')",
                            "NOT (#B)",
                            "(#B AND #B)",
                            "(#B OR #B)",
                            "IN(#I, #I, #I)"));

    private static final Map<Character, String> TYPES =
            Map.of('I', "integer", 'N', "double", 'S', "string", 'D', "date/time");

    private final List<Value> ports = new ArrayList<>();
    private final List<PortType> types = new ArrayList<>();

    @Test
    void sqlGivesWhatTheInterpreterGives() throws SQLException {
        List<String> differences = new ArrayList<>();
        int errors = 0;
        try (Connection duckDb = DriverManager.getConnection("jdbc:duckdb:");
                Statement statement = duckDb.createStatement()) {
            // As a session whose SQL has try() is set up.
            statement.execute("SET ieee_floating_point_ops = false; SET disabled_optimizers = 'common_subexpressions'");
            for (int seed = 0; seed < SEEDS; seed++) {
                Random random = new Random(seed * 7919L);
                ports.clear();
                types.clear();
                String text = expression(random, "INSDB".charAt(seed % 5), 1 + seed % 3);
                String expected = interpreted(text);
                String actual = computed(statement, text, random.nextBoolean());
                errors += expected.equals(ERROR) ? 1 : 0;
                if (!expected.equals(actual)) {
                    differences.add("seed %d: %s with %s is [%s], but in SQL [%s]"
                            .formatted(
                                    seed, text, ports.stream().map(Value::text).toList(), expected, actual));
                }
            }
        }
        assertThat(differences).isEmpty();
        assertThat(errors).isBetween(SEEDS / 50, SEEDS / 2);
    }

    /** A letter in lower case stands for a port. */
    private String expression(Random random, char kind, int depth) {
        if (kind != 'B' && (depth <= 0 || Character.isLowerCase(kind))) {
            String type = TYPES.get(Character.toUpperCase(kind));
            String value = VALUES.get(type).get(random.nextInt(VALUES.get(type).size()));
            ValueType valueType = Map.of(
                            "integer", ValueType.INTEGER, "double", ValueType.DECIMAL, "string", ValueType.STRING)
                    .getOrDefault(type, ValueType.TIMESTAMP);
            ports.add(value == null ? Value.nullOf(valueType) : valueType.parse(value));
            types.add(Map.of("integer", PortType.INTEGER, "double", PortType.DOUBLE, "string", PortType.text(20))
                    .getOrDefault(type, new PortType(PortType.Kind.TIME, 29, 9)));
            return "$$p" + (ports.size() - 1);
        }
        List<String> forms = FORMS.get(kind);
        return Pattern.compile("#(\\w)")
                .matcher(forms.get(random.nextInt(forms.size())))
                .replaceAll(part -> Matcher.quoteReplacement(
                        expression(random, part.group(1).charAt(0), depth - 1)));
    }

    private String interpreted(String text) {
        try {
            Value value = Expression.parse(text).evaluate(new Scope() {
                @Override
                public Value variable(String name) {
                    return ports.get(Integer.parseInt(name.substring(1)));
                }

                @Override
                public Value builtIn(BuiltIn builtIn) {
                    throw new AssertionError(builtIn);
                }

                @Override
                public Value taskField(String task, TaskField field) {
                    throw new AssertionError(task);
                }
            });
            return written(value.content());
        } catch (ExpressionException e) {
            return ERROR;
        }
    }

    private static String written(Object value) {
        return Cases.written(value instanceof Number number ? new BigDecimal(number.toString()) : value);
    }

    /** The ports are columns of a table, so that DuckDB cannot work the value out while it plans. */
    private String computed(Statement statement, String text, boolean exact) throws SQLException {
        Conversions convert = new Conversions(new RowFailures(), new Macros(), exact, DateFormat.DEFAULT);
        Scalar value = new Translator(
                        new TranslatorTest.NoNames() {
                            @Override
                            public Scalar variable(String name) {
                                return Scalar.of(name.substring(2), types.get(Integer.parseInt(name.substring(3))));
                            }
                        },
                        convert)
                .translate(text);
        String query = "SELECT " + value + ", "
                + (convert.failures().count() == 0 ? "NULL" : convert.failures().sql()) + " FROM ports";
        statement.execute(IntStream.range(0, ports.size())
                .mapToObj(at -> "CAST(%s AS %s) AS p%d"
                        .formatted(
                                ports.get(at).isNull()
                                        ? "NULL"
                                        : Scalar.literal(ports.get(at).text()),
                                types.get(at).sql(),
                                at))
                .collect(Collectors.joining(", ", "CREATE OR REPLACE TABLE ports AS SELECT ", "")));
        for (Map.Entry<String, String> macro : convert.macros().usedBy(query).entrySet()) {
            statement.execute("CREATE OR REPLACE MACRO " + macro.getKey() + " AS " + macro.getValue());
        }
        try (Statement own = statement.getConnection().createStatement();
                ResultSet row = own.executeQuery(query)) {
            row.next();
            return row.getString(2) != null
                    ? ERROR
                    : written(row.getObject(1) instanceof Timestamp time ? time.toLocalDateTime() : row.getObject(1));
        } catch (SQLException e) {
            return "the session fails: " + e.getMessage().lines().findFirst().orElse("");
        }
    }
}
