package dev.pawl.expression;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.io.IOException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExpressionTest {
    static final Scope SCOPE = new Scope() {
        @Override
        public Value variable(String name) {
            return switch (name.toUpperCase(Locale.ROOT)) {
                case "N" -> Value.of(41);
                case "DAY" -> Value.of(LocalDate.of(2027, 3, 4));
                case "NOTE" -> Value.of("$$N costs $1");
                default -> throw new ExpressionException("no " + name);
            };
        }

        @Override
        public Value builtIn(BuiltIn builtIn) {
            return builtIn.type().isTime()
                    ? Value.of(LocalDateTime.of(2027, 3, 4, 5, 6))
                    : builtIn.type().parse("7");
        }

        @Override
        public Value taskField(String task, TaskField field) {
            return field == TaskField.STATUS
                    ? Value.of(task.equals("dims.load-all") ? "RUNNING" : "FAILED")
                    : field.type().initial();
        }
    };

    @ParameterizedTest
    @MethodSource("dev.pawl.expression.Cases#all")
    void givesTheValueInTheTable(String text, String expected) {
        Expression expression = Expression.parse(text);
        expression.type(SCOPE);
        if (expected.equals("ERROR")) {
            assertThatThrownBy(() -> expression.evaluate(SCOPE)).isInstanceOf(ExpressionException.class);
        } else {
            assertThat(Cases.written(expression.evaluate(SCOPE).content())).isEqualTo(expected);
        }
    }

    @Test
    void theTableCallsEveryFunctionOfWorkflows() throws IOException {
        String table =
                Cases.all().stream().map(each -> each.get()[0].toString()).collect(Collectors.joining(" "));

        assertThat(Operation.functions())
                .filteredOn(each -> each.family().compareTo(Operation.Family.DATE) <= 0)
                .allMatch(each -> table.contains(each + "("));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "$$n + 1 = 42",
                "$a.status = failed",
                "$dims.load-all.Status = STARTED",
                "$PMWorkflowRunId-1.5 = 5.5",
                "TRUNC(sysdate) = $$DAY",
                "$a.TgtSuccessRows = 0"
            })
    void readsItsScopeInAnyLetterCase(String text) {
        assertThat(Expression.parse(text).isTrue(SCOPE)).isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            $$N = "a"              | single quotes
            SUBSTRING('a', 1)      | did you mean SUBSTR?
            SUBSTR('a')            | takes 2 to 3 arguments
            (1 + 2                 | ends too early
            $$N IS NULL            | ISNULL(value)
            NOT $a.Status = FAILED | NOT (a = b)
            $$DAY + 1              | ADD_TO_DATE
            $a.Status = SUCEEDED   | did you mean SUCCEEDED?
            N > 1                  | is $$N
            IIF(1, 'a', 2)         | cannot mix
            TO_CHAR($$DAY, 'yyyy-xx') | from 'xx'
            SUM($$N)               | works on rows
            """)
    void aMistakeIsExplainedWithoutEvaluating(String text, String message) {
        assertThatThrownBy(() -> Expression.parse(text).type(SCOPE))
                .isInstanceOf(ExpressionException.class)
                .hasMessageContaining(message);
    }

    @Test
    void nothingHoldsUpOrOverflowsTheThreadThatEvaluates() {
        for (String text : List.of(
                "(".repeat(40_000) + "1",
                "-".repeat(1) + " -".repeat(40_000) + "1",
                "1" + "+1".repeat(40_000),
                "1e999999999",
                "LPAD('a', 2000000000, 'b')",
                "REPLACESTR(1, LPAD('a', 90000, 'a'), 'a', LPAD('b', 90000, 'b'))",
                "REG_MATCH(LPAD('!', 60, 'a'), '(.*a){30}')",
                "REG_MATCH(LPAD('a', 90000, 'a'), '(a|b)*')")) {
            assertThatThrownBy(() -> Expression.parse(text).evaluate(SCOPE)).isInstanceOf(ExpressionException.class);
        }
        assertThat(Expression.parse("ABS(".repeat(390) + "1" + ")".repeat(390)).isTrue(SCOPE))
                .isTrue();
    }

    @Test
    void anyCallGivesAValueOfItsCheckedTypeOrAnExplanation() {
        List<String> values = List.of(
                "NULL",
                "0",
                "-1",
                "2",
                "1e30",
                "2.5",
                "9223372036854775807",
                "''",
                "'DD'",
                "'(a'",
                "'😀b'",
                "$$DAY",
                "TRUE");
        Random random = new Random(3);
        int evaluated = 0;
        for (int i = 0; i < 30_000; i++) {
            String text = Operation.functions()
                            .get(random.nextInt(Operation.functions().size())) + "("
                    + random.ints(1 + random.nextInt(4), 0, values.size())
                            .mapToObj(values::get)
                            .collect(Collectors.joining(", "))
                    + ")";
            try {
                Expression expression = Expression.parse(text);
                Optional<ValueType> type = expression.type(SCOPE);
                Value value = expression.evaluate(SCOPE);
                assertThat(value.isNull() || type.isEmpty() || type.get().isLike(value.type()))
                        .as(text)
                        .isTrue();
                assertThat(value.type().parse(value.text()).text()).as(text).isEqualTo(value.text());
                evaluated++;
            } catch (ExpressionException e) {
                assertThat(e.getMessage()).as(text).isNotNull();
            }
        }
        assertThat(evaluated).isGreaterThan(3_000);
    }

    @Test
    void aTemplatePutsValuesInOnce() {
        assertThat(new Template("in/$$DAY.csv $${N}_old $PMWorkflowRunId.log $a.Status $$$$N $5 $HOME.x $$NOTE")
                        .render(SCOPE))
                .isEqualTo("in/2027-03-04.csv 41_old 7.log FAILED $$N $5 $HOME.x $$N costs $1");
    }
}
