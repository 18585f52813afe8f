package dev.pawl.powercenter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.powercenter.report.Report;
import dev.pawl.session.mapping.SqlBinder;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a team gets to keep: the files, the settings for recovery, and the report. */
class OwnershipTest {
    @TempDir
    private Path directory;

    private final TestMapping mapping = new TestMapping("m");
    private final Xml workflow = new Xml(
                    "WORKFLOW", "NAME=wf_m", "@Enable HA recovery=NO", "@Automatically recover terminated tasks=NO")
            .add(new Xml("TASKINSTANCE", "NAME=Start", "TASKTYPE=Start"));

    private Xml task(String tag, String type, String name, String from, String condition) {
        Xml task = new Xml(
                tag,
                "NAME=" + name,
                "TYPE=" + type,
                "MAPPINGNAME=m",
                "@Recovery Strategy=Fail task and continue workflow");
        workflow.add(task, new Xml("TASKINSTANCE", "NAME=" + name, "TASKNAME=" + name, "TASKTYPE=" + type));
        if (from != null) {
            workflow.add(new Xml("WORKFLOWLINK", "FROMTASK=" + from, "TOTASK=" + name, "CONDITION=" + condition));
        }
        return task;
    }

    private Importer.Result convert(boolean keepsRecovery) throws IOException {
        Files.writeString(
                directory.resolve("export.xml"),
                Xml.export(
                        "f",
                        Stream.concat(mapping.objects.stream(), Stream.of(workflow))
                                .toList()));
        try (SqlBinder binder = new SqlBinder()) {
            return Importer.convert(List.of(directory), Optional.empty(), keepsRecovery, binder::bind);
        }
    }

    private void copy() {
        mapping.file("in", "id integer");
        mapping.output("out", "id int < SQ_in.id");
    }

    private void useMapplet(TestMapping user, String instance) {
        user.file("in", "id integer", "name string(30)");
        user.xml.add(new Xml(
                "INSTANCE",
                "NAME=" + instance,
                "TRANSFORMATION_NAME=halve",
                "TYPE=MAPPLET",
                "TRANSFORMATION_TYPE=Mapplet"));
        user.link("SQ_in.id", instance, "n");
        user.link("SQ_in.name", instance, "text");
        user.output(
                user.xml.get("NAME") + "_out",
                "name string(30) < SQ_in.name",
                "half number(9,1) < " + instance + ".half",
                "same string(30) < " + instance + ".same");
    }

    @Test
    void mappletIsWrittenOnceWithItsExpressionsAndHasItsFacesTypes() throws IOException {
        TestMapping mapplet = new TestMapping("MAPPLET", "halve");
        mapplet.add("Input Transformation", "IN", "n string(1)", "text string(10)");
        mapplet.add(
                "Expression",
                "EXP",
                "n integer < IN.n",
                "text string(30) < IN.text",
                "half double = 10 / n ~ DESCRIPTION=Per head");
        mapplet.add("Output Transformation", "OUT", "half string(1) < EXP.half", "same string(10) < EXP.text");
        mapplet.xml.add(mapplet.transformation(
                "Mapplet",
                "halve",
                "n integer ~ MAPPLETGROUP=IN ~ REF_FIELD=n",
                "text string(30) ~ MAPPLETGROUP=IN ~ REF_FIELD=text",
                "half double ~ MAPPLETGROUP=OUT ~ REF_FIELD=half",
                "same string(30) ~ MAPPLETGROUP=OUT ~ REF_FIELD=same"));
        TestMapping other = new TestMapping("other");
        useMapplet(mapping, "first");
        useMapplet(other, "second");
        mapping.objects.addAll(List.of(mapplet.xml, other.xml, other.definition("other_out")));
        Trial trial = new Trial(directory);
        trial.write("in.txt", "20,longer than ten letters", "0,fails", "4,b");
        trial.run(mapping.objects);

        assertThat(trial.read("m_out.out"))
                .containsExactly("longer than ten letters,0.5,longer than ten letters", "b,2.5,b");
        assertThat(trial.rejected()).isOne();
        Map<String, String> files = Trial.convert(directory).files();
        assertThat(files)
                .containsOnlyKeys("f/wf_m.yaml", "f/wf_other.yaml", "f/m.yaml", "f/other.yaml", "f/halve.yaml");
        assertThat(files.get("f/halve.yaml")).contains("-- Per head", "-- half = 10 / n", " AS half");
        assertThat(files.get("f/other.yaml")).contains("{use: halve}").doesNotContain("10 / n");
    }

    @Test
    void sessionsOfOneMappingKeepOnlyWhatDiffers() throws IOException {
        copy();
        task("SESSION", "Session", "s1", "Start", "");
        task("SESSION", "Session", "s2", "s1", "")
                .add(TestMapping.extension("in", "File Reader", "@Source filename=second.txt"));
        Map<String, String> files = convert(false).files();

        assertThat(files).containsOnlyKeys("f/wf_m.yaml", "f/m.yaml");
        assertThat(files.get("f/wf_m.yaml"))
                .contains("session: {use: m}", "in: {file: second.txt}")
                .doesNotContain("SELECT", "columns");
    }

    @Test
    void sessionsResumeAndCommandsKeepTheirStrategyUnlessTheExportsSettingsAreKept() throws IOException {
        copy();
        task("SESSION", "Session", "s", "Start", "");
        task("TASK", "Command", "c", "s", "").add(new Xml("VALUEPAIR", "NAME=one", "VALUE=true"));

        assertThat(convert(false).files().get("f/wf_m.yaml"))
                .doesNotContain("ha:", "auto-recover")
                .containsOnlyOnce("recovery: fail")
                .containsSubsequence("  c:", "recovery: fail");
        assertThat(convert(true).files().get("f/wf_m.yaml"))
                .contains("ha: false", "auto-recover: false")
                .containsSubsequence("  s:", "recovery: fail", "  c:");
    }

    @Test
    void numbersAndStringsAreConvertedAndAnUnlinkedTaskNeverRuns() throws IOException {
        copy();
        workflow.add(
                new Xml("WORKFLOWVARIABLE", "NAME=$$TEXT", "DATATYPE=nstring", "USERDEFINED=YES"),
                new Xml("WORKFLOWVARIABLE", "NAME=$$PART", "DATATYPE=nstring", "USERDEFINED=YES"),
                new Xml("WORKFLOWVARIABLE", "NAME=$$N", "DATATYPE=integer", "USERDEFINED=YES"));
        task("TASK", "Assignment", "a", "Start", "")
                .add(
                        new Xml("VALUEPAIR", "NAME=$$TEXT", "VALUE=IIF($$N > 0, ($$N + 1) * 2, 'none')"),
                        new Xml("VALUEPAIR", "NAME=$$PART", "VALUE='x' || $$N / 3"),
                        new Xml("VALUEPAIR", "NAME=$$N", "VALUE=$$TEXT"));
        task("TASK", "Decision", "d", "a", "NOT ($$TEXT = 1) AND $a.Status = SUCCEEDED");
        task("SESSION", "Session", "lost", null, "");
        Importer.Result result = convert(false);

        assertThat(result.report().workflows()).singleElement().satisfies(each -> {
            assertThat(each.reasons()).isEmpty();
            assertThat(each.notes()).contains("lost: no link leads to it, so it never runs");
        });
        assertThat(result.files().get("f/wf_m.yaml"))
                .contains(
                        "IIF($$N > 0, TO_CHAR(($$N + 1) * 2), 'none')",
                        "CONCAT('x', TO_FLOAT($$N / 3))",
                        "TO_DECIMAL($$TEXT)",
                        "NOT(TO_DECIMAL($$TEXT) = 1) AND ($a.Status = SUCCEEDED)",
                        "{task: Start, when: FALSE}");
    }

    @Test
    void reportGivesEveryReasonAndOpensWithTheCauseThatBlocksMost() throws IOException {
        mapping.file("in", "id integer");
        mapping.add("Expression", "EXP", "a integer = SOUNDS(id)", "b integer = $$MISSING", "id integer < SQ_in.id");
        mapping.add("Java", "JAVA_1", "a integer < EXP.a", "b integer < EXP.b");
        mapping.output("out", "a int < JAVA_1.a");
        TestMapping other = new TestMapping("other");
        other.file("in", "id integer");
        other.add("Java", "parse", "a integer < SQ_in.id");
        other.output("out", "a int < parse.a");
        mapping.objects.add(other.xml);
        task("SESSION", "Session", "s", "Start", "");
        Report report = convert(false).report();

        assertThat(report.mappings().get(0).reasons())
                .map(reason -> reason.replaceFirst(":.*", ""))
                .containsExactlyInAnyOrder("Expression EXP, port a", "Expression EXP, port b", "Java JAVA_1");
        assertThat(report.text()).startsWith("""
    Converted 0 of 2 mappings and 0 of 2 workflows.

    Workflows  Cause
            2  Java: this kind of transformation has no translation
    """);
    }

    @Test
    void everySettingThatIsListedAsHonouredIsReadSomewhere() throws IOException {
        String source;
        try (Stream<Path> files = Files.walk(Path.of("src/main/java"))) {
            source = files.filter(Files::isRegularFile)
                    .map(file -> Assertions.contentOf(file.toFile(), StandardCharsets.UTF_8))
                    .collect(Collectors.joining())
                    .toLowerCase(Locale.ROOT);
        }
        String honoured = Files.readString(Path.of("src/main/resources/dev/pawl/powercenter/export/known-settings.txt"))
                .replaceAll("(?s)(?<=\n)# (?!Honoured).*?(\n\n|$)", "")
                .replaceAll("(?m)^#.*", "");

        // Patterns stand for names that are put together, or that adapters spell in several ways.
        assertThat(Stream.of(honoured.split("; |\n")).filter(name -> name.matches("[\\w /-]+")))
                .isNotEmpty()
                .filteredOn(name -> !source.contains(name.toLowerCase(Locale.ROOT)))
                .isEmpty();
    }
}
