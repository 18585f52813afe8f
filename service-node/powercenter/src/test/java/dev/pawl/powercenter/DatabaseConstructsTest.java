package dev.pawl.powercenter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.spi.rows.Value;
import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What an imported session sends to a database, beside plain rows. */
class DatabaseConstructsTest {
    private final TestMapping mapping = new TestMapping("m");
    private Trial trial;

    @BeforeEach
    void begin(@TempDir Path directory) throws SQLException {
        trial = new Trial(directory);
        trial.sql("CREATE TABLE t2027 (id INTEGER, code TEXT COLLATE NOCASE, note TEXT)");
        trial.sql("INSERT INTO t2027 VALUES (1, 'EU', 'old'), (2, 'O''K', 'new'), (3, 'eu', 'aged')");
    }

    private void query(String sql) {
        mapping.source("t", null, "id integer").with("@Sql Query=" + sql);
        mapping.output("out", "id int < SQ_t.id");
    }

    @Test
    void parametersMeanWhatTheyWouldIfTheyWerePasted() throws Exception {
        mapping.variable("YEAR", "integer", "DEFAULTVALUE=2027");
        mapping.variable("LIST", "string", "DEFAULTVALUE=x','O''K");
        mapping.variable("DAY", "date/time", "DEFAULTVALUE=03/01/2027");
        mapping.variable("MORE", "string", "DEFAULTVALUE=OR id = $$YEAR - 2026");
        query("SELECT id FROM t$$YEAR WHERE code IN ('$$LIST') OR id = 0 + substr('$$DAY', 1, 2) $$MORE ORDER BY id");
        trial.run(mapping.objects);

        assertThat(trial.read("out.out")).containsExactly("1", "2", "3");
    }

    @Test
    void listWhereOneTextBelongsIsRefused() {
        mapping.variable("LIST", "string", "DEFAULTVALUE=EU','US");
        query("SELECT id FROM t2027 WHERE code LIKE '%$$LIST%'");

        assertThatThrownBy(() -> trial.run(mapping.objects)).hasMessageContaining("holds a list of texts");
    }

    @Test
    void parameterChoosesTheConnection() throws Exception {
        query("SELECT count(*) FROM t2027");
        mapping.session()
                .add(TestMapping.extension("SQ_t", "Relational Reader")
                        .add(new Xml("CONNECTIONREFERENCE", "VARIABLE=$DBConnectionIn")));
        trial.connections.put("DBConnectionIn", "{url: 'jdbc:sqlite:missing.db', chosen-by: DBConnectionIn}");
        trial.give("DBConnectionIn", Value.of("Relational:DB"));
        trial.run(mapping.objects);

        assertThat(trial.read("out.out")).containsExactly("3");
        trial.give("DBConnectionIn", Value.of("elsewhere"));
        assertThatThrownBy(() -> trial.run(mapping.objects)).hasMessageContaining("names the connection elsewhere");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
    Lookup caching enabled=YES                                        | -,-,old
    Lookup caching enabled=NO                                         | aged,-,aged
    Lookup Sql Override=SELECT 'Eu' code, note FROM t2027             | aged,-,-
    Lookup Sql Override=SELECT 'Eu' code, note FROM t2027 -- as it is | old,-,-
    """)
    void lookupComparesAndOrdersAsItsCacheOrItsDatabaseDoes(String setting, String notes) throws Exception {
        trial.write("in.txt", "Eu", "none", "EU");
        mapping.file("in", "code string(9)");
        mapping.add(
                "Lookup Procedure",
                "LKP",
                "code string(9) ~ PORTTYPE=LOOKUP",
                "note string(9) ~ PORTTYPE=LOOKUP/OUTPUT ~ DEFAULTVALUE='-'",
                "wanted string(9) < SQ_in.code",
                "@Lookup table name=t2027",
                "@Lookup condition=code = wanted",
                "@Connection Information=db",
                "@" + setting);
        mapping.output("out", "note string(9) < LKP.note");
        trial.run(mapping.objects);

        assertThat(trial.read("out.out")).containsExactly(notes.split(","));
    }

    @Test
    void updateOverrideMatchesWhatItSaysAndAPartOfAKeyMatchesByThatPart() throws Exception {
        trial.write("in.txt", "eu,first", "eu,second");
        mapping.file("in", "code string(9)", "note string(9)");
        Xml target = mapping.target(
                "t2027",
                "t2027",
                null,
                "id int ~ KEYTYPE=PRIMARY KEY",
                "code varchar(9) < SQ_in.code ~ KEYTYPE=PRIMARY KEY",
                "note varchar(9) < SQ_in.note");
        mapping.session("@Treat source rows as=Update");
        trial.run(mapping.objects);
        assertThat(trial.sql("SELECT note FROM t2027")).containsExactly("second", "new", "second");
        assertThat(trial.notes()).contains("only a part of the key");

        target.with("@Update Override=UPDATE t2027 SET note = note || '+:TU.' || :TU.note WHERE code <> :TU.code");
        trial.run(mapping.objects);
        assertThat(trial.sql("SELECT note FROM t2027")).containsExactly("second", "new+:TU.first+:TU.second", "second");
    }

    @Test
    void bulkWriterLoadsAPlainTable() throws Exception {
        trial.write("in.txt", "7");
        mapping.file("in", "id integer");
        mapping.target("t2027", "t2027", null, "id int4 < SQ_in.id");
        mapping.session()
                .add(TestMapping.extension(
                        "t2027",
                        "Netezza Bulk Writer",
                        "@Truncate Target Table Option=YES",
                        "@Post-SQL=UPDATE t2027 SET note = 'n'"));
        trial.run(mapping.objects);

        assertThat(trial.sql("SELECT id, note FROM t2027")).containsExactly("7,n");
    }

    @Test
    void sqlTransformationBindsAndPastesItsPorts() throws Exception {
        trial.write("in.txt", "2,note", "9,note", "3,code");
        mapping.file("in", "id integer", "field string(9)");
        mapping.add(
                        "Custom Transformation",
                        "ASK",
                        "id integer < SQ_in.id ~ PORTTYPE=INPUT",
                        "field string(9) < SQ_in.field ~ PORTTYPE=INPUT",
                        "SQLError string(99)",
                        "found string(3)",
                        "id_output integer",
                        "@SQL_Query=SELECT ~field~ FROM t2027 WHERE id >= ?id? ORDER BY id;",
                        "@Is Active=YES")
                .with("TEMPLATENAME=SQL Transform");
        trial.sql("CREATE TABLE seen (id INTEGER PRIMARY KEY)");
        mapping.add(
                        "Custom Transformation",
                        "PUT",
                        "id integer < ASK.id_output",
                        "found string(3) < ASK.found",
                        "SQLError string(999)",
                        "@SQL_Query=INSERT INTO seen VALUES (?id?)")
                .with("TEMPLATENAME=SQL Transform");
        mapping.add("Expression", "EXP", "error string(999) < PUT.SQLError", "failed integer = NOT ISNULL(error)");
        mapping.output("out", "id int < PUT.id", "found string(9) < PUT.found", "failed int < EXP.failed");
        trial.run(mapping.objects);

        assertThat(trial.read("out.out")).containsExactly("2,new,0", "2,age,1", "9,,0", "3,eu,0");
        assertThat(trial.sql("SELECT id FROM seen")).containsExactly("2", "3", "9");
        assertThat(trial.notes())
                .contains("PUT sends a statement for each row", "outside exactly-once")
                .doesNotContain("ASK sends");
    }

    @Test
    void queryThatMayAnswerDifferentlyIsAskedForEachRow() throws Exception {
        trial.write("in.txt", "1", "1", "1");
        mapping.file("in", "id integer");
        mapping.add(
                        "Custom Transformation",
                        "ASK",
                        "id integer < SQ_in.id ~ PORTTYPE=INPUT",
                        "SQLError string(99)",
                        "found string(32)",
                        "@SQL_Query=SELECT hex(randomblob(16))")
                .with("TEMPLATENAME=SQL Transform");
        mapping.output("out", "found string(32) < ASK.found");
        trial.run(mapping.objects);
        assertThat(trial.read("out.out")).hasSize(3).doesNotHaveDuplicates();
    }
}
