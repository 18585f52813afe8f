package dev.pawl.powercenter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.expression.Expression;
import dev.pawl.session.context.SessionValues;
import dev.pawl.spi.rows.Value;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What keeps state from row to row, or from run to run. The expected rows follow PowerCenter's manuals. */
class StatefulConstructsTest {
    private final TestMapping mapping = new TestMapping("m");
    private Trial trial;

    @BeforeEach
    void begin(@TempDir Path directory) {
        trial = new Trial(directory);
    }

    private void dynamic(String... settings) throws Exception {
        trial.sql("CREATE TABLE dim (sk INTEGER PRIMARY KEY, id INTEGER, city TEXT, seen TEXT)");
        trial.sql("INSERT INTO dim VALUES (5, 1, 'Oslo', 'old')");
        trial.write("in.txt", "1,Oslo,a", "2,Rome,b", "2,Bern,c", "1,,d", "2,Bern,e", "3,,f", "1,Riga,g");
        mapping.file("in", "id integer", "city string(9)", "seen string(9)");
        mapping.add(
                        "Lookup Procedure",
                        "LKP",
                        "NewLookupRow integer ~ PORTTYPE=DYNLOOKUP/OUTPUT",
                        "sk integer ~ PORTTYPE=LOOKUP/OUTPUT ~ REF_FIELD=Sequence-ID",
                        "id integer ~ PORTTYPE=LOOKUP/OUTPUT",
                        "city string(9) ~ PORTTYPE=LOOKUP/OUTPUT ~ REF_FIELD=in_city ~ IGNORE_NULL_INPUTS=YES",
                        "seen string(9) ~ PORTTYPE=LOOKUP/OUTPUT ~ REF_FIELD=in_seen ~ IGNORE_IN_COMPARE=YES",
                        "in_id integer < SQ_in.id",
                        "in_city string(9) < SQ_in.city",
                        "in_seen string(9) < SQ_in.seen",
                        "@Lookup table name=dim",
                        "@Lookup condition=id = in_id",
                        "@Dynamic Lookup Cache=YES",
                        "@Connection Information=$Target")
                .with(settings);
        mapping.output(
                "out",
                "f int < LKP.NewLookupRow",
                "sk int < LKP.sk",
                "city string(9) < LKP.city",
                "seen string(9) < LKP.seen");
    }

    @Test
    void dynamicCacheFollowsItsRowsAndTheTableFollowsTheCache() throws Exception {
        dynamic("@Insert Else Update=YES");
        for (String mark : List.of("UPDATE", "INSERT")) {
            mapping.add(
                    "Update Strategy",
                    mark,
                    "f integer < LKP.NewLookupRow",
                    "sk integer < LKP.sk",
                    "id integer < LKP.id",
                    "city string(9) < LKP.city",
                    "@Forward Rejected Rows=NO",
                    "@Update Strategy Expression=IIF(f = %d, DD_%s, DD_REJECT)"
                            .formatted(mark.equals("INSERT") ? 1 : 2, mark));
            mapping.target(
                    "dim_" + mark,
                    "dim",
                    null,
                    "sk int < %s.sk ~ KEYTYPE=PRIMARY KEY".formatted(mark),
                    "id int < %s.id".formatted(mark),
                    "city varchar(9) < %s.city".formatted(mark));
        }
        trial.run(mapping.objects);

        assertThat(trial.read("out.out"))
                .containsExactly(
                        "0,5,Oslo,old",
                        "1,6,Rome,b",
                        "2,6,Bern,c",
                        "0,5,Oslo,old",
                        "0,6,Bern,c",
                        "1,7,,f",
                        "2,5,Riga,g");
        assertThat(trial.sql("SELECT sk, id, city FROM dim ORDER BY sk"))
                .containsExactly("5,1,Riga", "6,2,Bern", "7,3,null");
    }

    @Test
    void dynamicCacheOnlyInsertsUnlessItIsToldToUpdate() throws Exception {
        dynamic();
        trial.run(mapping.objects);

        assertThat(trial.read("out.out"))
                .containsExactly(
                        "0,5,Oslo,old",
                        "1,6,Rome,b",
                        "0,6,Rome,b",
                        "0,5,Oslo,old",
                        "0,6,Rome,b",
                        "1,7,,f",
                        "0,5,Oslo,old");
    }

    @Test
    void dynamicCacheCanGiveWhatItHeldBefore() throws Exception {
        dynamic("@Insert Else Update=YES", "@Output Old Value On Update=YES");
        trial.run(mapping.objects);

        assertThat(trial.read("out.out"))
                .startsWith("0,5,Oslo,old", "1,6,,", "2,6,Rome,b")
                .endsWith("2,5,Oslo,old");
    }

    @Test
    void variableThatKeepsItsValueMayCallALookup() throws Exception {
        trial.sql("CREATE TABLE rates AS SELECT 1 AS id, 10 AS rate UNION SELECT 2, 20");
        trial.write("in.txt", "1", "9", "2", "9");
        mapping.file("in", "id integer");
        mapping.add(
                "Lookup Procedure",
                "LKP",
                "id integer ~ PORTTYPE=LOOKUP",
                "rate integer ~ PORTTYPE=LOOKUP/OUTPUT",
                "wanted integer ~ PORTTYPE=INPUT",
                "@Lookup table name=rates",
                "@Lookup condition=id = wanted",
                "@Connection Information=db");
        mapping.add(
                "Expression",
                "EXP",
                "id integer < SQ_in.id",
                "last integer := IIF(ISNULL(:LKP.LKP(id)), last * 2, :LKP.LKP(id))",
                "o integer = last");
        mapping.output("out", "o int < EXP.o");
        trial.run(mapping.objects);

        assertThat(trial.read("out.out")).containsExactly("10", "20", "20", "40");
    }

    @Test
    void variablesThatReadEachOtherAreCarriedThroughManyRows() throws Exception {
        Random random = new Random(1);
        List<String> lines = new ArrayList<>();
        List<String> expected = new ArrayList<>();
        long hash = 0;
        long stock = 0;
        String trail = "";
        for (int row = 0; row < 3000; row++) {
            int change = random.nextInt(21) - 10;
            boolean bad = random.nextInt(40) == 0;
            lines.add(bad ? "x" : "" + change);
            if (!bad) {
                stock = Math.max(0, stock + change + trail.length() % 2);
                hash = (hash * 31 + stock) % 1009;
                trail = hash % 5 == 0 ? "-" : (trail + hash % 7).substring(0, Math.min(9, trail.length() + 1));
                expected.add(stock + "," + hash + "," + trail);
            }
        }
        trial.write("in.txt", lines.toArray(String[]::new));
        mapping.file("in", "DAY integer");
        mapping.add(
                "Expression",
                "EXP",
                "DAY integer < SQ_in.DAY",
                "stock integer := GREATEST(0, stock + DAY + MOD(LENGTH(trail), 2))",
                "hash integer := MOD(hash * 31 + stock, 1009)",
                "trail string(9) := IIF(MOD(hash, 5) = 0, '-', trail || MOD(hash, 7))",
                "a integer = stock",
                "b integer = hash",
                "c string(9) = trail");
        mapping.output("out", "a int < EXP.a", "b int < EXP.b", "c string(9) < EXP.c");

        trial.run(mapping.objects);

        assertThat(trial.read("out.out")).isEqualTo(expected);
    }

    @Test
    void incrementalAggregationAddsEachRunToTheTotalsOfThoseBefore() throws Exception {
        trial.sql("CREATE TABLE totals (id TEXT PRIMARY KEY, total REAL, mean REAL, least INTEGER, first INTEGER)");
        mapping.file("in", "id string(3)", "n integer");
        mapping.add(
                "Aggregator",
                "AGG",
                "id string(3) < SQ_in.id ~ EXPRESSIONTYPE=GROUPBY",
                "n integer < SQ_in.n",
                "total double = SUM(n)",
                "mean double = AVG(n)",
                "low integer = MIN(n)",
                "early integer = FIRST(n)");
        mapping.target(
                "totals",
                "totals",
                null,
                "id varchar(3) < AGG.id ~ KEYTYPE=PRIMARY KEY",
                "total float < AGG.total",
                "mean float < AGG.mean",
                "least int < AGG.low",
                "first int < AGG.early");
        mapping.session("@Incremental Aggregation=YES");
        trial.write("in.txt", "a,4", "a,2", "b,5");
        assertThatThrownBy(() -> trial.run(mapping.objects)).hasMessageContaining("reinitialize_aggregates=true");
        trial.give("reinitialize_aggregates", Value.of(true));
        trial.run(mapping.objects);
        trial.give("reinitialize_aggregates", Value.of(false));
        trial.write("in.txt", "a,9", "c,1");
        trial.run(mapping.objects);
        trial.write("in.txt", "b,1", "c,");
        trial.run(mapping.objects);

        assertThat(trial.sql("SELECT * FROM totals ORDER BY id"))
                .containsExactly("a,15.0,5.0,2,4", "b,6.0,3.0,1,5", "c,1.0,1.0,1,1");
    }

    @Test
    void sessionsThatShareASequenceNeverGiveANumberTwice() throws Exception {
        trial.write("in.txt", "1", "2");
        mapping.file("in", "id integer");
        mapping.add("Sequence", "SEQ", "NEXTVAL bigint", "@Current Value=100", "@Increment By=5");
        mapping.output("out", "key bigint < SEQ.NEXTVAL", "id int < SQ_in.id");
        Xml workflow = new Xml("WORKFLOW", "NAME=wf_m").add(new Xml("TASKINSTANCE", "NAME=Start", "TASKTYPE=Start"));
        for (String name : List.of("s1", "s2")) {
            workflow.add(
                    new Xml("SESSION", "NAME=" + name, "MAPPINGNAME=m")
                            .add(TestMapping.extension("out", "File Writer", "@Append if Exists=YES")),
                    new Xml("TASKINSTANCE", "NAME=" + name, "TASKNAME=" + name, "TASKTYPE=Session"),
                    new Xml("WORKFLOWLINK", "FROMTASK=Start", "TOTASK=" + name));
        }
        mapping.objects.add(workflow);
        trial.run(mapping.objects);

        assertThat(trial.read("out.out")).containsExactly("100,1", "105,2", "110,1", "115,2");
        assertThat(trial.read("Storage/f_m_SEQ.next")).containsExactly("120");
    }

    @ParameterizedTest
    @CsvSource({"integer, 2000000000", "integer, -2000000000", "smallint, 20000"})
    void totalThatOutgrowsItsPortFailsTheSession(String type, long amount) throws Exception {
        mapping.file("in", "n integer");
        mapping.add(
                "Expression", "EXP", "n integer < SQ_in.n", "total " + type + " := total + n", "so_far bigint = total");
        mapping.output("out", "so_far bigint < EXP.so_far");
        trial.write("in.txt", "1", "" + amount);
        trial.run(mapping.objects);
        trial.write("in.txt", "1", "" + amount, "" + amount, "" + -amount);

        assertThatThrownBy(() -> trial.run(mapping.objects)).hasMessageContaining("total has outgrown its type");
        assertThat(trial.read("out.out")).containsExactly("1", "" + (amount + 1));
    }

    @Test
    void valueThatCannotBeComputedCostsOnlyItsRow() throws Exception {
        trial.write("in.txt", "65,1", "-1,1", "66,2147483647", "67,2");
        mapping.file("in", "code integer", "n bigint");
        mapping.add(
                "Expression",
                "EXP",
                "code integer < SQ_in.code",
                "n bigint < SQ_in.n",
                "letter string(1) = CHR(code)",
                "big bigint = n * n * n",
                "day string(2) = TO_CHAR(ADD_TO_DATE(TO_DATE('01/01/2027'), 'DD', n), 'DD')");
        mapping.output("out", "letter string(1) < EXP.letter", "big bigint < EXP.big", "day string(2) < EXP.day");
        trial.run(mapping.objects);

        assertThat(trial.read("out.out")).containsExactly("A,1,02", "C,8,03");
        assertThat(trial.rejected()).isEqualTo(2);
    }

    @Test
    void eachInstanceHasItsOwnTotalsWhichMayBeginWithNoRows() throws Exception {
        trial.sql("CREATE TABLE totals (id TEXT PRIMARY KEY, total REAL)");
        mapping.file("in", "id string(3)", "n integer");
        mapping.add(
                "Aggregator",
                "AGG",
                "id string(3) < SQ_in.id ~ EXPRESSIONTYPE=GROUPBY",
                "n integer < SQ_in.n",
                "total double = SUM(n)");
        mapping.target(
                "totals", "totals", null, "id varchar(3) < AGG.id ~ KEYTYPE=PRIMARY KEY", "total float < AGG.total");
        mapping.session("@Incremental Aggregation=YES");
        mapping.objects.add(TestMapping.workflow("@Allow concurrent run with unique run instance name=YES"));
        trial.write("in.txt");
        trial.give("reinitialize_aggregates", Value.of(true));
        trial.run(mapping.objects);
        trial.give("reinitialize_aggregates", Value.of(false));
        trial.write("in.txt", "a,4", ",1");
        trial.run(mapping.objects);
        assertThat(trial.sql("SELECT * FROM totals ORDER BY id")).containsExactly("null,1.0", "a,4.0");
        trial.instance = "west";
        assertThatThrownBy(() -> trial.run(mapping.objects)).hasMessageContaining("no totals of earlier runs");
    }

    @Test
    void anyVariablePortsGiveWhatEvaluatingThemRowByRowGives() throws IOException {
        List<String> forms = List.of(
                "id",
                "X + id",
                "X - 1",
                "IIF(id % 3 = 0, 1, X + 1)",
                "IIF(id = 4, NULL, X)",
                "IIF(ISNULL(X), 7, Y)",
                "X * 2 + Y",
                "X + TO_INTEGER(12 / (id - 3))",
                "IIF(id = 2, ERROR('two'), X + 1)",
                "TO_INTEGER(12 / (id - 5))",
                "IIF(X = 2, ERROR('two'), X * 2 + id)",
                "IIF(id > 2, X + Y, X)");
        Random random = new Random(5);
        List<String> ports = new ArrayList<>(List.of("id integer < SQ_sales.id"));
        Map<String, String> formulas = new LinkedHashMap<>();
        Map<String, List<String>> expected = new HashMap<>();
        for (int trialNumber = 0; trialNumber < 40; trialNumber++) {
            String name = "e" + trialNumber;
            ports.subList(1, ports.size()).clear();
            for (int i = 0; i < 4; i++) {
                formulas.put(
                        "v" + i,
                        forms.get(random.nextInt(forms.size()))
                                .replace("X", "v" + (random.nextBoolean() ? i : random.nextInt(4)))
                                .replace("Y", "v" + random.nextInt(4)));
                ports.add("v" + i + " bigint := " + formulas.get("v" + i));
            }
            String shown = "v0 || ' ' || v1 || ' ' || v2 || ' ' || v3";
            ports.add("o string(99) = " + shown);
            mapping.source(name, TestMapping.delimited(), "id integer");
            trial.write(name + ".txt", "1", "2", "3", "4", "5", "6");
            mapping.add(
                    "Expression",
                    name + "_exp",
                    ports.stream()
                            .map(port -> port.replace("SQ_sales", "SQ_" + name))
                            .toArray(String[]::new));
            mapping.output(name + "_out", "o string(99) < " + name + "_exp.o");
            Map<String, String> values = new HashMap<>();
            for (int id = 1; id <= 6; id++) {
                values.put("id", Integer.toString(id));
                Set<String> failed = new HashSet<>();
                formulas.forEach((variable, formula) -> {
                    try {
                        if (failed.stream().noneMatch(formula::contains)) {
                            values.put(variable, interpret(formula, values));
                            return;
                        }
                    } catch (RuntimeException e) {
                        assertThat(e).hasMessageFindingMatch("(?i)two|zero");
                    }
                    failed.add(variable);
                });
                List<String> lines = expected.computeIfAbsent(name + "_out.out", file -> new ArrayList<>());
                if (failed.isEmpty()) {
                    lines.add(interpret(shown, values));
                }
            }
        }

        trial.run(mapping.objects);

        for (Map.Entry<String, List<String>> file : expected.entrySet()) {
            assertThat(trial.read(file.getKey())).as(file.getKey()).isEqualTo(file.getValue());
        }
    }

    private static String interpret(String formula, Map<String, String> values) {
        String filled = Pattern.compile("v\\d|id")
                .matcher(formula)
                .replaceAll(name -> "(" + values.getOrDefault(name.group(), "0") + ")");
        return Objects.requireNonNullElse(
                Expression.parse(filled)
                        .evaluate(new SessionValues(List.of(), List.of()))
                        .text(),
                "NULL");
    }
}
