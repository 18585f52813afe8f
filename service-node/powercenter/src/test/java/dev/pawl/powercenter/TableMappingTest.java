package dev.pawl.powercenter;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Imported mappings that read and write a real database. */
class TableMappingTest {
    private final TestMapping mapping = new TestMapping("m");
    private Trial trial;

    @BeforeEach
    void tables(@TempDir Path directory) throws SQLException {
        trial = new Trial(directory);
        trial.sql("CREATE TABLE stage (id INTEGER, city TEXT)");
        trial.sql("CREATE TABLE dim (sk INTEGER PRIMARY KEY, id INTEGER, city TEXT, live INTEGER)");
        trial.sql("INSERT INTO stage VALUES (1, 'Oslo'), (2, 'Rome')");
    }

    private Xml stage() {
        return mapping.source("stage", null, "id integer", "city string(10)");
    }

    private void lookup() {
        mapping.add(
                "Lookup Procedure",
                "LKP",
                "sk integer ~ PORTTYPE=LOOKUP/OUTPUT",
                "id integer ~ PORTTYPE=LOOKUP",
                "city string(10) ~ PORTTYPE=LOOKUP/OUTPUT",
                "wanted integer < SQ_stage.id ~ PORTTYPE=INPUT",
                "@Lookup table name=dim",
                "@Lookup Source Filter=live = 1",
                "@Lookup condition=id = wanted",
                "@Connection Information=$Target");
    }

    @Test
    void aSlowlyChangingDimensionKeepsItsHistoryOverThreeLoads() throws Exception {
        stage();
        lookup();
        mapping.add(
                "Filter",
                "CHANGED",
                "id integer < SQ_stage.id",
                "city string(10) < SQ_stage.city",
                "old string(10) < LKP.city",
                "sk integer < LKP.sk",
                "@Filter Condition=ISNULL(sk) OR city != old");
        mapping.add("Expression", "FLAGS", "sk integer < CHANGED.sk", "yes integer = 1", "no integer = 0");
        mapping.add(
                "Update Strategy",
                "UPD",
                "sk integer < FLAGS.sk",
                "no integer < FLAGS.no",
                "@Update Strategy Expression=IIF(ISNULL(sk), DD_REJECT, DD_UPDATE)",
                "@Forward Rejected Rows=NO");
        mapping.add("Sequence", "SEQ", "NEXTVAL bigint", "@Current Value=10");
        mapping.target(
                "dim_new",
                "dim",
                null,
                "sk int < SEQ.NEXTVAL ~ KEYTYPE=PRIMARY KEY",
                "id int < CHANGED.id",
                "city varchar(10) < CHANGED.city",
                "live int < FLAGS.yes");
        mapping.target(
                "dim_old",
                "dim",
                null,
                "sk int < UPD.sk ~ KEYTYPE=PRIMARY KEY",
                "id int",
                "city varchar(10)",
                "live int < UPD.no");

        trial.run(mapping.objects);
        trial.sql("UPDATE stage SET city = 'Bern' WHERE id = 2");
        trial.run(mapping.objects);
        trial.run(mapping.objects);

        assertThat(trial.sql("SELECT * FROM dim ORDER BY sk"))
                .containsExactly("10,1,Oslo,1", "11,2,Rome,0", "12,2,Bern,1");
    }

    @Test
    void eachRowIsTreatedAsItIsMarkedAndOnlyUpdatesNeedAKey() throws Exception {
        trial.sql("INSERT INTO dim (sk, city) VALUES (1, 'old'), (2, 'old'), (3, 'old')");
        trial.sql("INSERT INTO stage VALUES (3, 'Riga'), (4, 'Bern')");
        stage();
        mapping.add(
                "Update Strategy",
                "ANY",
                "id integer < SQ_stage.id",
                "city string(10) < SQ_stage.city",
                "@Update Strategy Expression=DECODE(id, 1, DD_UPDATE, 2, DD_DELETE, 3, DD_REJECT)");
        mapping.add(
                "Update Strategy",
                "NEW",
                "id integer < SQ_stage.id",
                "@Forward Rejected Rows=NO",
                "@Update Strategy Expression=IIF(id > 2, DD_INSERT, DD_REJECT)");
        mapping.target("dim", "dim", null, "sk int < ANY.id ~ KEYTYPE=PRIMARY KEY", "city varchar(10) < ANY.city");
        mapping.output("out", "id int < NEW.id");

        trial.run(mapping.objects);

        assertThat(trial.sql("SELECT sk, city FROM dim ORDER BY sk")).containsExactly("1,Oslo", "3,old", "4,Bern");
        assertThat(trial.read("out.out")).containsExactly("3", "4");
        assertThat(trial.rejected()).isEqualTo(1);
    }

    @Test
    void preSqlRunsBeforeALookupReadsItsTable() throws Exception {
        trial.sql("INSERT INTO dim VALUES (7, 1, 'stale', 1), (8, 2, 'kept', 1)");
        stage();
        lookup();
        mapping.variable("CITY", "string", "DEFAULTVALUE=stale");
        mapping.add("Filter", "NEW", "id integer < SQ_stage.id", "sk integer < LKP.sk", "@Filter Condition=ISNULL(sk)");
        mapping.target("dim", "dim", null, "sk int < NEW.id", "id int < NEW.id")
                .with(
                        "@Pre SQL=DELETE FROM dim WHERE city = '$$CITY'; -- no more",
                        "@Post SQL=UPDATE dim SET city = 'a;b' WHERE city IS NULL;");

        trial.run(mapping.objects);

        assertThat(trial.sql("SELECT sk, city FROM dim ORDER BY sk")).containsExactly("1,a;b", "8,kept");
    }

    @Test
    void anOverrideGivesItsColumnsByPositionAndItsParametersAreBoundOrPasted() throws Exception {
        mapping.variable("PART", "string", "DEFAULTVALUE=o");
        mapping.variable("ORDER", "string", "DEFAULTVALUE=id DESC");
        stage().with("@Sql Query=SELECT id * 10,\tupper(city) FROM stage WHERE city LIKE '%$$PART%' ORDER BY $$ORDER;");
        mapping.output("out", "id int < SQ_stage.id", "city string(9) < SQ_stage.city");

        trial.run(mapping.objects);

        assertThat(trial.read("out.out")).containsExactly("20,ROME", "10,OSLO");
    }

    @Test
    void aLoadGroupSeesWhatTheOneBeforeItWrote() throws Exception {
        stage().with("@Source Filter=stage.id > 1");
        mapping.target("dim_load", "dim", null, "sk int < SQ_stage.id", "city varchar(10) < SQ_stage.city");
        mapping.source("dim", null, "city string(10)");
        mapping.output("out", "city string(9) < SQ_dim.city");

        trial.run(mapping.objects);

        assertThat(trial.read("out.out")).containsExactly("Rome");
    }

    @Test
    void aFixedQueryInASqlTransformationJoinsEveryRow() throws Exception {
        stage();
        mapping.add(
                        "Custom Transformation",
                        "SQL",
                        "id integer < SQ_stage.id ~ PORTTYPE=INPUT",
                        "SQLError string(99)",
                        "other string(10)",
                        "id_output integer",
                        "@SQL_Query=SELECT city FROM stage ORDER BY 1 DESC",
                        "@Is Active=YES")
                .with("TEMPLATENAME=SQL Transform");
        mapping.output("out", "id int < SQL.id_output", "other string(9) < SQL.other");

        trial.run(mapping.objects);

        assertThat(trial.read("out.out")).containsExactly("1,Rome", "1,Oslo", "2,Rome", "2,Oslo");
    }
}
