package dev.pawl.powercenter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.pawl.faults.CrashPoints;
import dev.pawl.harness.Artemis;
import dev.pawl.harness.MariaDb;
import dev.pawl.harness.OpenSsh;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestCluster;
import dev.pawl.harness.TestDatabase;
import dev.pawl.v1.Run;
import jakarta.jms.Message;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Imported mappings that need a real database server, broker or file server. */
class ImportedServersTest {
    @RegisterExtension
    final TestCluster cluster = new TestCluster().withCrashPoints();

    @TempDir
    private Path directory;

    private final TestMapping mapping = new TestMapping("m");

    @ParameterizedTest
    @ValueSource(strings = {"postgres", "mariadb"})
    void proceduresAreCalledForEachRowAndAroundTheLoad(String kind) throws IOException {
        TestDatabase database = (kind.equals("postgres") ? Postgres.shared() : MariaDb.shared()).newDatabase();
        database.execute("CREATE TABLE said (n serial, what text)");
        if (kind.equals("postgres")) {
            database.execute(
                    "CREATE PROCEDURE say(t text, n int) LANGUAGE sql AS 'INSERT INTO said (what) VALUES (t || n)'",
                    "CREATE PROCEDURE split(INOUT n int, OUT rest int) LANGUAGE plpgsql AS $$ BEGIN IF n < 0 THEN"
                            + " RAISE 'negative'; END IF; CALL say('row ', n); rest := n % 10; n := n / 10; END $$",
                    "CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql AS 'SELECT 2 * n'");
        } else {
            database.execute(
                    "CREATE PROCEDURE say(t text, n int) INSERT INTO said (what) VALUES (concat(t, n))",
                    "CREATE PROCEDURE split(INOUT n int, OUT rest int) BEGIN IF n < 0 THEN SIGNAL SQLSTATE '45000';"
                            + " END IF; CALL say('row ', n); SET rest = n % 10, n = n DIV 10; END",
                    "CREATE FUNCTION twice(n int) RETURNS int DETERMINISTIC RETURN 2 * n");
        }
        mapping.file("in", "n integer");
        String where = "@Connection Information=db";
        Xml split = mapping.add(
                "Stored Procedure",
                "SPLIT",
                "n integer < SQ_in.n",
                "rest integer",
                "@Stored Procedure Name=split",
                where);
        mapping.add(
                "Stored Procedure",
                "TWICE",
                "RETURN_VALUE integer ~ PORTTYPE=RETURN/OUTPUT",
                "n integer ~ PORTTYPE=INPUT",
                "@Stored Procedure Name=twice",
                where);
        mapping.add(
                "Stored Procedure",
                "AFTER",
                "@Stored Procedure Type=Target Post Load",
                "@Call Text=say(\"it's, done \", 2)",
                where);
        mapping.add(
                "Stored Procedure",
                "BEFORE",
                "@Stored Procedure Type=Source Pre Load",
                "@Call Text=say(before, 1)",
                where);
        mapping.add(
                "Expression",
                "EXP",
                "rest integer < SPLIT.rest",
                "more integer = IIF(rest > 0, :SP.TWICE(rest, PROC_RESULT), -1)");
        mapping.output("out", "n int < SPLIT.n", "more int < EXP.more");
        Trial trial = new Trial(directory);
        trial.connections.put("db", database.yaml());
        trial.write("in.txt", "47", "-1", "30");
        trial.run(mapping.objects);

        assertThat(trial.read("out.out")).containsExactly("4,14", "3,-1");
        assertThat(trial.rejected()).isOne();
        assertThat(database.rows("SELECT what FROM said ORDER BY n"))
                .containsExactly("before1", "row 47", "row 30", "it's, done 2");
        split.with("@Stored Procedure Name=missing");
        assertThatThrownBy(() -> trial.run(mapping.objects)).hasMessageContaining("missing");
    }

    @Test
    void messagesAreReadAndSent() throws Exception {
        mapping.source("orders", null, "BodyText string(99)").with("TYPE=Application Source Qualifier");
        mapping.add(
                "Expression",
                "EXP",
                "body string(99) < SQ_orders.BodyText",
                "loud string(99) = UPPER(body)",
                "size integer = 6 / LENGTH(body)");
        mapping.target("loud", "loud", null, "BodyText string(99) < EXP.loud", "Property_size string(9) < EXP.size");
        mapping.session()
                .add(
                        TestMapping.extension("orders", "JMS Queue Reader"),
                        TestMapping.extension("SQ_orders", "JMS Queue Reader", "@Message Count=3", "@Idle Time=-1"),
                        TestMapping.extension("loud", "JMS Queue Writer"));
        try (Artemis broker = new Artemis()) {
            broker.send("orders", 3, List.of("ab", "", "xyz", "ab")::get);
            Trial trial = new Trial(directory);
            trial.connections.put("Broker", broker.yaml());
            trial.run(mapping.objects);

            List<Message> sent = broker.drain("loud");
            assertThat(Artemis.bodies(sent)).containsExactlyInAnyOrder("AB", "XYZ");
            assertThat(sent.stream().map(message -> assertDoesNotThrow(() -> message.getStringProperty("size"))))
                    .containsExactlyInAnyOrder("3", "2");
        }
    }

    @Test
    void filesOfAnFtpConnectionAreReachedBySftp() throws IOException {
        Path remote = Files.createTempDirectory(OpenSsh.shared().files, "imported");
        Files.writeString(remote.resolve("orders.csv"), "7\n");
        mapping.file("in", "id integer");
        mapping.output("out", "id int < SQ_in.id");
        Function<String, Xml> ftp = name -> new Xml(
                "CONNECTIONREFERENCE",
                "CONNECTIONTYPE=FTP",
                "CONNECTIONNAME=partner",
                "@Remote Filename=" + remote.resolve(name));
        mapping.session()
                .add(
                        TestMapping.extension("in", "File Reader").add(ftp.apply("orders.csv")),
                        TestMapping.extension("out", "File Writer").add(ftp.apply("back.csv")));
        Trial trial = new Trial(directory);
        trial.connections.put("partner", OpenSsh.shared().yaml());
        trial.run(mapping.objects);

        assertThat(remote.resolve("back.csv")).hasContent("7");
        assertThat(trial.notes()).contains("by SFTP, not FTP");
    }

    @Test
    void importedLoadIsExactThroughAKillOfItsNodeAndSaysWhatItRejected() throws IOException {
        TestDatabase database = Postgres.shared().newDatabase();
        database.execute("CREATE TABLE fact (sk bigint, id int)");
        mapping.file("in", "id integer");
        mapping.add("Sequence", "SEQ", "NEXTVAL bigint");
        mapping.target("fact", "fact", null, "sk bigint < SEQ.NEXTVAL", "id int < SQ_in.id");
        mapping.session("@Recovery Strategy=Fail task and continue workflow");
        mapping.objects.add(
                new Xml("WORKFLOW", "NAME=wf", "@Enable HA recovery=NO", "@Automatically recover terminated tasks=NO")
                        .add(
                                new Xml("TASKINSTANCE", "NAME=Start", "TASKTYPE=Start"),
                                new Xml("TASKINSTANCE", "NAME=m", "TASKNAME=m", "TASKTYPE=Session", "REUSABLE=YES"),
                                new Xml("WORKFLOWLINK", "FROMTASK=Start", "TOTASK=m")));
        Files.writeString(directory.resolve("export.xml"), Xml.export("f", mapping.objects));
        Files.write(
                directory.resolve("in.txt"),
                Stream.concat(Stream.of("bad"), IntStream.rangeClosed(1, 50_000).mapToObj(Integer::toString))
                        .toList());
        Map<String, String> files = new HashMap<>();
        Trial.convert(directory).files().forEach((name, text) -> files.put(name.substring("f/".length()), text));
        files.put("connections.yaml", "connections: {Target: " + database.yaml() + "}");
        cluster.start(2).deploy("f", files);
        cluster.arm("load.after-commit", 1, CrashPoints.Action.PAUSE);
        long id = cluster.startRun("f/wf");
        cluster.kill(cluster.awaitPaused("load.after-commit"));

        Run run = cluster.client().await(id);
        assertThat(run.getTasks(0).getAttemptsCount()).isEqualTo(2);
        assertThat(database.value(
                        "SELECT concat_ws(' ', count(*), count(DISTINCT id), count(*) FILTER (WHERE sk <> id))"
                                + " FROM fact"))
                .isEqualTo("50000 50000 0");
        assertThat(cluster.pawl("status", id)
                        .run()
                        .succeeded()
                        .out()
                        .lines()
                        .findFirst()
                        .orElseThrow())
                .contains("SUCCEEDED", "1 row was rejected");
        assertThat(cluster.pawl("runs").run().succeeded().out()).contains("1 row was rejected");
    }
}
