package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each source keeps its own spelling, its own counts and its columns. */
class SourceAccountsTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final String TWO_STYLES = """
            sources:
              uk: {file: uk.csv, date-format: dd/MM/yyyy}
              us: {file: us.csv, date-format: MM/dd/yyyy}
            """;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void textIsReadInTheStyleOfItsOwnSource(boolean madeByPreSql) throws IOException {
        String create = "CREATE TABLE t (here date, there date)";
        TestDatabase database = SHOP.sqlite(madeByPreSql ? "CREATE TABLE other (id integer)" : create);
        SHOP.write("uk.csv", "day\n03/04/2027\n");
        SHOP.write("us.csv", "day\n03/04/2027\n");
        SHOP.load(
                        TWO_STYLES + "targets: [{connection: db, table: t, pre-sql: \"%s\","
                                + " sql: \"SELECT us.day AS there, uk.day AS here FROM uk, us\"}]",
                        madeByPreSql ? create : "SELECT 1")
                .succeeds();
        assertThat(database.rows("SELECT * FROM t")).containsExactly("2027-04-03|2027-03-04");
    }

    @Test
    void textOfTwoStylesInOneColumnIsRefused() throws IOException {
        SHOP.sqlite("CREATE TABLE t (day date)");
        SHOP.write("uk.csv", "day\n03/04/2027\n");
        SHOP.write("us.csv", "day\n03/04/2027\n");
        SHOP.load(TWO_STYLES + "targets: [{connection: db, table: t, sql: FROM uk UNION ALL FROM us}]")
                .fails("source uk or source us", "columns");
    }

    @Test
    void everyRowIsCountedForItsSourceAndItsTarget() throws IOException {
        SHOP.sqlite("CREATE TABLE t (id integer CHECK (id <> 7), v varchar(2))");
        SHOP.write("a.csv", "id,v", 10, row -> (row == 3 ? "x" : row) + (row == 5 ? ",long" : ",v"));
        SHOP.write("b.csv", "id", 4, row -> row);
        Workshop.Load load = SHOP.load("""
                sources: {a: {file: a.csv, columns: {id: integer}}, b: {file: b.csv}}
                reject-limit: 3
                targets: [{connection: db, table: t, sql: FROM a}, {file: out.csv, sql: FROM b}]
                """).succeeds();
        assertThat(load.log())
                .contains(
                        "Source a: read 10 rows, and rejected 1 of them",
                        "Source b: read 4 rows, and rejected 0 of them",
                        "Target t: wrote 7 rows, and rejected 2",
                        "Target out.csv: wrote 4 rows, and rejected 0");
        assertThat(List.of(load.rowsRead("a"), load.rowsRead("b"))).containsExactly(10L, 4L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ", sql: FROM a"})
    void columnThatWasReadLastTimeMustBeThereUntilItsLossIsAccepted(String sql) throws IOException {
        SHOP.remembersColumns = true;
        TestDatabase database = SHOP.sqlite("CREATE TABLE t (id integer, email text, phone text)");
        String session = "sources: {a: {file: a.csv%s}}\ntargets: [{connection: db, table: t, truncate: true%s}]";
        SHOP.write("a.csv", "id,email,phone\n1,e,p\n");
        SHOP.load(session, "", sql).succeeds();

        SHOP.write("a.csv", "ID,Phone\n2,p\n");
        Workshop.Load second = SHOP.load(session, "", sql);
        second.fails("source a no longer has email,", "--force", "optional-columns: [email]");
        assertThat(database.rows("SELECT * FROM t")).containsExactly("1|e|p");
        second.dispatch.setForce(true);
        second.succeeds();
        SHOP.load(session, "", sql).succeeds();

        SHOP.write("a.csv", "id\n3\n");
        SHOP.load(session, "", sql).fails("no longer has Phone");
        SHOP.load(session, ", optional-columns: [phone]", sql).succeeds();
        assertThat(database.rows("SELECT * FROM t")).containsExactly("3|null|null");
    }

    @Test
    void lostColumnOfATableCountsOnlyIfItWasUsed() throws IOException {
        SHOP.remembersColumns = true;
        TestDatabase database = SHOP.sqlite(
                "CREATE TABLE s (id integer, x text, y text)", "CREATE TABLE u (id integer, x text, y text)");
        String session = "sources: {a: {connection: db, table: s}}\ntargets: [{connection: db, table: u}]";
        SHOP.load(session).succeeds();
        database.execute("ALTER TABLE s DROP COLUMN x", "ALTER TABLE u DROP COLUMN x");
        SHOP.load(session).succeeds();
        database.execute("ALTER TABLE s DROP COLUMN y");
        SHOP.load(session).fails("no longer has y");
    }
}
