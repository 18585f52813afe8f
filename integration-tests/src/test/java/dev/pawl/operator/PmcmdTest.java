package dev.pawl.operator;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.client.Login;
import dev.pawl.client.pmcmd.Pmcmd;
import dev.pawl.harness.Command;
import dev.pawl.harness.Command.Outcome;
import dev.pawl.harness.TestCluster;
import dev.pawl.ids.RunId;
import dev.pawl.v1.CreateTokenRequest;
import dev.pawl.v1.CreateUserRequest;
import dev.pawl.v1.EndRunRequest;
import dev.pawl.v1.Grant;
import dev.pawl.v1.Role;
import dev.pawl.v1.User;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Scripts run the real launcher. The many single commands run its code in this process, to save their start-up. */
class PmcmdTest {
    private static final String CONNECT = " -sv pawl -d local -uv PM_USER -pv PM_PASSWORD ";

    private static final String WORKFLOWS = """
            {workflow: wf_ok, concurrent: by-instance, tasks: {a: {command: 'true'}}}
            {workflow: wf_twice, tasks: {a: {command: 'true'}}}
            {workflow: wf_bad, tasks: {a: {command: exit 7}}}
            {workflow: wf_held, tasks: {a: {wait: {file: never}}}}
            {workflow: wf_job, tasks: {a: {command: echo a >> job}, b: {after: [a], command: cat job.ok}}}
            {workflow: wf_pair, tasks: {a: {command: cat pair.ok}, b: {command: cat pair.ok}}}
            {workflow: wf_pause, recovery: {suspend-on-error: true}, tasks: {a: {command: cat pause.ok}}}
            {workflow: wf_cron, schedule: {cron: '0 2 29 2 *'}, tasks: {a: {command: 'true'}}}
            {workflow: wf_param, parameters: {CITY: {type: string}}, tasks: {a: {command: echo $CITY > city}}}
            {workflow: wf_load, tasks: {make: {command: (echo n; seq 3) > in.csv}, wl: {after: [make], \
            worklet: {tasks: {s_copy: {session: {sources: {a: {file: in.csv}}, targets: [{file: out.csv}]}}}}}}}
            """;

    @RegisterExtension
    static final TestCluster cluster = new TestCluster();

    private static Path work;
    private static Map<String, String> environment;

    @BeforeAll
    static void start() {
        work = cluster.start(1).deploy("sales", files(WORKFLOWS));
        cluster.deploy("other", files("{workflow: wf_twice, tasks: {a: {command: 'true'}}}"));
        Login login = cluster.profile().login();
        environment = Map.of(
                "INFA_DOMAINS_FILE",
                cluster.domainsFile().toString(),
                "PM_USER",
                login.user(),
                "PM_PASSWORD",
                login.secret(),
                "EMPTY",
                "");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0  | startworkflow $C -f sales -wait wf_ok
            0  | STARTWORKFLOW -WAIT -folder sales -usd Native -rin today $C wf_ok
            0  | startworkflow -sv PAWL -uservar PM_USER -passwordvar PM_PASSWORD -wait wf_ok
            0  | pingservice -sv pawl -d local
            0  | getserviceproperties $C
            0  | getrunningsessionsdetails $C
            0  | version
            0  | help startworkflow
            1  | pingservice -sv production -d local
            1  | pingservice -sv pawl -d elsewhere
            2  | startworkflow $C -f sales wf_none
            2  | startworkflow $C -f none wf_ok
            2  | stopworkflow $C -f sales wf_none
            2  | starttask $C -f sales -w wf_ok none
            2  | getworkflowdetails $C -f sales -wfrunid 999999 wf_ok
            3  | startworkflow $C -f sales -wait wf_bad
            3  | stopworkflow $C -f sales wf_cron
            3  | abortworkflow $C -f sales wf_cron
            4  | launch wf_ok
            4  | startworkflow $C -f sales
            4  | startworkflow $C -f sales -wait -nowait wf_ok
            4  | startworkflow $C -f sales -wfrunid 1 wf_ok
            4  | startworkflow $C -t soon wf_ok
            4  | starttask $C -f sales a
            7  | startworkflow -sv pawl -uv PM_USER -p wrong -f sales wf_ok
            7  | startworkflow $C -usd Corporate -f sales wf_ok
            12 | recoverworkflow $C -f sales wf_cron
            13 | startworkflow -uv EMPTY -pv PM_PASSWORD wf_ok
            14 | startworkflow -uv PM_USER -pv EMPTY wf_ok
            15 | startworkflow -uv UNSET -pv PM_PASSWORD wf_ok
            16 | startworkflow -uv PM_USER -pv UNSET wf_ok
            17 | startworkflow $C -lpf /no/such/file wf_param
            17 | startworkflow $C -paramfile /no/such/file wf_param
            18 | startworkflow $C wf_param
            22 | startworkflow $C wf_twice
            23 | gettaskdetails $C -w wf_cron a
            """)
    void givesTheCodeThatScriptsExpect(int code, String line) throws IOException {
        Outcome outcome = pmcmd(line).exited(code);
        assertThat(outcome.out().contains("\nERROR: ")).isEqualTo(code != 0);
        assertThat(outcome.out()).doesNotContain(environment.get("PM_PASSWORD"));
    }

    @Test
    void wrapperScriptsReadCodesAndLabels() {
        Outcome outcome = script("""
                pmcmd startworkflow -sv pawl -d local -u "$PM_USER" -p "$PM_PASSWORD" -f sales -wait wf_load > log
                echo "code $?"
                sed -n 's/.*run id \\[[0-9]*\\] started successfully.*/has a run id/p' log
                date -d "$(sed -n 's/^Completed at //p' log)" > /dev/null && echo "has a date"
                pmcmd getworkflowdetails -s "$ADDRESS" -uv PM_USER -pv PM_PASSWORD wf_load > details
                grep 'Workflow run status' details | awk '{print $4}'
                grep 'Workflow run status' details | cut -d'[' -f2 | cut -d']' -f1
                grep 'Workflow run status' details | cut -d: -f2
                pmcmd getsessionstatistics -sv pawl -uv PM_USER -pv PM_PASSWORD -w wf_load s_copy > statistics
                grep 'Target success rows' statistics
                grep -A 21 -m 1 '^Partition' statistics | sed -n '15p;22s/:.*//p'
                pmcmd startworkflow -sv pawl -uv PM_USER -pv PM_PASSWORD -wait wf_bad 2> /dev/null | grep ERROR:
                pmcmd <<END | grep '^Task run status'
                connect -sv pawl -d local -uv PM_USER -pv PM_PASSWORD
                setfolder "sales"
                setwait
                startworkflow wf_twice
                gettaskdetails -w wf_twice a
                exit
                END
                """);
        assertThat(outcome.succeeded().out().lines())
                .containsExactly(
                        "code 0",
                        "has a run id",
                        "has a date",
                        "[Succeeded]",
                        "Succeeded",
                        " [Succeeded]",
                        "Target success rows: [3]",
                        "Applied rows: [3]",
                        "End time",
                        "ERROR: Workflow [wf_bad]: Execution failed.",
                        "Task run status: [Succeeded]");
    }

    @Test
    void pipedFailureIsNotHiddenByALaterSuccess() throws IOException {
        pmcmd("", environment, "connect" + CONNECT + "\r\nstartworkflow -wait wf_bad\r\nshowsettings\r\n")
                .exited(3);
    }

    @Test
    void olderRunThatWasRecoveredLastIsTheOneThatAWaitMeans() throws IOException {
        Path other = cluster.deploy("late", files("{workflow: wf_late, tasks: {a: {command: cat late.ok}}}"));
        long old = cluster.client().await(cluster.startRun("late/wf_late")).getId();
        Files.createFile(other.resolve("late.ok"));
        IntStream.range(0, 60).forEach(any -> cluster.client().await(cluster.startRun("late/wf_late")));
        Files.delete(other.resolve("late.ok"));
        pmcmd("waitworkflow $C wf_late").succeeded();

        pmcmd("recoverworkflow $C -wait -wfrunid " + old + " wf_late").exited(3);
        pmcmd("waitworkflow $C wf_late").exited(3);
        cluster.client().discardRun(EndRunRequest.newBuilder().setRunId(old).build());
        TestCluster.await("the history")
                .until(() -> cluster.storage().history().find(new RunId(old)).isPresent());
        assertThat(pmcmd("getworkflowdetails $C wf_late").out()).contains("run id [" + old + "]");
    }

    @Test
    void secondStartIsRefusedAndStopThenRecoverWork() throws IOException {
        pmcmd("startworkflow $C wf_held").succeeded();
        pmcmd("startworkflow $C wf_held").exited(3);
        pmcmd("recoverworkflow $C wf_held").exited(12);
        assertThat(pmcmd("getservicedetails $C -running").out()).contains("Workflow: [wf_held]");
        pmcmd("stopworkflow $C wf_held").succeeded();
        assertThat(pmcmd("getworkflowdetails $C wf_held").out()).contains("Workflow run status: [Stopped]");
        pmcmd("waitworkflow $C wf_held").exited(3);
        pmcmd("recoverworkflow $C wf_held").succeeded();
        pmcmd("aborttask $C -w wf_held a").succeeded();
        assertThat(pmcmd("gettaskdetails $C -w wf_held a").out()).contains("Task run status: [Aborted]");
    }

    @Test
    void rerunOfAJobRecoversItsRunAndTheNextJobStartsAnother() throws IOException {
        Map<String, String> monday = new HashMap<>(environment);
        monday.put("PAWL_REQUEST_ID", "monday");
        pmcmd("startworkflow $C -wait wf_job", monday, "").exited(3);
        Files.createFile(work.resolve("job.ok"));
        pmcmd("startworkflow $C -wait wf_job", monday, "").succeeded();
        pmcmd("startworkflow $C -wait wf_job", monday, "").succeeded();
        assertThat(work.resolve("job")).hasContent("a");
        pmcmd("startworkflow $C -wait wf_bad", monday, "").exited(3);

        monday.put("PAWL_REQUEST_ID", "tuesday");
        pmcmd("startworkflow $C -wait wf_job", monday, "").succeeded();
        assertThat(work.resolve("job")).hasContent("a\na");
    }

    @Test
    void rerunScriptSeesEachTaskOfItsOwnLastRun() throws IOException {
        pmcmd("startworkflow $C -wait wf_pair").exited(3);
        Files.createFile(work.resolve("pair.ok"));
        pmcmd("starttask $C -w wf_pair -wait a").succeeded();
        assertThat(pmcmd("gettaskdetails $C -w wf_pair a").out()).contains("Task run status: [Succeeded]");
        assertThat(pmcmd("gettaskdetails $C -w wf_pair b").out()).contains("Task run status: [Failed]");
        pmcmd("starttask $C -w wf_pair -recovery -wait b").succeeded();
        pmcmd("waittask $C -w wf_pair b").succeeded();
    }

    @Test
    void waitOutlastsASuspension() throws IOException {
        try (Command.Running waiting = withEnvironment(Command.pmcmd(words("startworkflow $C -wait wf_pause")))
                .start()) {
            await("the suspension")
                    .until(() -> pmcmd("getworkflowdetails $C wf_pause").out().contains("[Suspended]"));
            Files.createFile(work.resolve("pause.ok"));
            pmcmd("recoverworkflow $C wf_pause").succeeded();
            waiting.await().succeeded();
        }
    }

    @Test
    void parameterFilesAreReadOnEitherSide() throws IOException {
        Path file = Files.writeString(work.resolve("p.txt"), "[sales.WF:wf_param]\r\n$$CITY=Oslo\r\n");
        pmcmd("startworkflow $C -wait -lpf " + file + " wf_param").succeeded();
        assertThat(work.resolve("city")).hasContent("Oslo");
        Files.writeString(file, "[GLOBAL]\n$$CITY=Lima\n");
        pmcmd("startworkflow $C -wait -paramfile " + file + " wf_param").succeeded();
        assertThat(work.resolve("city")).hasContent("Lima");
    }

    @Test
    void scheduleGoesOffAndOnAndDatesFollowTheirFormat() throws IOException {
        pmcmd("unscheduleworkflow $C wf_cron").succeeded();
        assertThat(pmcmd("getworkflowdetails $C wf_cron").out()).contains("Workflow run status: [Unscheduled]");
        pmcmd("scheduleworkflow $C wf_cron").succeeded();
        Map<String, String> formatted = new HashMap<>(environment);
        formatted.put("INFATOOL_DATEFORMAT", "DD/MM HH24:MI");
        assertThat(pmcmd("getservicedetails $C -scheduled", formatted, "").out())
                .contains("Workflow run status: [Scheduled]", "Schedule time: [29/02 02:00]");
    }

    @Test
    void tokenStandsInForAPasswordAndRolesCount() throws IOException {
        cluster.client()
                .createUser(CreateUserRequest.newBuilder()
                        .setUser(User.newBuilder()
                                .setName("agent")
                                .addGrants(Grant.newBuilder()
                                        .setRole(Role.OPERATOR)
                                        .setFolder("other")))
                        .build());
        String token = cluster.client()
                .createToken(CreateTokenRequest.newBuilder()
                        .setUser("agent")
                        .setName("test")
                        .build())
                .getSecret();
        String start = "startworkflow -u agent -p " + token + " -wait ";
        pmcmd(start + "wf_twice").succeeded();
        pmcmd(start + "-f sales wf_twice").exited(8);
        pmcmd(start + "-osprofile root wf_twice").exited(8);
    }

    private static Map<String, String> files(String oneWorkflowALine) {
        return oneWorkflowALine
                .lines()
                .collect(Collectors.toMap(line -> line.split("[ ,]")[1] + ".yaml", line -> line));
    }

    private static Outcome script(String text) {
        return withEnvironment(Command.of("sh", "-c", text))
                .env("PATH", Command.PMCMD.getParent() + ":" + System.getenv("PATH"))
                .env("ADDRESS", cluster.process("node1").address())
                .in(work)
                .run();
    }

    private static Command withEnvironment(Command command) {
        environment.forEach(command::env);
        return command;
    }

    private static Outcome pmcmd(String line) throws IOException {
        return pmcmd(line, environment, "");
    }

    private static Outcome pmcmd(String line, Map<String, String> variables, String input) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        int code = Pmcmd.run(
                words(line),
                variables,
                new ByteArrayInputStream(input.getBytes(StandardCharsets.UTF_8)),
                new PrintStream(out));
        return new Outcome(words(line), code, out.toString(StandardCharsets.UTF_8), "");
    }

    private static List<String> words(String line) {
        return line.isEmpty() ? List.of() : List.of(line.replace("$C", CONNECT).split(" +"));
    }

    @Test
    void scriptsAndParameterFilesInACodePageAreReadAndAnsweredInIt() throws IOException {
        Files.writeString(work.resolve("latin.txt"), "[Global]\n$$CITY=Köln €\n", Charset.forName("windows-1252"));
        script("""
    export INFA_CODEPAGENAME=MS1252
    pmcmd startworkflow -uv PM_USER -pv PM_PASSWORD -wait -lpf latin.txt wf_param
    pmcmd startworkflow -uv PM_USER -pv PM_PASSWORD "$(printf 'wf_\\200')" > latin.out
    true
    """).succeeded();
        assertThat(work.resolve("city")).usingCharset(StandardCharsets.UTF_8).hasContent("Köln €");
        assertThat(Files.readString(work.resolve("latin.out"), Charset.forName("windows-1252")))
                .contains("wf_€");
    }

    @Test
    void nodeThatFallsSilentInAWaitIsATimeoutAndAContinuousRunIsNotRecovered() throws IOException {
        cluster.deploy(
                "feeds", files("{workflow: wf_ever, schedule: {continuous: true}, tasks: {a: {wait: {file: never}}}}"));
        pmcmd("scheduleworkflow $C wf_ever").succeeded();
        await("its run")
                .until(() -> pmcmd("getworkflowdetails $C wf_ever").out().contains("run status: [Running]"));
        pmcmd("recoverworkflow $C wf_ever").exited(19);
        try (Command.Running waiting = withEnvironment(Command.pmcmd(words("waitworkflow $C -t 1 wf_ever")))
                .start()) {
            await("the wait").until(() -> waiting.out().contains("Connected"));
            cluster.freeze("node1");
            try {
                waiting.await().exited(9);
            } finally {
                cluster.thaw("node1");
            }
        }
        pmcmd("unscheduleworkflow $C wf_ever").succeeded();
        pmcmd("abortworkflow $C wf_ever").succeeded();
    }
}
