package dev.pawl.powercenter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.definition.Body;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.Link;
import dev.pawl.definition.ParameterLines;
import dev.pawl.definition.Schedule;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.Variable;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.expression.Expression;
import dev.pawl.expression.Template;
import dev.pawl.powercenter.report.Report;
import dev.pawl.powercenter.workflow.TaskGraph;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.spi.rows.Value;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the importer makes of workflows, of files, and of what it cannot convert. */
class ImporterTest {
    @TempDir
    private Path directory;

    private final TestMapping mapping = new TestMapping("m");
    private final Xml workflow =
            new Xml("WORKFLOW", "NAME=wf").add(new Xml("TASKINSTANCE", "NAME=Start", "TASKTYPE=Start"));

    private static Xml instance(Xml parent, Xml task, String type, String from, String condition) {
        Xml instance =
                new Xml("TASKINSTANCE", "NAME=" + task.get("NAME"), "TASKNAME=" + task.get("NAME"), "TASKTYPE=" + type);
        parent.add(
                task,
                instance,
                new Xml("WORKFLOWLINK", "FROMTASK=" + from, "TOTASK=" + task.get("NAME"), "CONDITION=" + condition));
        return instance;
    }

    private Xml task(String type, String name, String from, String condition, String... settings) {
        Xml task = new Xml("TASK", "NAME=" + name, "TYPE=" + type).with(settings);
        instance(workflow, task, type, from, condition);
        return task;
    }

    private Xml session(String name, String from) {
        Xml session = new Xml("SESSION", "NAME=" + name, "MAPPINGNAME=m");
        instance(workflow, session, "Session", from, "");
        return session;
    }

    private static Xml pair(String name, String value) {
        return new Xml("VALUEPAIR", "NAME=" + name, "VALUE=" + value);
    }

    private static Xml variable(String name, String type) {
        return new Xml("WORKFLOWVARIABLE", "NAME=$$" + name, "DATATYPE=" + type, "USERDEFINED=YES");
    }

    private void copy(String expression) {
        mapping.file("in", "id integer");
        mapping.add("Expression", "EXP", "id integer < SQ_in.id", "o string(20) = " + expression);
        mapping.output("out", "o string(20) < EXP.o");
    }

    private Importer.Result convert() throws IOException {
        Files.writeString(
                directory.resolve("mappings"),
                Xml.export("f", mapping.xml.toString().contains("INSTANCE") ? mapping.objects : List.of()));
        Files.writeString(directory.resolve("workflow.XML"), Xml.export("f", List.of(workflow)));
        return Trial.convert(directory);
    }

    private static Definitions.Reading check(Importer.Result result) {
        return Definitions.check(
                "f",
                result.files().entrySet().stream()
                        .collect(Collectors.toMap(each -> each.getKey().substring(2), Map.Entry::getValue)),
                Connectors.builtIn());
    }

    private WorkflowDefinition converted() throws IOException {
        Importer.Result result = convert();
        assertThat(result.report().workflows())
                .singleElement()
                .satisfies(each -> assertThat(each.reasons()).isEmpty());
        assertThat(check(result).hasErrors()).isFalse();
        return check(result).folder().workflow("wf").orElseThrow();
    }

    private static Body body(WorkflowDefinition workflow, String path) {
        return workflow.task(path).orElseThrow().body();
    }

    @Test
    void linksFireAfterFailuresAndFailuresSpareTheParent() throws IOException {
        workflow.add(variable("DIR", "string"));
        task("Command", "a", "Start", "")
                .add(pair("one", "ls $$DIR/x '$$DIR' $PMRootDir"), pair("two", "cd x; exit 1"));
        task("Command", "b", "a", "", "@Fail task if any command fails=YES")
                .add(pair("one", "echo $PMWorkflowName $HOME"));
        task("Control", "c", "b", "$b.Status = FAILED", "@Control Option=Fail top-level workflow");

        WorkflowDefinition converted = converted();

        assertThat(converted.allTasks()).noneMatch(TaskDefinition::failParent);
        assertThat(converted.allTasks())
                .flatMap(TaskDefinition::after)
                .map(Link::status)
                .containsExactly(Link.Outcome.ANY, Link.Outcome.FAILED);
        assertThat(body(converted, "a"))
                .isEqualTo(new Body.Command(
                        List.of("ls ${DIR}/x ''\"${DIR}\"'' ${PMRootDir} || true", "(\ncd x; exit 1\n) || true")));
        assertThat(body(converted, "b")).isEqualTo(new Body.Command(List.of("echo wf $HOME")));
        assertThat(body(converted, "c")).isEqualTo(new Body.Control(Body.Control.Action.FAIL_WORKFLOW));
    }

    @Test
    void everyKindOfTaskHasItsCounterpart() throws IOException {
        workflow.add(variable("N", "integer").with("ISPERSISTENT=YES", "DEFAULTVALUE=3"));
        task("Decision", "d", "Start", "$$N > 0", "@Decision Name=$$N > 5");
        task("Assignment", "a", "d", "$d.Condition").add(pair("$$N", "$$N + 1"));
        task("Timer", "t", "a", "")
                .add(new Xml("TIMER", "TIMERTYPE=START_RELATIVE_TO_PREVIOUSTASK")
                        .add(new Xml("RECURRING", "HOURS=1", "MINUTES=5")));
        task("Event Raise", "r", "t", "", "@User Defined Event=go");
        task("Event Wait", "w", "Start", "", "@User Defined Event=go");
        task("Event Wait", "f", "w", "", "@Filewatch name=$PMSourceFileDir\\ready", "@Delete Filewatch File=YES");
        task(
                "Email",
                "e",
                "f",
                "",
                "@Email User Name=ops@example.com",
                "@Email Subject=$$N done",
                "@Email Text=See %a<out.txt>this");

        WorkflowDefinition converted = converted();

        assertThat(converted.variable("N"))
                .get()
                .extracting(Variable::persistent, Variable::defaultValue)
                .containsExactly(true, Value.of(3));
        assertThat(converted.task("d").orElseThrow().after())
                .singleElement()
                .extracting(Link::when)
                .isEqualTo(Expression.parse("$$N > 0"));
        assertThat(body(converted, "t")).isEqualTo(new Body.Timer(Duration.ofMinutes(65), null));
        assertThat(body(converted, "w")).isEqualTo(new Body.EventWait("go"));
        assertThat(body(converted, "f"))
                .isEqualTo(new Body.FileWait(null, new Template("$$PMSourceFileDir/ready"), true, Duration.ZERO));
        assertThat(((Body.Email) body(converted, "e")).mail().attachments()).containsExactly(new Template("out.txt"));
    }

    @Test
    void aSessionWithHooksIsOneTaskToItsLinksAndItsParameterFile() throws IOException {
        mapping.variable("X", "string", "ISPARAM=NO");
        copy("SETVARIABLE($$X, $$X || id)");
        workflow.add(variable("W", "string"));
        session("s1", "Start")
                .add(
                        new Xml("SESSIONCOMPONENT", "TYPE=Pre-session command")
                                .add(new Xml("TASK", "TYPE=Command").add(pair("c", "prepare"))),
                        new Xml("SESSIONCOMPONENT", "TYPE=Post-session success variable assignment")
                                .add(pair("$$W", "$$X")),
                        new Xml("SESSIONCOMPONENT", "TYPE=Failure Email")
                                .add(new Xml(
                                        "TASK", "@Email User Name=ops@example.com", "@Email Subject=%s: %e, %r bad")));
        session("s2", "s1")
                .add(new Xml("SESSIONCOMPONENT", "TYPE=Pre-session variable assignment").add(pair("$$X", "$$W")));
        task("Decision", "d", "s2", "$s1.Status = SUCCEEDED AND $s1.TgtSuccessRows > 0");

        WorkflowDefinition converted = converted();

        assertThat(converted.allTasks())
                .map(TaskDefinition::path)
                .containsExactly(
                        "s1",
                        "s1.start_values",
                        "s1.pre_command",
                        "s1.s1",
                        "s1.success_assign",
                        "s1.failure_email",
                        "s2",
                        "s2.start_values",
                        "s2.s2",
                        "d");
        assertThat(((Body.Assign) body(converted, "s2.start_values"))
                        .assignments()
                        .get(0)
                        .value())
                .hasToString("IIF(ISNULL($$X), $$W, $$X)");
        assertThat(((Body.Email) body(converted, "s1.failure_email")).mail().subject())
                .hasToString("s1: Failed, $s1.TgtFailedRows bad");
        assertThat(converted.task("d").orElseThrow().after().get(0).when())
                .hasToString("$s1.Status = SUCCEEDED AND $s1.s1.TgtSuccessRows > 0");
        assertThat(converted.variables())
                .filteredOn(Variable::savedWithTask)
                .map(Variable::name)
                .containsExactly("s1_X");
        ParameterLines file = ParameterLines.parse("[f.WF:wf.ST:s1]\n$$X=given".getBytes(StandardCharsets.UTF_8));
        assertThat(List.of("s1.start_values", "s1.s1"))
                .allMatch(path -> file.forTask("f", "wf", path).containsKey("X"));
    }

    @Test
    void aReusableWorkletIsAFileOfItsOwn() throws IOException {
        Xml worklet = new Xml("WORKLET", "NAME=wl", "REUSABLE=YES")
                .add(new Xml("TASKINSTANCE", "NAME=Start", "TASKTYPE=Start"));
        instance(worklet, new Xml("TASK", "NAME=c", "TYPE=Command").add(pair("c", "work")), "Command", "Start", "");
        Files.writeString(directory.resolve("worklet.xml"), Xml.export("f", List.of(worklet)));
        for (String name : List.of("one", "two")) {
            workflow.add(
                    new Xml("TASKINSTANCE", "NAME=" + name, "TASKNAME=wl", "TASKTYPE=Worklet", "REUSABLE=YES"),
                    new Xml("WORKFLOWLINK", "FROMTASK=Start", "TOTASK=" + name));
        }

        assertThat(converted().allTasks())
                .map(TaskDefinition::path)
                .containsExactlyInAnyOrder("one", "one.c", "two", "two.c");
        assertThat(convert().files()).containsOnlyKeys("f/wf.yaml", "f/wl.yaml");
    }

    @Test
    void aScheduleIsWrittenSwitchedOff() throws IOException {
        workflow.add(new Xml("SCHEDULER")
                .add(new Xml("SCHEDULEINFO")
                        .add(
                                new Xml("STARTOPTIONS", "STARTDATE=1/4/2027", "STARTTIME=06:30"),
                                new Xml("SCHEDULEOPTIONS", "SCHEDULETYPE=CUSTOM")
                                        .add(new Xml("CUSTOM")
                                                .add(
                                                        new Xml("DAILYFREQUENCY", "RUNONCE=YES"),
                                                        new Xml("REPEAT", "TYPE=WEEKLY", "INTERVAL=1")
                                                                .add(
                                                                        new Xml("FILTER", "DAY=MONDAY"),
                                                                        new Xml("FILTER", "DAY=FRIDAY")))))));

        assertThat(converted().schedule())
                .extracting(Schedule::trigger, Schedule::enabled)
                .containsExactly(new Schedule.Cron("30 6 * * MON,FRI"), false);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            METAPHONE(id)          | Expression EXP, port o: there is no function METAPHONE
            :SP.lookup_it(id)      | the mapping m has no instance lookup_it
            missing + 1            | it has no input port missing
            $$UNDECLARED           | is not declared in the mapping
            TO_CHAR(SYSDATE, id)   | argument 2 of TO_CHAR must be a constant
            REG_MATCH(id, '(?=a)') | its SQL does not bind
            """)
    void whatCannotBeTranslatedIsReportedAndFailsValidation(String expression, String reason) throws IOException {
        copy(expression);
        session("s", "Start");
        task("Decision", "d", "s", "$s.TgtSuccessRows > 0");

        Importer.Result result = convert();

        assertThat(result.report().mappings())
                .singleElement()
                .satisfies(each ->
                        assertThat(each.reasons()).singleElement().asString().contains(reason));
        assertThat(result.report().workflows())
                .singleElement()
                .matches(each -> !each.converted() && each.taskGraphConverted());
        assertThat(check(result).faults()).singleElement().asString().contains("s was not converted", reason);
    }

    @ParameterizedTest
    @CsvSource({"windows-1252, windows-1252", "ISO-8859-1, windows-1252", "UTF-16, UTF-16", "UTF-8, UTF-8"})
    void anExportIsReadInTheEncodingThatItDeclares(String declared, String encoding) throws IOException {
        copy("'Köln €'");
        Files.writeString(
                directory.resolve("export"),
                Xml.export("f", mapping.objects).replaceFirst("UTF-8", declared),
                Charset.forName(encoding));

        assertThat(Trial.convert(directory).files().get("f/m.yaml")).contains("'Köln €'");
    }

    @Test
    void noDtdOrEntityIsFetched() throws IOException {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String url = "http://127.0.0.1:" + server.getLocalPort() + "/x";
            Files.writeString(
                    directory.resolve("dtd.xml"),
                    Xml.export("f", List.of(workflow)).replace("powrmart.dtd", url));
            Files.writeString(
                    directory.resolve("entity.xml"),
                    "<!DOCTYPE POWERMART [<!ENTITY e SYSTEM '" + url + "'>]><POWERMART>&e;</POWERMART>");

            Report report = Trial.convert(directory).report();

            assertThat(report.workflows()).hasSize(1);
            assertThat(report.unreadable()).singleElement().asString().contains("entity.xml:1");
            server.setSoTimeout(1);
            assertThatThrownBy(server::accept).isInstanceOf(SocketTimeoutException.class);
        }
    }

    @Test
    void aDamagedDoctypeIsReported() throws IOException {
        Files.writeString(directory.resolve("x"), "<!DOCTYPE POWERMART [\1]><POWERMART/>");

        assertThat(Trial.convert(directory).report().unreadable())
                .singleElement()
                .asString()
                .contains("export it again");
    }

    @Test
    void namesFromAnExportStayInsideTheOutputDirectory() throws IOException {
        Files.writeString(directory.resolve("x"), Xml.export("../..", List.of(workflow.with("NAME=../../etc/x"))));

        assertThat(Trial.convert(directory).files().keySet())
                .singleElement()
                .asString()
                .matches("\\w+/\\w+\\.yaml");
    }

    @Test
    void noDamageToAnExportCrashesTheImporter() throws IOException {
        mapping.variable("X", "integer", "ISPARAM=NO");
        mapping.source("in", null, "id integer", "day date/time");
        mapping.add(
                "Lookup Procedure",
                "LKP",
                "k integer ~ PORTTYPE=LOOKUP/OUTPUT",
                "id integer < SQ_in.id",
                "@Lookup condition=k = id",
                "@Lookup table name=t");
        mapping.add(
                "Aggregator",
                "AGG",
                "k integer < LKP.k ~ EXPRESSIONTYPE=GROUPBY",
                "day date/time < SQ_in.day",
                "v integer := v * 2",
                "n integer = SETVARIABLE($$X, COUNT(v))");
        mapping.add(
                "Rank",
                "RNK",
                "n integer < AGG.n ~ EXPRESSIONTYPE=RANKPORT",
                "day date/time < AGG.day",
                "@Number of Ranks=1");
        mapping.target(
                "out", "out", new Xml("FLATFILE", "DELIMITED=NO"), "n number(3,0) < RNK.n", "day datetime < RNK.day");
        session("s", "Start");
        task("Timer", "t", "s", "$s.TgtSuccessRows > 0")
                .add(new Xml("TIMER", "TIMERTYPE=START_RELATIVE_TO_PREVIOUSTASK"));
        String export = Xml.export(
                "f",
                Stream.concat(mapping.objects.stream(), Stream.of(workflow)).toList());
        List<MatchResult> values =
                Pattern.compile("(?<= =\")[^\"]*").matcher(export).results().toList();
        Random random = new Random(4);
        for (int i = 0; i < 1_500; i++) {
            MatchResult value = values.get(i % values.size());
            String other = i % 3 == 0
                    ? List.of("", "-1", "99999999999", "$$X").get(random.nextInt(4))
                    : values.get(random.nextInt(values.size())).group();
            Files.writeString(
                    directory.resolve("x"), export.substring(0, value.start()) + other + export.substring(value.end()));

            Report report = Importer.convert(
                            List.of(directory), Optional.empty(), false, (unused, task, columns) -> Optional.empty())
                    .report();

            assertThat(report.workflows())
                    .isNotEmpty()
                    .flatMap(Report.Workflow::reasons)
                    .noneMatch(reason -> reason.contains(TaskGraph.UNFORESEEN));
        }
    }
}
