package dev.pawl.connectors;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.connectors.oracle.OracleDialect;
import dev.pawl.connectors.postgres.PostgresLiteral;
import dev.pawl.connectors.postgres.PostgresMoney;
import dev.pawl.connectors.sqlite.SqliteAffinity;
import dev.pawl.connectors.sqlserver.SqlServerDialect;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.ValueReader;
import dev.pawl.spi.rows.ValueRule;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Types;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValueRulesTest {
    @ParameterizedTest
    @CsvSource({
        "datetime, 23:59:59.997, true",
        "datetime, 23:59:59.99, true",
        "datetime, 23:59:59.999, false",
        "datetime, 00:00:00.001, false",
        "smalldatetime, 23:59:00, true",
        "smalldatetime, 23:59:30, false",
        "datetime2, 23:59:59.999, true"
    })
    void sqlServerGetsOnlyTheTimesThatItKeeps(String type, String time, boolean kept) {
        TableColumn column = new TableColumn("v", DataType.TIMESTAMP, type, Types.TIMESTAMP, false);
        ValueRule rule = new SqlServerDialect().rule(column, 23, 3);

        assertThat(passes(rule, DataType.TIMESTAMP, "2027-01-31 " + time)).isEqualTo(kept);
        assertThat(passes(rule, DataType.TIMESTAMP, "1950-01-31 " + time)).isEqualTo(kept);
    }

    @ParameterizedTest
    @CsvSource({"5, -2, 100, true", "5, -2, 149, false", "0, -127, 0.001, true"})
    void oracleGetsOnlyTheNumbersThatItKeeps(int precision, int scale, String number, boolean kept) {
        TableColumn column = new TableColumn("v", DataType.NUMERIC, "number", Types.NUMERIC, false);
        ValueRule rule = new OracleDialect().rule(column, precision, scale);

        assertThat(passes(rule, DataType.NUMERIC, number)).isEqualTo(kept);
        assertThat(passes(rule, DataType.NUMERIC, "1." + "1".repeat(40))).isFalse();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"$1.00|2|-$1234.00|$1,5", "1,00 €|2|-€1234,00|1234.50 €", "￥1|0|-￥1234|￥1.5"})
    void moneyIsSpelledAsItsLocaleReadsIt(String one, int scale, String spelled, String misread) throws SQLException {
        PostgresMoney money = PostgresMoney.of(one);
        Column into = new Column(DataType.TEXT, 1);

        money.read(column(DataType.BIGINT, "-1234"), 0, type -> column(type, "-1234"), into);

        assertThat(money.scale()).isEqualTo(scale);
        assertThat(into.text(0)).isEqualTo(spelled);
        assertThat(passes(ValueRule.ofText(money::checkSpelled), DataType.TEXT, spelled))
                .isTrue();
        assertThat(passes(ValueRule.ofText(money::checkSpelled), DataType.TEXT, misread))
                .isFalse();
    }

    @Test
    void sqliteGivesBackEveryTextThatIsLetIntoANumericColumn() throws SQLException {
        Random random = new Random(1);
        ValueRule rule = SqliteAffinity.rule("string", false);
        int numbers = 0;
        try (Connection lite = DriverManager.getConnection("jdbc:sqlite::memory:")) {
            Dialect.execute(lite, "CREATE TABLE t (v string)");
            for (int tried = 0; tried < 5000; tried++) {
                String text = text(random, tried % 2 == 0 ? "000123456789." : "0019.-+e x", 20);
                if (passes(rule, DataType.TEXT, text)) {
                    String[] stored = Dialect.ask(
                                    lite, "INSERT INTO t VALUES (?) RETURNING typeof(v) || ':' || v", text)
                            .orElseThrow()
                            .split(":", -1);
                    assertThat(stored[1]).isEqualTo(text);
                    numbers += stored[0].equals("text") ? 0 : 1;
                }
            }
        }
        assertThat(numbers).isGreaterThan(500);
    }

    @Test
    void partsOfArraysRowsAndRangesAreFoundWhateverTheyHold() {
        Random random = new Random(1);
        for (int tried = 0; tried < 2000; tried++) {
            List<String> parts = Stream.generate(() -> "a" + text(random, "a \"\\,(){}[]=", 6))
                    .limit(2)
                    .toList();
            String escaped = quoted(parts, "\\\\$0");
            String doubled = quoted(parts, "$0$0");

            assertThat(PostgresLiteral.elements("[0:2]={ " + escaped + " , NULL}"))
                    .isEqualTo(parts);
            assertThat(PostgresLiteral.fields("(" + doubled + ",)")).containsExactly(parts.get(0), parts.get(1), null);
            assertThat(PostgresLiteral.bounds("{[" + doubled + "), empty}")).isEqualTo(parts);
        }
    }

    private static String quoted(List<String> parts, String escape) {
        return parts.stream()
                .map(part -> '"' + part.replaceAll("[\"\\\\]", escape) + '"')
                .collect(Collectors.joining(","));
    }

    private static String text(Random random, String characters, int longest) {
        return random.ints(random.nextInt(longest + 1), 0, characters.length())
                .mapToObj(at -> characters.substring(at, at + 1))
                .collect(Collectors.joining());
    }

    private static boolean passes(ValueRule rule, DataType type, String text) {
        Column value = column(type, text);
        try {
            rule.check(value, 0);
            return true;
        } catch (BadValue e) {
            return false;
        }
    }

    private static Column column(DataType type, String text) {
        Column column = new Column(type, 1);
        ValueReader.PLAIN.read(text, column);
        return column;
    }
}
