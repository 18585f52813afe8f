package dev.pawl.schedulers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.Soap;
import dev.pawl.harness.TestCluster;
import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HubTest {
    private static final String WORKFLOWS = """
        {workflow: wf_ok, concurrent: true, tasks: {a: {command: echo "<hello> & bye"}}}
        {workflow: wf_bad, tasks: {a: {command: echo a >> bad}, b: {after: [a], command: cat bad.ok}}}
        {workflow: wf_held, tasks: {a: {wait: {file: never}}}}
        {workflow: wf_parts, tasks: {a: {command: exit 1}, \
        w: {after: [a], worklet: {tasks: {b: {command: echo b >> parts}}}}}}
        {workflow: wf_city, parameters: {CITY: {default: none}}, tasks: {a: {command: echo "$CITY" > city}}}
        {workflow: wf_many, concurrent: true, parameters: {RC: {default: "1"}}, tasks: {a: {command: exit $RC}}}
        {workflow: wf_cron, schedule: {cron: "0 2 29 2 *"}, tasks: {a: {command: 'true'}}}
        {workflow: wf_load, tasks: {s: {session: {sources: {a: {file: in.csv}}, targets: [{file: out.csv}]}}}}
        {workflow: wf_where, parameters: {PMStorageDir: {default: none}}, \
        tasks: {a: {command: echo "$PMStorageDir" > where}}}
        """;

    @RegisterExtension
    static final TestCluster cluster = new TestCluster();

    private static Path work;
    private static Soap hub;

    @BeforeAll
    static void start() {
        cluster.set("services", "IS_ASCII=node2")
                .set("service-variables", "PMRootDir=/infa, IS_ASCII.PMStorageDir=$PMRootDir/ascii");
        work = cluster.start(2)
                .deploy(
                        "sales",
                        WORKFLOWS
                                .lines()
                                .collect(Collectors.toMap(line -> line.split("[ ,]")[1] + ".yaml", line -> line)));
        hub = logIn("admin", cluster.profile().login().secret());
    }

    @Test
    void loginIsGivenTwiceHonouredByEveryNodeAndEndedByLogout() {
        Soap.Answer answer = Soap.tryLogIn(
                        hub.address(),
                        "admin",
                        cluster.profile().login().secret(),
                        "<userNameSpace>Native</userNameSpace>")
                .done();
        assertThat(answer.xml()).containsPattern("<soapenv:Body>\\s+<ns1:LoginReturn");
        assertThat(answer.text("SessionId")).isEqualTo(answer.text("LoginReturn"));
        Soap other = new Soap(cluster.process("node2").httpAddress(), answer.text("SessionId"));
        assertThat(other.call("GetAllFolders", "").done().all("Name")).containsExactly("sales");
        other.call("Logout", "").done();

        Soap.Answer ended = new Soap(hub.address(), other.session()).call("GetAllFolders", "");
        assertThat(List.of(ended.fault(), ended.text("faultcode"), ended.text("ErrorCode")))
                .containsExactly("Session ID is not valid.", "Server", "WSH_95064");
        assertThat(Soap.tryLogIn(hub.address(), "admin", "wrong", "").fault()).contains("password is wrong");
        assertThat(cluster.pawl("user", "list").run().succeeded().out()).doesNotContain(".hub");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        <DIServiceInfo><ServiceName>PAWL</ServiceName></DIServiceInfo>                                     | none
        <IsAbort>False</IsAbort><Reason></Reason><Key><Key/><mustUse>False</mustUse></Key><RequestMode/>   | none
        <WorkflowRunId></WorkflowRunId><WorkflowRunInstanceName xsi:nil='true'/><OSUser/>                  | none
        <Parameters><Parameters><Scope xsi:nil='true'/><Name xsi:nil='true'/></Parameters></Parameters>    | none
        <ParameterFileName/><Parameters><Parameters><Scope>gLoBal</Scope>$$CITY=Oslo</Parameters></Parameters> | Oslo
        <Parameters><Parameter><Scope>sales.WF:wf_city</Scope>$$CITY=Köln</Parameter></Parameters>         | Köln
        <ParameterFileName>city.txt</ParameterFileName>                                                    | Lima
        """)
    void startTakesWhatClientsSend(String fields, String city) throws IOException {
        Files.deleteIfExists(work.resolve("city"));
        Files.writeString(work.resolve("city.txt"), "[Global]\n$$CITY=Lima\n");
        hub.call(
                        "StartWorkflow",
                        "wf_city",
                        fields.replaceAll("(\\$\\$CITY)=([^<]*)", "<Name>$1</Name><Value>$2</Value>")
                                .replace("city.txt", work.resolve("city.txt").toString()))
                .done();
        hub.call("WaitTillWorkflowComplete", "wf_city", "<WorkflowRunId/>").done();
        assertThat(work.resolve("city")).usingCharset(StandardCharsets.UTF_8).hasContent(city);
    }

    @Test
    void headersAndAddressesAreReadLeniently() throws IOException {
        String padded = "<c:Context xmlns:c='http://www.informatica.com/'><c:SessionId> " + hub.session()
                + " </c:SessionId></c:Context>";
        assertThat(hub.post("DataIntegration?WSDL", Soap.envelope(padded, "PingDIServer", ""))
                        .done()
                        .text("PingDIServerReturn"))
                .isEqualTo("ALIVE");
        assertThat(hub.post("Metadata", Soap.envelope("", "GetAllRepositories", ""))
                        .done()
                        .all("Name"))
                .containsExactly("pawl");
        String request = Soap.envelope(padded, "GetAllDIServers", "");
        try (Socket socket =
                new Socket("127.0.0.1", Integer.parseInt(hub.address().split(":")[1]))) {
            socket.setSoTimeout(30_000);
            socket.getOutputStream()
                    .write(("POST /wsh/services/BatchServices/Metadata HTTP/1.0\r\nContent-Length: " + request.length()
                                    + "\r\n\r\n" + request)
                            .getBytes(StandardCharsets.UTF_8));
            assertThat(new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                    .contains(" 200 ", "<Name>pawl</Name>", "<Name>IS_ASCII</Name>");
        }
    }

    @Test
    void faultsNameTheirCause() throws IOException {
        assertThat(hub.call("StartWorkflow", "", "").text("ErrorCode")).isEqualTo("WSH_95002");
        assertThat(hub.call("StartWorkflow", "wf_none", "").fault()).contains("wf_none");
        assertThat(hub.call(
                                "StartWorkflow",
                                "wf_city",
                                "<Parameters><Parameters><Scope>sales.WF:wf_ok</Scope><Name>$$CITY</Name>"
                                        + "<Value>x</Value></Parameters></Parameters>")
                        .fault())
                .contains("names no part of this workflow");
        assertThat(hub.call("DeleteFolder", "").fault()).contains("no operation DeleteFolder");
        assertThat(hub.call("PingDIServer", "<DIServiceInfo><ServiceName>IS_PROD</ServiceName></DIServiceInfo>")
                        .fault())
                .contains("Unable to establish connection");
        assertThat(hub.call(
                                "StartWorkflow",
                                "wf_city",
                                "<ParameterFileName>a</ParameterFileName><Parameters><Parameters>"
                                        + "<Name>$$CITY</Name><Value>x</Value></Parameters></Parameters>")
                        .fault())
                .contains("not both");
        Path kept = Files.writeString(work.resolve("kept"), "not-to-be-seen");
        Soap.Answer entity = hub.post(
                "Metadata",
                "<!DOCTYPE a [<!ENTITY e SYSTEM '" + kept.toUri() + "'>]>"
                        + Soap.envelope(
                                "<Context><SessionId>" + hub.session() + "</SessionId></Context>",
                                "GetAllWorkflows",
                                "<Name>&e;</Name>"));
        assertThat(entity.fault()).doesNotContain("not-to-be-seen");
        assertThat(entity.text("faultcode")).isEqualTo("Client");
    }

    @Test
    void failureIsAFaultOfTheWaitAndARecoveryGoesOnFromIt() throws IOException {
        String run = hub.call("StartWorkflowEx", "wf_bad", "").done().text("RunId");
        assertThat(hub.call("WaitTillWorkflowComplete", "wf_bad", "").fault()).contains("[" + run + "]", "failed");
        assertThat(hub.call("WaitTillTaskComplete", "wf_bad", "<TaskInstancePath>b</TaskInstancePath>")
                        .fault())
                .contains("Task [b]");
        Soap.Answer details = hub.call("GetWorkflowDetails", "wf_bad", "").done();
        assertThat(List.of(
                        details.text("WorkflowRunStatus"), details.text("RunErrorCode"), details.text("WorkflowRunId")))
                .containsExactly("FAILED", "36331", run);
        assertThat(details.all("UTCTime")).hasSize(2).doesNotContain("0");

        Files.createFile(work.resolve("bad.ok"));
        hub.call("RecoverWorkflow", "wf_bad", "").done();
        hub.call("WaitTillWorkflowComplete", "wf_bad", "<WorkflowRunId>" + run + "</WorkflowRunId>")
                .done();
        assertThat(hub.call("GetWorkflowDetails", "wf_bad", "").text("RunErrorCode"))
                .isEqualTo("0");
        assertThat(work.resolve("bad")).hasContent("a");
    }

    @Test
    void runIsMonitoredStoppedResumedAndAborted() {
        hub.call("StartWorkflow", "wf_held", "").done();
        assertThat(hub.call("MonitorDIServer", "<MonitorMode>RUNNING</MonitorMode>")
                        .done()
                        .all("WorkflowName"))
                .contains("wf_held")
                .doesNotContain("wf_cron");
        hub.call("StopWorkflow", "wf_held", "<IsAbort>False</IsAbort>").done();
        assertThat(hub.call("WaitTillWorkflowComplete", "wf_held", "").fault()).contains("stopped");
        hub.call("ResumeWorkflow", "wf_held", "").done();
        hub.call("StopTask", "wf_held", "<TaskInstancePath>a</TaskInstancePath><IsAbort>True</IsAbort>")
                .done();
        hub.call("WaitTillWorkflowComplete", "wf_held", "").fault();
        assertThat(hub.call("GetTaskDetails", "wf_held", "<TaskInstancePath>a</TaskInstancePath>")
                        .done()
                        .text("TaskRunStatus"))
                .isEqualTo("ABORTED");
    }

    @Test
    void tasksAreListedAndStartedByTheirPath() {
        assertThat(hub.call("GetAllWorkflows", "<Name>sales</Name>").done().all("Name"))
                .hasSize(9)
                .contains("wf_parts");
        String listing =
                "<WorkflowInfo><Name>wf_parts</Name><FolderName>sales</FolderName></WorkflowInfo><Depth>%d</Depth>";
        assertThat(hub.call("GetAllTaskInstances", listing.formatted(1)).done().all("Name"))
                .containsExactly("a", "w");
        assertThat(hub.call("GetAllTaskInstances", listing.formatted(2)).done().all("Type"))
                .containsExactly("Command", "Worklet", "Command");
        hub.call("StartTask", "wf_parts", "<TaskInstancePath>w.b</TaskInstancePath>")
                .done();
        hub.call("WaitTillWorkflowComplete", "wf_parts", "").done();
        hub.call("StartWorkflowFromTask", "wf_parts", "<TaskInstancePath>w</TaskInstancePath>")
                .done();
        hub.call("WaitTillWorkflowComplete", "wf_parts", "").done();
        assertThat(work.resolve("parts")).hasContent("b\nb");
        assertThat(hub.call("GetTaskDetailsEx", "wf_parts", "<TaskInstancePath>w.b</TaskInstancePath>")
                        .done()
                        .text("WorkletInstanceName"))
                .isEqualTo("w");
        assertThat(hub.call("GetWorkflowDetailsEx", "wf_parts", "").done().all("TaskType"))
                .contains("WORKLET_TASK", "COMMAND_TASK");
    }

    @Test
    void scheduleIsSwitched() {
        hub.call("UnscheduleWorkflow", "wf_cron", "").done();
        assertThat(hub.call("GetWorkflowDetails", "wf_cron", "").text("WorkflowRunStatus"))
                .isEqualTo("UNSCHEDULED");
        hub.call("ScheduleWorkflow", "wf_cron", "").done();
        assertThat(hub.call("MonitorDIServer", "<MonitorMode>SCHEDULED</MonitorMode>")
                        .all("WorkflowRunStatus"))
                .containsExactly("SCHEDULED");
    }

    @Test
    void sessionsHaveStatisticsAndLogsHaveTheShapeThatClientsParse() throws IOException {
        Files.writeString(work.resolve("in.csv"), "id\n1\n2\n3\n");
        String task = "<TaskInstancePath>s</TaskInstancePath>";
        for (String workflow : List.of("wf_load", "wf_ok")) {
            hub.call("StartWorkflow", workflow, "").done();
            hub.call("WaitTillWorkflowComplete", workflow, "").done();
        }
        assertThat(hub.call("GetSessionStatistics", "wf_load", task).done().text("NumTgtSuccessRows"))
                .isEqualTo("3");
        assertThat(hub.call("GetSessionPerformanceData", "wf_load", task).done().all("CounterValue"))
                .contains("3");
        String log = hub.call("GetSessionLog", "wf_load", task + "<Timeout>5</Timeout>")
                .done()
                .text("Buffer");
        assertThat(log.lines())
                .hasSizeGreaterThan(2)
                .allMatch(line -> line.matches("INFO : \\w{3} \\w{3} \\d\\d [\\d:]{8} \\d{4} \\[\\w+] : s .*"));
        String handle = hub.call("StartSessionLogFetch", "wf_load", task).done().text("StartSessionLogFetchReturn");
        Soap.Answer segment = hub.call("GetNextLogSegment", "<LogHandle>" + handle + "</LogHandle><TimeOut>5</TimeOut>")
                .done();
        assertThat(List.of(segment.text("Buffer"), segment.text("EndOfLog"))).containsExactly(log, "true");
        assertThat(hub.call("GetWorkflowLog", "wf_ok", "").done().text("Buffer"))
                .contains("&lt;hello&gt; &amp; bye");
    }

    @Test
    void rolesAndTheAuditTrailAreThoseOfEveryCall() {
        cluster.pawl("user", "add", "watcher", "viewer", "--no-password").run().succeeded();
        Soap watcher = logIn(
                "watcher",
                cluster.pawl("token", "create", "hub", "--user", "watcher")
                        .run()
                        .succeeded()
                        .out()
                        .strip());
        assertThat(watcher.call("GetDIServerProperties", "<ServiceName>pawl</ServiceName>")
                        .done()
                        .text("Repositoryname"))
                .isEqualTo("pawl");
        assertThat(watcher.call("StartWorkflow", "wf_ok", "").text("ErrorCode")).isEqualTo("PAWL_NOT_PERMITTED");
        assertThat(cluster.pawl("audit").run().succeeded().out()).containsPattern("watcher.*StartRun.*NOT_PERMITTED");
    }

    @Test
    void serviceHasItsOwnNodesAndVariables() {
        Soap ascii = logIn("admin", cluster.profile().login().secret());
        ascii.call("InitializeDIServerConnection", "<DIServerName>is_ascii</DIServerName>")
                .done();
        for (int turn = 0; turn < 4; turn++) {
            long run = Long.parseLong(
                    ascii.call("StartWorkflowEx", "wf_where", "").done().text("RunId"));
            ascii.call("WaitTillWorkflowComplete", "wf_where", "").done();
            assertThat(cluster.client().getRun(run).getTasks(0).getAttempts(0).getNode())
                    .isEqualTo("node2");
        }
        assertThat(work.resolve("where")).hasContent("/infa/ascii");
        Command.pmcmd("startworkflow", "-sv", "pawl", "-wait", "wf_where")
                .env("PAWL_PROFILE", cluster.profileFile())
                .run()
                .succeeded();
        assertThat(work.resolve("where")).hasContent("/infa/Storage");
        Command.pmcmd("startworkflow", "-sv", "IS_ASCII", "-wait", "wf_where")
                .env("PAWL_PROFILE", cluster.profileFile())
                .run()
                .succeeded();
        assertThat(work.resolve("where")).hasContent("/infa/ascii");
    }

    private static Soap logIn(String user, String password) {
        return Soap.logIn(cluster.process("node1").httpAddress(), user, password, "");
    }

    @Test
    void damagedRequestsAreAnsweredOrRefusedAndNeverAFaultInPawl() {
        String whole = Soap.envelope(
                "<Context><SessionId>" + hub.session() + "</SessionId></Context>",
                "GetWorkflowDetails",
                "<FolderName>sales</FolderName><WorkflowName>wf_ok</WorkflowName><WorkflowRunId>1</WorkflowRunId>");
        List<String> pieces = List.of(
                "",
                "<",
                "&",
                "&#0;",
                "<a/>",
                "-",
                "99999999999999999999",
                "/",
                "é",
                "<![CDATA[<]]>",
                "<a>".repeat(5000));
        Random random = new Random(19);
        Set<Integer> statuses = new HashSet<>();
        for (int turn = 0; turn < 300; turn++) {
            int at = turn % 2 == 0
                    ? random.nextInt(whole.length())
                    : whole.indexOf('>', random.nextInt(whole.length())) + 1;
            String request = whole.substring(0, at)
                    + pieces.get(random.nextInt(pieces.size()))
                    + whole.substring(Math.min(whole.length(), at + random.nextInt(2)));
            Soap.Answer answer = hub.post("DataIntegration", request);
            assertThat(answer.xml()).as(request).contains("<soapenv:Body>").doesNotContain("PAWL_INTERNAL_FAULT");
            statuses.add(answer.status());
        }
        assertThat(statuses).contains(500);
    }

    @Test
    void runThatIsNotNumberedIsNeverTakenForThatOfAnotherInstanceOrService() {
        String succeeds = "<Parameters><Parameters><Name>$$RC</Name><Value>0</Value></Parameters></Parameters>";
        String ascii = "<DIServiceInfo><ServiceName>IS_ASCII</ServiceName></DIServiceInfo>";
        String named = "<WorkflowRunInstanceName>B</WorkflowRunInstanceName>";
        String failed = ended("");
        ended(ascii + succeeds);
        assertThat(hub.call("WaitTillWorkflowComplete", "wf_many", "").fault()).contains("[" + failed + "]");
        hub.call("WaitTillWorkflowComplete", "wf_many", ascii).done();
        hub.call("StartWorkflow", "wf_many", succeeds + named).done();
        hub.call("WaitTillWorkflowComplete", "wf_many", named).done();
        for (String operation : List.of("WaitTillWorkflowComplete", "GetWorkflowDetails", "RecoverWorkflow")) {
            assertThat(hub.call(operation, "wf_many", "").text("ErrorCode")).isEqualTo("PAWL_AMBIGUOUS");
        }

        ended(succeeds);
        hub.call("RecoverWorkflow", "wf_many", "<WorkflowRunId>" + failed + "</WorkflowRunId>")
                .done();
        hub.call("WaitTillWorkflowComplete", "wf_many", "<WorkflowRunId>" + failed + "</WorkflowRunId>")
                .fault();
        assertThat(hub.call("WaitTillWorkflowComplete", "wf_many", "").fault()).contains("[" + failed + "]");

        String last = ended("");
        assertThat(hub.call("StartWorkflow", "wf_many", ascii + "<RequestMode>RECOVERY</RequestMode>")
                        .fault())
                .contains("run " + last + ", which belongs to the service pawl");
        hub.call("StartTask", "wf_many", succeeds + "<TaskInstancePath>a</TaskInstancePath>")
                .done();
        hub.call("WaitTillTaskComplete", "wf_many", "<TaskInstancePath>a</TaskInstancePath>")
                .done();
        hub.call("RecoverWorkflow", "wf_many", succeeds).done();
        hub.call("WaitTillWorkflowComplete", "wf_many", "<WorkflowRunId>" + last + "</WorkflowRunId>")
                .done();
    }

    @Test
    void requestIdBelongsToItsService() {
        Function<String, Command> start = service -> Command.pmcmd("startworkflow", "-sv", service, "-wait", "wf_ok")
                .env("PAWL_PROFILE", cluster.profileFile())
                .env("PAWL_REQUEST_ID", "order");
        start.apply("IS_ASCII").run().succeeded();
        assertThat(start.apply("pawl").run().exited(3).out()).contains("the service was");
    }

    /** Runs wf_many to its end, and gives the run's number. */
    private static String ended(String fields) {
        String run = hub.call("StartWorkflowEx", "wf_many", fields).done().text("RunId");
        hub.call("WaitTillWorkflowComplete", "wf_many", "<WorkflowRunId>" + run + "</WorkflowRunId>");
        return run;
    }
}
