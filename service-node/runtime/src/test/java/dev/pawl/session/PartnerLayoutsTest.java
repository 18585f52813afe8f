package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.faults.CrashPoints;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.RunnerProcess;
import dev.pawl.harness.TestDatabase;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Headers and trailers, in both directions; a file for each value; and where rejects go. */
class PartnerLayoutsTest {
    private static final String KINDS = """
            sources:
              f:
                file: a.txt
                format: %s
                records:
                  detail: {prefix: D, columns: {id: {type: integer%s}, amount: {type: "decimal(9,2)"%s}}}
                  trailer: {prefix: T, columns: {total: {type: "decimal(9,2)"%3$s}}}
            checks:
              total: SELECT total = (SELECT sum(amount) FROM f_detail) FROM f_trailer
            targets: [{file: o.csv, sql: FROM f_detail}]
            """;

    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"csv | D,1,7.75-/D,2,(1.25)/D,3,−1/T,-10/", "fixed | D1 7.75-/D2(1.25)/D3    −1/T   -10/"})
    void detailsAreHeldToTheirTrailer(String format, String lines) throws IOException {
        String session = format.equals("csv")
                ? KINDS.formatted(format, "", "")
                : KINDS.formatted(format, ", width: 1", ", width: 6");
        String file = lines.replace("/", "\r\n");
        SHOP.write("a.txt", file.replace("-10", "-11"));
        SHOP.load(session).fails("total");
        SHOP.write("a.txt", "X\r\n" + file);
        SHOP.load(session).fails("a.txt:1", "none of the prefixes");
        SHOP.write("a.txt", file);
        SHOP.load(session).succeeds();
        assertThat(SHOP.read("o.csv")).isEqualTo("id,amount\n1,-7.75\n2,-1.25\n3,-1.00\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        csv                | a: text, b: text                         | D,1.50/D,x,2/D,y,3/
        csv, ragged: true  | a: text, b: text                         | D,x,y,extra/
        fixed              | a: {width: 4}, b: {width: 6}             | D1234hello/
        fixed              | flag: {width: 1}, b: {width: 3}          | DYab      /
        """)
    void recordsThatMayOrMayNotStartWithAColumnAreNotGuessedAt(String format, String columns, String lines)
            throws IOException {
        SHOP.write("a.txt", lines.replace("/", "\n"));
        SHOP.load("""
         sources: {f: {file: a.txt, format: %s, records: {d: {prefix: D, columns: {%s}}}}}
         targets: [{file: o.csv, sql: FROM f_d}]
         reject-limit: unlimited""", format, columns).fails("prefix-column: true");
    }

    @ParameterizedTest
    @ValueSource(strings = {"in/done", "in/done/$$N", "in/done_$$N"})
    void patternLeavesItsArchiveOut(String archive) throws IOException {
        SHOP.write(archive.replace("$$N", "1") + "/old.csv", "id\n0\n");
        SHOP.write("in/x/a.csv", "id\n1\n");
        SHOP.write("in/done_b.csv", "id\n2\n");
        String session = "sources: {a: {file: 'in/**/*.csv', archive: '%s'}}\ntargets: [{file: o.csv}]";
        SHOP.load(session, "in/$$N").fails("would find its archived files again");
        SHOP.load(session, archive).succeeds();
        assertThat(SHOP.read("o.csv")).isEqualTo("id\n2\n1\n");
    }

    @Test
    void sourceWithOnlyRejectsFailsBeforeItsTargetIsEmptied() throws IOException {
        SHOP.write("a.csv", "id\nx\n");
        SHOP.load("sources: {a: {file: a.csv, columns: {id: integer}}}\ntargets: [{file:"
                        + " o.csv}]\nrejects-to: {file: bad.csv}")
                .fails("were rejected");
        assertThat(SHOP.directory.resolve("o.csv")).doesNotExist();
    }

    @Test
    void eachValueGetsItsFileWithItsOwnTrailerAndNoneLeadsOut() throws IOException {
        SHOP.write("a.csv", "id,f\n1,a.csv\n2,b.csv\n3,a.csv\n");
        String session = """
                sources: {a: {file: a.csv}}
                reject-limit: 9
                targets:
                  - file: out
                    format: csv
                    file-name-column: f
                    line-end: crlf
                    header: false
                """;
        SHOP.load(session + "    first-lines: SELECT 'H', $$DAY\n    last-lines: SELECT f, 'T' || count(*) FROM"
                        + " a GROUP BY f")
                .succeeds();
        assertThat(SHOP.read("out/a.csv")).isEqualTo("H,2027-01-31\r\n1\r\n3\r\nT2\r\n");
        assertThat(SHOP.read("out/b.csv")).isEqualTo("H,2027-01-31\r\n2\r\nT1\r\n");

        SHOP.write("a.csv", "id,f\n1,../x.csv\n2,/tmp/x.csv\n3,..\n4,\n5,.pawl-x\n6,c.csv\n");
        assertThat(SHOP.load(session).succeeds().rejects()).hasSize(5);
        assertThat(SHOP.directory.resolve("out").toFile().list()).containsExactlyInAnyOrder("a.csv", "b.csv", "c.csv");
        assertThat(SHOP.directory.resolve("x.csv")).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "partitions: {count: 2}"})
    void rejectsOfEveryStageReachTheirFile(String partitions) throws IOException {
        TestDatabase database = SHOP.use(Postgres.shared().newDatabase());
        database.execute("CREATE TABLE t (id integer CHECK (id <> 3))");
        SHOP.write("a.csv", "id\n1\nx\n3\n4\n");
        String session = """
                sources: {a: {file: a.csv, columns: {id: integer}}}
                rejects: {even: "SELECT *, 'even' AS reason FROM a WHERE id = 4"}
                targets: [{connection: db, table: t}]
                rejects-to: {file: bad.csv}
                %s""";
        SHOP.load(session, partitions).succeeds();
        assertThat(database.rows("SELECT id FROM t")).containsExactly("1");
        assertThat(SHOP.read("bad.csv"))
                .hasLineCount(4)
                .startsWith("run_id,task,rejected_by,place,reason,row\n")
                .contains("is not an integer", "even", "check constraint");

        SHOP.write("a.csv", "id\n1\n");
        SHOP.load(session, partitions).succeeds();
        assertThat(SHOP.read("bad.csv")).hasLineCount(1);
    }

    @Test
    void fileThatChangesWhileItIsReadFailsTheSession() throws Exception {
        Path file = SHOP.write("a.csv", "id", 400_000, id -> id);
        try (RunnerProcess runner = SHOP.otherRunner("")) {
            SHOP.points.arm("spool.after-batch", 1, CrashPoints.Action.PAUSE);
            Future<Result> result = SHOP.load("sources: {a: {file: a.csv}}\ntargets: [{file: o.csv}]")
                    .startOn(runner);
            SHOP.awaitReached("spool.after-batch");
            Files.writeString(file, "7\n", StandardOpenOption.APPEND);
            SHOP.points.release("spool.after-batch");
            assertThat(result.get().getError()).contains("a.csv changed while it was read");
        }
        assertThat(SHOP.directory.resolve("o.csv")).doesNotExist();
    }
}
