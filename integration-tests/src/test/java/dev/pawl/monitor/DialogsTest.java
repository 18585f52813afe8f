package dev.pawl.monitor;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.pawl.harness.TestCluster.await;
import static dev.pawl.monitor.Chromium.button;
import static dev.pawl.monitor.Chromium.confirm;
import static dev.pawl.monitor.Chromium.link;
import static dev.pawl.monitor.Chromium.submit;

import com.microsoft.playwright.Keyboard;
import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;

/** What a dialog shows is what is done. */
class DialogsTest extends MonitorFixture {
    private static final String FILTER = "-- note\r\nAND x < 9";

    @Override
    void start() {
        cluster.start(1);
    }

    @Test
    void valueOfSeveralLinesOutlastsAStartAndARecovery() throws IOException {
        Path work = deploy("lines", """
            parameters: {FILTER: {type: string, default: "-- note\\r\\nAND x < 9"}, NOTE: {default: a}}
            tasks: {a: {command: 'printf %s "$FILTER|$NOTE" > seen; cat ok'}}
            """);
        openStart("lines");
        assertThat(page.getByLabel("FILTER")).hasValue("-- note\nAND x < 9");
        submit(page, "Start");
        assertThat(title()).containsText("Failed");
        Assertions.assertThat(Files.readString(work.resolve("seen"))).isEqualTo(FILTER + "|a");

        Files.createFile(work.resolve("ok"));
        button(title(), "Recover").click();
        dialog().getByText("Values and options").click();
        page.getByLabel("NOTE").fill("two\nlines");
        submit(page, "Recover");
        assertThat(title()).containsText("Succeeded");
        Assertions.assertThat(Files.readString(work.resolve("seen"))).isEqualTo(FILTER + "|two\nlines");
    }

    @Test
    void startShowsEachValueWithItsOriginAndFollowsADeployment() throws IOException {
        String workflow = """
            parameter-file: prod.par
            parameters:
              STAGE: {default: TEST, description: Where the rows go.}
              DAY: {type: date}
              SIZE: {type: integer, default: %d}
            tasks: {a: {command: echo $STAGE $DAY $SIZE >> seen}}
            """;
        Path work = deploy("origins", workflow.formatted(1));
        Files.writeString(work.resolve("prod.par"), "[Global]\n$$STAGE=PROD\n$$DAY=2027-01-31\n");
        openStart("origins");
        assertThat(page.getByLabel("STAGE")).hasValue("PROD");
        assertThat(dialog()).containsText(Pattern.compile("Where the rows go. From .*prod.par:2"));
        look("start");
        submit(page, "Start");
        assertThat(title()).containsText("Succeeded");

        go("workflows?search=origins");
        button(page.locator("main"), "Start").click();
        page.getByLabel("STAGE").fill("TEST");
        cluster.deploy(
                "origins",
                Map.of(
                        "wf.yaml",
                        "workflow: wf\n" + workflow.formatted(2),
                        "a.yaml",
                        "{workflow: a, tasks: {a: {command: 'true'}}}"));
        assertThat(page.locator("main tbody tr")).hasCount(2);
        assertThat(page.getByLabel("SIZE")).hasValue("2");
        assertThat(dialog()).containsText("have changed since this was opened");
        page.getByLabel("STAGE").press("Enter");
        assertThat(title()).containsText("Succeeded");
        Assertions.assertThat(work.resolve("seen")).hasContent("PROD 2027-01-31 1\nTEST 2027-01-31 2");
    }

    @Test
    void valueThatIsTypedKeyByKeyReplacesThoseOfSingleTasks() throws IOException {
        Path work = deploy(
                "typed",
                "parameter-file: p.par\nparameters: {AREA: {default: EU}}\ntasks: {a: {command: echo $AREA > seen}}");
        Files.writeString(work.resolve("p.par"), "[a]\n$$AREA=US\n");
        openStart("typed");
        assertThat(dialog()).containsText("a gets US");
        assertThat(page.getByLabel("AREA")).isFocused();
        page.keyboard().press("Control+A");
        page.keyboard().type("APAC", new Keyboard.TypeOptions().setDelay(30));
        submit(page, "Start");
        assertThat(title()).containsText("Succeeded");
        Assertions.assertThat(work.resolve("seen")).hasContent("APAC");
    }

    @Test
    void startThatWouldRecoverLeadsToThatRunAndAMarkCanBeSet() throws IOException {
        Path work = deploy("marks", """
                recovery: {on-start: recover}
                variables: {LAST: {type: integer, persistent: true}}
                tasks: {a: {command: echo $LAST > seen; cat ok}}
                """);
        long failed = runAndOpen("marks");
        go("workflow?name=marks/wf");
        button(region("Persistent variables"), "Set").click();
        page.getByLabel("New value").fill("7");
        submit(page, "Set");
        button(title(), "Start").click();
        assertThat(link(dialog(), "run " + failed)).isVisible();
        assertThat(button(dialog(), "Start")).isDisabled();
        Files.createFile(work.resolve("ok"));
        dialog().getByLabel("Give up earlier runs").check();
        submit(page, "Start");
        assertThat(title()).containsText("run " + (failed + 1) + "✓Succeeded");
        Assertions.assertThat(work.resolve("seen")).hasContent("7");
    }

    @Test
    void halfLoadIsNotRecoveredWithAnotherFileUnawares() throws IOException {
        TestDatabase database =
                TestDatabase.sqlite(cluster.workDirectory("half").resolve("dwh.db"));
        database.execute("CREATE TABLE facts (id integer CHECK (id <> 3))");
        Path work = deploy("half", """
            parameters: {FILE: {default: old.csv}}
            tasks:
              load:
                session:
                  commit-interval: 1
                  sources: {input: {file: $$FILE}}
                  targets: [{connection: dwh, table: facts}]
            """, "dwh: " + database.yaml());
        Files.writeString(work.resolve("old.csv"), "id\n1\n2\n3\n");
        Files.writeString(work.resolve("new.csv"), "id\n7\n8\n");
        runAndOpen("half");
        button(title(), "Recover").click();
        assertThat(dialog()).containsText("do not read their sources again: 1");
        dialog().getByText("Values and options").click();
        page.getByLabel("FILE").fill("new.csv");
        assertThat(dialog()).containsText("spooled with FILE = \"old.csv\", not \"new.csv\"");
        assertThat(button(dialog(), "Recover")).isDisabled();
        look("recover-with-other-value");

        button(dialog(), "Restart load").click();
        assertThat(dialog()).containsText("adds those rows twice");
        assertThat(dialog()).not().containsText("--");
        assertThat(button(dialog(), "Recover")).isDisabled();
        database.execute("DELETE FROM facts");
        page.getByLabel("Go on anyway").check();
        submit(page, "Recover");
        assertThat(title()).containsText("Succeeded");
        Assertions.assertThat(database.rows("SELECT id FROM facts")).containsExactly("7", "8");
        assertThat(region("Recoveries")).containsText("FILE was old.csv, and became new.csv");
    }

    @Test
    void previewSumsUpWhatWillHappenAmongManyTasks() {
        String workflow = """
                tasks:
                  bad: {command: '%s'}
                  off: {after: [bad], disabled: true, command: 'true'}
                  alarm: {after: [{task: bad, status: failed}], command: 'true'}
                  cleanup: {after: [{task: off, status: failed}], command: 'true'}
                  next: {after: [off], command: 'true'}
                """
                + IntStream.range(0, 195)
                        .mapToObj("  t%d: {decision: 'true'}\n"::formatted)
                        .collect(Collectors.joining());
        deploy("many", workflow.formatted("false"));
        runAndOpen("many");
        deploy("many", workflow.formatted("true"));
        button(title(), "Recover").click();
        assertThat(dialog().locator(".summary"))
                .hasText("Tasks: 2 to run from their start, 196 kept, 2 not run. It goes on with version 2 of its"
                        + " folder, which is new: so far it had version 1.");
        assertThat(dialog().locator("tbody tr")).hasCount(1);
        look("recover-many");
        page.locator("dialog [type=search]").fill("cleanup");
        assertThat(dialog().locator("tbody tr")).containsText("Not runit runs only if off fails");
        submit(page, "Recover");
        assertThat(title()).containsText("Succeeded");
    }

    @Test
    void runThatIsUnderWayIsRecoveredAndItsTasksAreSkippedAndRestarted() throws IOException {
        Path work = deploy("branches", """
            tasks:
              good: {command: echo good >> steps}
              bad: {command: cat ok}
              stuck: {wait: {file: never}}
            """);
        go("runs/" + cluster.startRun("branches/wf"));
        assertThat(region("Cause")).containsText("bad failed");
        Files.createFile(work.resolve("ok"));
        confirm(title(), "Recover");
        assertThat(link(region("Graph"), "bad: Succeeded")).isVisible();
        steer("good: Succeeded", "Restart");
        await("the restart")
                .untilAsserted(
                        () -> Assertions.assertThat(work.resolve("steps")).hasContent("good\ngood"));
        steer("stuck: Waiting", "Skip");
        assertThat(title()).containsText("Succeeded");
        assertThat(link(region("Graph"), "stuck: Skipped")).hasClass(Pattern.compile("SKIPPED"));

        link(region("Graph"), "good: Succeeded").click();
        assertThat(page.locator("#task")).containsText("good");
        button(region("Task"), "Run again").click();
        submit(page, "Start");
        await("the run of one task")
                .untilAsserted(
                        () -> Assertions.assertThat(work.resolve("steps")).hasContent("good\ngood\ngood"));
    }

    private void steer(String box, String choice) {
        link(region("Graph"), box).click();
        assertThat(page.locator("#task")).containsText(box.split(":")[0]);
        button(region("Task"), choice).click();
        submit(page, "Recover");
    }

    private void openStart(String folder) {
        go("workflow?name=" + folder + "/wf");
        button(title(), "Start").click();
    }
}
