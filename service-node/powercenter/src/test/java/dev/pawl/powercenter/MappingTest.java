package dev.pawl.powercenter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Imports small mappings, runs them as real sessions, and compares the files that they write. */
class MappingTest {
    private static final String[] SALES = {"id integer", "shop string(10)", "amount decimal(9,2)"};

    private final TestMapping mapping = new TestMapping("m");
    private Trial trial;

    @BeforeEach
    void sales(@TempDir Path directory) throws IOException {
        trial = new Trial(directory);
        trial.write("sales.txt", "1,north,10.50", "2,south,5", "3,north,", "4,,7.005", "5,south,5", "6,north,1");
        mapping.file("sales", SALES);
    }

    private List<String> run() throws IOException {
        trial.run(mapping.objects);
        return trial.read("out.out");
    }

    @Test
    void portsCutStringsAndOnlyTheTargetRoundsNumbers() throws IOException {
        mapping.add(
                "Expression",
                "EXP",
                "shop string(3) < SQ_sales.shop",
                "amount decimal(9,0) < SQ_sales.amount ~ DEFAULTVALUE=-1",
                "twice decimal(9,0) = amount * 2",
                "whole integer = amount");
        mapping.output(
                "out",
                "shop string(9) < EXP.shop",
                "twice number(9,1) < EXP.twice",
                "whole int < EXP.whole",
                "amount number(9,2) < SQ_sales.amount",
                "unlinked string(1)");

        assertThat(run())
                .containsExactly(
                        "nor,21.0,11,10.50,",
                        "sou,10.0,5,5.00,",
                        "nor,-2.0,-1,,",
                        ",14.0,7,7.01,",
                        "sou,10.0,5,5.00,",
                        "nor,2.0,1,1.00,");
    }

    @Test
    void aRowErrorSkipsTheRowOnlyOnItsOwnBranch() throws IOException {
        trial.write("sales.txt", "1,a,4", "x,b,1", "3,c,0", "4,d,-1", "5,e,2");
        mapping.add(
                "Expression",
                "EXP",
                "amount double < SQ_sales.amount",
                "share double = IIF(amount < 0, ERROR('negative'), 8 / amount)",
                "safe double = 8 / amount ~ DEFAULTVALUE=99");
        mapping.add("Expression", "COUNT", "share double < EXP.share", "n integer := n + 1", "place integer = n");
        mapping.output("out", "place int < COUNT.place", "share double < COUNT.share", "safe double < EXP.safe");
        mapping.output("all", "id int < SQ_sales.id");

        assertThat(run()).containsExactly("1,2,2", "2,4,4");
        assertThat(trial.read("all.out")).containsExactly("1", "3", "4", "5");
        assertThat(trial.rejected()).isEqualTo(3);
    }

    @Test
    void abortFailsTheSessionWithItsMessageAndWritesNothing() {
        mapping.add(
                "Expression",
                "EXP",
                "id integer < SQ_sales.id",
                "checked integer = IIF(id < 4, id, ABORT('bad id ' || id))");
        mapping.output("out", "id int < EXP.checked");

        assertThatThrownBy(this::run).hasMessageContaining("ABORT: bad id 4");
        assertThat(trial.path("out.out")).doesNotExist();
    }

    @Test
    void variablePortsRememberTheRowBefore() throws IOException {
        mapping.add(
                "Expression",
                "EXP",
                "id integer < SQ_sales.id",
                "shop string(10) < SQ_sales.shop",
                "amount double < SQ_sales.amount",
                "before string(10) := seen",
                "run integer := IIF(id % 3 = 1, 1, run + 1)",
                "total double := total + amount",
                "path string(4) := IIF(run = 1, '', path) || id || '>'",
                "a integer := b + 1",
                "b integer := a * 2",
                "seen string(10) := shop",
                "o_before string(10) = before",
                "o_run integer = run",
                "o_total double = total",
                "o_path string(9) = path",
                "o_b integer = b");
        mapping.output(
                "out",
                "before string(9) < EXP.o_before",
                "run int < EXP.o_run",
                "total double < EXP.o_total",
                "path string(9) < EXP.o_path",
                "b int < EXP.o_b");

        assertThat(run())
                .containsExactly(
                        ",1,10.5,1>,2",
                        "north,2,15.5,1>2>,6",
                        "south,3,,1>2>,14",
                        "north,1,,4>,30",
                        ",2,,4>5>,62",
                        "south,3,,4>5>,126");
    }

    @Test
    void aRouterSendsARowToEveryGroupThatWantsItAndAUnionBringsThemBack() throws IOException {
        mapping.add(
                        "Router",
                        "RTR",
                        "id integer < SQ_sales.id ~ PORTTYPE=INPUT",
                        "amount double < SQ_sales.amount ~ PORTTYPE=INPUT",
                        "id1 integer ~ GROUP=big ~ REF_FIELD=id",
                        "id2 integer ~ GROUP=even ~ REF_FIELD=id",
                        "id3 integer ~ GROUP=rest ~ REF_FIELD=id")
                .add(
                        new Xml("GROUP", "NAME=big", "TYPE=OUTPUT", "EXPRESSION=amount > 6"),
                        new Xml("GROUP", "NAME=even", "TYPE=OUTPUT", "EXPRESSION=MOD(id, 2) = 0"),
                        new Xml("GROUP", "NAME=rest", "TYPE=OUTPUT/DEFAULT"));
        mapping.add(
                        "Custom Transformation",
                        "UNION",
                        "id integer ~ GROUP=OUTPUT",
                        "a integer < RTR.id1 ~ PORTTYPE=INPUT ~ GROUP=A",
                        "b integer < RTR.id2 ~ PORTTYPE=INPUT ~ GROUP=B")
                .with("TEMPLATENAME=Union Transformation")
                .add(new Xml("GROUP", "NAME=A"), new Xml("GROUP", "NAME=B"));
        mapping.output("out", "id int < UNION.id");
        mapping.output("rest", "id int < RTR.id3");

        assertThat(run()).containsExactly("1", "4", "2", "4", "6");
        assertThat(trial.read("rest.out")).containsExactly("3", "5");
    }

    @Test
    void anAggregatorGivesGroupsInKeyOrderWithTheLastRowsOtherPorts() throws IOException {
        mapping.add(
                "Aggregator",
                "AGG",
                "shop string(10) < SQ_sales.shop ~ EXPRESSIONTYPE=GROUPBY",
                "id integer < SQ_sales.id",
                "amount double < SQ_sales.amount",
                "mean double = SUM(amount) / COUNT(*)",
                "small integer = COUNT(amount, amount < 6)",
                "first double = FIRST(amount)");
        mapping.output(
                "out",
                "shop string(9) < AGG.shop",
                "id int < AGG.id",
                "mean number(9,2) < AGG.mean",
                "small int < AGG.small",
                "first double < AGG.first");

        assertThat(run()).containsExactly("north,6,3.83,1,10.5", "south,5,5.00,2,5", ",4,7.01,0,7.005");
    }

    @Test
    void anAggregatorWithNoInputGivesNoRow() throws IOException {
        mapping.add("Filter", "FIL", "id integer < SQ_sales.id", "@Filter Condition=id > 9");
        mapping.add("Aggregator", "AGG", "id integer < FIL.id", "n integer = COUNT(*)");
        mapping.output("out", "n int < AGG.n");

        assertThat(run()).isEmpty();
    }

    @Test
    void aSortIsStableAndASequenceGoesOnInTheNextRun() throws IOException {
        mapping.add(
                "Sorter",
                "SRT",
                "id integer < SQ_sales.id",
                "amount double < SQ_sales.amount ~ ISSORTKEY=YES ~ SORTDIRECTION=DESCENDING");
        mapping.add("Sequence", "SEQ", "NEXTVAL bigint", "CURRVAL bigint", "@Current Value=100", "@Increment By=10");
        mapping.output("out", "key bigint < SEQ.NEXTVAL", "id int < SRT.id");
        mapping.output("more", "key bigint < SEQ.NEXTVAL", "id int < SQ_sales.id");

        assertThat(run()).containsExactly("100,3", "110,1", "120,4", "130,2", "140,5", "150,6");
        assertThat(trial.read("more.out")).startsWith("160,1");
        assertThat(run()).startsWith("220,3");
    }

    @Test
    void aSorterDropsRepeats() throws IOException {
        mapping.add(
                "Sorter",
                "SRT",
                "shop string(10) < SQ_sales.shop",
                "amount double < SQ_sales.amount",
                "@Distinct=YES",
                "@Null Treated Low=YES");
        mapping.output("out", "shop string(9) < SRT.shop", "amount double < SRT.amount");

        assertThat(run()).containsExactly(",7.005", "north,", "north,1", "north,10.5", "south,5");
    }

    @Test
    void tiedRanksShareAnIndex() throws IOException {
        mapping.add(
                "Rank",
                "RNK",
                "RANKINDEX integer = RANKINDEX ~ EXPRESSIONTYPE=RANKINDEX",
                "id integer < SQ_sales.id",
                "amount double < SQ_sales.amount ~ EXPRESSIONTYPE=RANKPORT",
                "@Top/Bottom=Bottom",
                "@Number of Ranks=4");
        mapping.output("out", "rank int < RNK.RANKINDEX", "id int < RNK.id");

        assertThat(run()).containsExactly("1,6", "2,2", "2,5", "4,4");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Normal Join       | 1,N 3,N 6,N
            Master Outer Join | 1,N 2, 3,N 4, 5, 6,N
            Detail Outer Join | 1,N 3,N 6,N ,W ,none
            Full Outer Join   | 1,N 2, 3,N 4, 5, 6,N ,W ,none
            """)
    void aJoinerKeepsTheDetailsOrderAndMatchesNoNull(String type, String expected) throws IOException {
        trial.write("shops.txt", "west,W", "north,N", ",none");
        mapping.file("shops", "name string(10)", "code string(4)");
        mapping.add(
                "Joiner",
                "JNR",
                "id integer < SQ_sales.id",
                "shop string(10) < SQ_sales.shop",
                "name string(10) < SQ_shops.name ~ PORTTYPE=INPUT/MASTER",
                "code string(4) < SQ_shops.code ~ PORTTYPE=INPUT/OUTPUT/MASTER",
                "@Join Condition=name = shop",
                "@Join Type=" + type);
        mapping.output("out", "id int < JNR.id", "code string(4) < JNR.code");

        assertThat(run()).containsExactly(expected.split(" "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            name = shop                  | Use First Value | 1,N1 2,? 3,N1 4,none 5,? 6,N1
            name = shop                  | Use Last Value  | 1,N2 2,? 3,N2 4,none 5,? 6,N2
            name = shop                  | Use All Values  | 1,N1 1,N2 2,? 3,N1 3,N2 4,none 5,? 6,N1 6,N2
            name = shop                  | Report Error    | 2,? 4,none 5,?
            name = shop AND last >= id   | Use Any Value   | 1,N1 2,? 3,N2 4,none 5,? 6,N2
            """)
    void aLookupMatchesNullAndTakesItAsTheHighestValue(String condition, String policy, String expected)
            throws IOException {
        trial.write("LKP.txt", "north,2,N1", "north,,N2", ",9,none");
        mapping.add(
                        "Lookup Procedure",
                        "LKP",
                        "name string(10) ~ PORTTYPE=LOOKUP",
                        "last integer ~ PORTTYPE=LOOKUP",
                        "code string(4) ~ PORTTYPE=LOOKUP/OUTPUT ~ DEFAULTVALUE='?'",
                        "shop string(10) < SQ_sales.shop",
                        "id integer < SQ_sales.id",
                        "@Source Type=Flat File",
                        "@Lookup condition=" + condition,
                        "@Lookup policy on multiple match=" + policy)
                .add(TestMapping.delimited());
        mapping.output("out", "id int < LKP.id", "code string(4) < LKP.code");

        assertThat(run()).containsExactly(expected.split(" "));
    }

    @Test
    void anExpressionCallsLookupsAndFunctionsAndSetsVariables() throws IOException {
        trial.write("LKP.txt", "north,N", "south,S");
        mapping.add(
                        "Lookup Procedure",
                        "LKP",
                        "name string(10) ~ PORTTYPE=LOOKUP",
                        "code string(4) ~ PORTTYPE=LOOKUP/RETURN/OUTPUT",
                        "wanted string(10) ~ PORTTYPE=INPUT",
                        "@Source Type=Flat File",
                        "@Lookup condition=name = wanted")
                .add(TestMapping.delimited());
        mapping.objects.add(
                new Xml("EXPRMACRO", "NAME=twice", "EXPRESSION=x || x").add(new Xml("MACROARGUMENT", "NAME=x")));
        mapping.variable("HOME", "string", "DEFAULTVALUE=south");
        mapping.variable("LAST", "integer", "ISPARAM=NO", "AGGFUNCTION=MAX", "DEFAULTVALUE=4");
        mapping.add(
                "Filter",
                "NEW",
                "id integer < SQ_sales.id",
                "shop string(10) < SQ_sales.shop",
                "@Filter Condition=id > $$LAST");
        mapping.add(
                "Expression",
                "EXP",
                "id integer < NEW.id",
                "shop string(10) < NEW.shop",
                "top integer := SETMAXVARIABLE($$LAST, id)",
                "codes string(20) = :LKP.LKP(shop) || :UDF.twice(:LKP.LKP($$HOME)) || ' $$HOME ' || top || $$LAST");
        mapping.output("out", "codes string(20) < EXP.codes");

        assertThat(run()).containsExactly("SSS south 54", "NSS south 64");
        assertThat(run()).isEmpty();
    }

    @Test
    void aNormalizerGivesARowForEachOccurrence() throws IOException {
        trial.write("sales.txt", "1,a,2", "3,b,");
        mapping.add(
                        "Normalizer",
                        "NRM",
                        "shop_in string(10) < SQ_sales.shop ~ PORTTYPE=INPUT ~ REF_SOURCE_FIELD=shop",
                        "n_in1 double < SQ_sales.id ~ PORTTYPE=INPUT ~ REF_SOURCE_FIELD=n",
                        "n_in2 double < SQ_sales.amount ~ PORTTYPE=INPUT ~ REF_SOURCE_FIELD=n",
                        "shop string(10) ~ REF_SOURCE_FIELD=shop",
                        "n double ~ REF_SOURCE_FIELD=n",
                        "GK_n bigint ~ PORTTYPE=GENERATED KEY/OUTPUT ~ REF_SOURCE_FIELD=n",
                        "GCID_n integer ~ PORTTYPE=GENERATED COLUMN ID/OUTPUT ~ REF_SOURCE_FIELD=n")
                .add(new Xml("SOURCEFIELD", "NAME=shop"), new Xml("SOURCEFIELD", "NAME=n", "OCCURS=2"));
        mapping.output(
                "out", "key int < NRM.GK_n", "part int < NRM.GCID_n", "shop string(9) < NRM.shop", "n int < NRM.n");

        assertThat(run()).containsExactly("1,1,a,1", "1,2,a,2", "2,1,b,3", "2,2,b,");
    }

    @Test
    void aMappletIsWrittenOutThroughItsShortcut() throws IOException {
        TestMapping mapplet = new TestMapping("MAPPLET", "mplt_label");
        mapplet.variable("MARK", "string", "DEFAULTVALUE=#");
        mapplet.add("Input Transformation", "IN", "n integer");
        mapplet.objects.add(
                mapplet.transformation("Expression", "EXP", "n integer < IN.n", "label string(5) = $$MARK || n")
                        .with("REUSABLE=YES"));
        mapplet.xml.add(TestMapping.instance("EXP", "Expression").with("REUSABLE=YES"));
        mapplet.add("Output Transformation", "OUT", "label string(5) < EXP.label ~ PORTTYPE=INPUT");
        mapplet.add(
                "Mapplet",
                "mplt_label",
                "n integer ~ MAPPLETGROUP=IN ~ REF_FIELD=n",
                "label1 string(5) ~ MAPPLETGROUP=OUT ~ REF_FIELD=label");
        trial.write("shared.xml", Xml.export("shared", mapplet.objects));
        mapping.objects.add(new Xml(
                "SHORTCUT", "NAME=sc_label", "FOLDERNAME=shared", "REFOBJECTNAME=mplt_label", "OBJECTTYPE=MAPPLET"));
        mapping.xml.add(TestMapping.instance("sc_label", "Mapplet").with("TYPE=MAPPLET"));
        mapping.link("SQ_sales.id", "sc_label", "n");
        mapping.output("out", "label string(5) < sc_label.label1", "shop string(9) < SQ_sales.shop");

        assertThat(run()).startsWith("#1,north", "#2,south");
    }

    @Test
    void fixedWidthFilesKeepTheirBlanksAndMarkNull() throws IOException {
        Xml layout = new Xml("FLATFILE", "DELIMITED=NO", "NULL_CHARACTER=*", "LINESEQUENTIAL=YES", "CODEPAGE=MS1252");
        Files.write(
                trial.path("people.txt"),
                "Zoë   1201/31/2027 00:00:00\n*       *\n ab  99902/01/2027 10:00:00\n"
                        .getBytes(StandardCharsets.ISO_8859_1));
        mapping.source("people", layout, "name string(5)", "age number(3,0)", "born datetime");
        mapping.add("Expression", "EXP", "name string(5) < SQ_people.name", "size integer = LENGTH(name)");
        mapping.target(
                "out",
                "out",
                layout,
                "age number(2,0) < SQ_people.age",
                "name string(6) < SQ_people.name",
                "size number(2,0) < EXP.size",
                "born datetime < SQ_people.born ~ PICTURETEXT=F  8 yyyymmdd");
        trial.run(mapping.objects);

        assertThat(Files.readAllLines(trial.path("out.out"), StandardCharsets.ISO_8859_1))
                .containsExactly("12Zoë    520270131", "* *     * *       ");
        assertThat(trial.rejected()).isEqualTo(1);
    }

    @Test
    void aFileMayHaveSeveralDelimitersRunsOfThemAndEscapes() throws IOException {
        trial.write("odd.txt", "1;  'a;b';2", "2 c\\;d;;3", "3;e");
        mapping.source(
                "odd",
                TestMapping.delimited(
                        "DELIMITERS=; ", "CONSECDELIMITERSASONE=YES", "QUOTE_CHARACTER=SINGLE", "ESCAPE_CHARACTER=\\"),
                SALES);
        mapping.add(
                "Expression",
                "EXP",
                "shop string(10) < SQ_odd.shop",
                "amount double < SQ_odd.amount",
                "total double = CUME(amount)");
        mapping.output("out", "shop string(9) < EXP.shop", "total int < EXP.total");

        assertThat(run()).containsExactly("a;b,2", "c;d,5", "e,5");
    }

    @Test
    void aDelimitedTargetQuotesStringsAndGroupsDigits() throws IOException {
        trial.write("sales.txt", "1,a,-1234567.5");
        mapping.target(
                        "out",
                        "out",
                        TestMapping.delimited("DELIMITERS=\\011", "QUOTE_CHARACTER=DOUBLE"),
                        "shop string(9) < SQ_sales.shop",
                        "amount number(12,2) < SQ_sales.amount")
                .with("@Thousand Separator=.", "@Decimal Separator=,");

        assertThat(run()).containsExactly("\"a\"\t-1.234.567,50");
    }
}
