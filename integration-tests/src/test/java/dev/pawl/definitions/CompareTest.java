package dev.pawl.definitions;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.pawl.harness.Command;
import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompareTest {
    @TempDir
    private Path directory;

    private Command compare(Object... arguments) {
        return Command.pawl(Stream.concat(
                        Stream.of("compare", "--connections", directory.resolve("connections.yaml")),
                        Stream.of(arguments))
                .toArray());
    }

    private Path write(String name, String text) throws IOException {
        return Files.writeString(directory.resolve(name), text);
    }

    private static List<Integer> counts(JsonObject result) {
        return Stream.of("equal", "onlyLeft", "onlyRight", "changed")
                .map(key -> result.get(key).getAsInt())
                .toList();
    }

    @Test
    void tablesOfTwoDatabasesAreHeldExactlyAndTheKindOfEachDifferenceIsNamed() throws IOException {
        TestDatabase left = Postgres.shared().newDatabase();
        TestDatabase right = MariaDb.shared().newDatabase();
        left.execute(
                "CREATE TABLE t (id bigint, amount numeric, name text, day date, flag boolean, loaded int)",
                "INSERT INTO t VALUES (1, 1.50, 'a', '2027-01-31', true, 0), (2, 1.005, 'b ', NULL, false, 0), (3, 7,"
                        + " 'C', NULL, NULL, 0), (9007199254740993, 0, '', NULL, NULL, 0), (5, 1, 'x', NULL,"
                        + " NULL, 0), (5,"
                        + " 1, 'x', NULL, NULL, 0)");
        right.execute(
                "CREATE TABLE t (ID double, AMOUNT decimal(9,2), NAME varchar(9), DAY datetime, FLAG int)",
                "INSERT INTO t VALUES (1, 1.5, 'a', '2027-01-31', 1), (2, 1.01, 'b', NULL, 0), (3, 8, 'c', NULL,"
                        + " NULL), (9007199254740992, 0, '', NULL, NULL), (5, 1, 'x', NULL, NULL)");
        write("connections.yaml", "connections: {l: " + left.yaml() + ", r: " + right.yaml() + "}");

        assertThat(compare("l:t", "r:t").run().exited(2).err()).contains("only one side has the columns loaded (left)");
        assertThat(counts(compare("l:t", "r:t", "--ignore", "loaded", "--key", "id", "--json")
                        .run()
                        .exited(1)
                        .json()))
                .containsExactly(2, 2, 1, 2);
        assertThat(compare("l:t", "r:t", "--ignore", "loaded", "--key", "id")
                        .run()
                        .exited(1)
                        .out())
                .contains(
                        "amount differs in 2 rows, 1 only in rounding\n  id=\"3\": \"7\" against \"8\"",
                        "name differs in 2 rows, 1 only in padding, 1 only in letter case",
                        "id=\"9007199254740993\"")
                .doesNotContain("day differs", "flag differs");
    }

    @Test
    void filesAreBagsOfRowsAndOneThatCannotBeReadIsNeverTheSame() throws IOException {
        Path left = write("left.csv", "Id;Name\n1;a\n1;a\n2;b\n");

        assertThat(compare(
                                left,
                                write(
                                        "same.json",
                                        "[{\"name\": \"b\", \"id\": 2}, {\"name\": \"a\", \"id\": 1}, {\"name\":"
                                                + " \"a\", \"id\": 1}]"))
                        .run()
                        .succeeded()
                        .out())
                .contains("The same: 3 rows");
        assertThat(compare(left, write("other.csv", "id,name\n1,a\n02,b\n02,b\n"))
                        .run()
                        .exited(1)
                        .out())
                .contains("1 rows equal, 2 only left, 2 only right");
        assertThat(compare(left, write("ragged.csv", "id,name\n1,a\n1,a\n2,b\n3\n"))
                        .run()
                        .exited(2)
                        .err())
                .contains("ragged.csv:5", "cannot be read");
    }

    @Test
    void sessionIsMappedAndNotWrittenAndItsTargetsLayoutReadsTheOtherFile() throws IOException {
        write("in.csv", "id,day\n1,2027-01-31\n2,2027-02-01\n");
        Path workflow = write("wf.yaml", """
            workflow: wf
            parameters: {LEAST: {type: integer, default: 2}}
            tasks:
              s:
                session:
                  sources: {rows: {file: in.csv, columns: {id: integer, day: date}}}
                  targets:
                    - {file: all.csv, sql: FROM rows}
                    - {file: out.txt, format: csv, header: false, delimiter: "|", date-format: dd.MM.yyyy,
                      sql: "SELECT id / 4 AS part, day FROM rows WHERE id >= $$LEAST"}
            """);
        Path theirs = write("theirs.out", "0.50|01.02.2027\n.25|31.01.2027\n");

        compare(workflow + ":s:out.txt", theirs, "--param", "LEAST=1").run().succeeded();
        assertThat(counts(compare(theirs, workflow + ":s:2", "--key", "part", "--json")
                        .run()
                        .exited(1)
                        .json()))
                .containsExactly(1, 1, 0, 0);
        assertThat(compare(workflow + ":s", theirs).run().exited(2).err()).contains("1 all.csv, 2 out.txt");
        assertThat(directory.resolve("out.txt")).doesNotExist();
    }

    @Test
    void columnsThatShareANameAreRefused() throws IOException {
        TestDatabase database = Postgres.shared().newDatabase();
        write("connections.yaml", "connections: {d: " + database.yaml() + "}");
        assertThat(compare("d:SELECT 1 a, 2 a", "d:SELECT 1 a, 3 a")
                        .run()
                        .exited(2)
                        .err())
                .contains("two columns named a");
        assertThat(compare("d:SELECT 1 ab", "d:SELECT 1 ab, 3 a_b")
                        .run()
                        .exited(2)
                        .err())
                .contains("two columns named a_b");
    }

    @Test
    void columnsThatSteerATargetAreNotComparedAndADeleteIsRefused() throws IOException {
        TestDatabase database = Postgres.shared().newDatabase();
        database.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
        write("connections.yaml", "connections: {d: " + database.yaml() + "}");
        Path workflow = write("wf.yaml", """
    workflow: wf
    parameters: {OP: {default: insert}}
    tasks:
      s:
        session:
          sources: {a: {connection: d, table: t}}
          targets:
            - {connection: d, table: t, mode: data-driven, sql: "SELECT id, $$OP AS _op FROM a"}
            - {file: out, format: csv, header: false, file-name-column: f, sql: "SELECT 'x' AS f, id FROM a"}
    """);
        compare(workflow + ":s:1", "d:t").run().succeeded();
        assertThat(compare(workflow + ":s:1", "d:t", "--param", "OP=delete")
                        .run()
                        .exited(2)
                        .err())
                .contains("deletes rows");
        compare(workflow + ":s:2", write("x", "title\n1\n"), "--read", "skip-rows=1")
                .run()
                .succeeded();
    }
}
