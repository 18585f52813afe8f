package dev.pawl.monitor;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.pawl.harness.TestCluster.await;
import static dev.pawl.monitor.Chromium.button;
import static dev.pawl.monitor.Chromium.confirm;
import static dev.pawl.monitor.Chromium.link;
import static dev.pawl.monitor.Chromium.submit;

import com.google.protobuf.util.Timestamps;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.options.AriaRole;
import dev.pawl.harness.Artemis;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.v1.EndRunRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;

class RunPageTest extends MonitorFixture {
    @Override
    void start() {
        cluster.start(1);
    }

    @Test
    void realFailuresComeBeforeCaughtOnesWithTheEndOfTheirOutput() {
        deploy(
                "causes",
                """
                        tasks:
                          guard: {try: {tasks: {optional: {command: exit 1}}, catch: {note: {command: 'true'}}}}
                          lenient: {fail-parent: false, command: exit 1}
                        """
                        + IntStream.rangeClosed(1, 6)
                                .mapToObj(
                                        "  real%d: {command: 'seq 1000 1500; echo the disk is full; exit 2'}\n"
                                                ::formatted)
                                .collect(Collectors.joining()));
        runAndOpen("causes");
        assertThat(region("Cause").locator("a")).hasText(new String[] {"real1", "real2", "real3"});
        Assertions.assertThat(region("Cause").innerText()).contains("1500\nthe disk is full");
        Assertions.assertThat(region("Cause").evaluate("box => box.scrollHeight - box.clientHeight"))
                .isEqualTo(0);
        assertThat(page.locator("#task")).containsText("real1");
        look("causes");
        button(region("Cause"), "3 more, and 2 caught").click();
        assertThat(region("Cause")).containsText("guard.optional failed, and was caught");
        go("runs");
        assertThat(region("Needs a person")).containsText("real1 FAILED: the disk is full");
    }

    @Test
    void recoveredRunShowsWhoRecoveredItAndOnlyItsWorkingTime() throws IOException {
        Path work = deploy("again", "tasks: {first: {command: sleep 0.2; cat ok}, second: {command: exit 1}}");
        long run = runAndOpen("again");
        long failed = Timestamps.toMillis(cluster.client().getRun(run).getEndTime());
        await("an idle while").until(() -> System.currentTimeMillis() > failed + 3000);
        Files.createFile(work.resolve("ok"));
        button(title(), "Recover").click();
        page.getByLabel("Change the plan for second").selectOption("skip");
        submit(page, "Recover");
        assertThat(title()).containsText("Succeeded");
        assertThat(fact(page.locator("main"), "Recovered by")).hasText("admin");
        assertThat(region("Recoveries")).containsText("Skipped second");
        assertThat(fact(page.locator("main"), "Working time")).hasText(Pattern.compile("^[012]\\.\\d s"));
        assertThat(fact(region("Task"), "Working time")).hasText(Pattern.compile("^[012]\\.\\d s"));
        assertThat(page.locator(".mark.recovery")).containsText("recovery after");
        Assertions.assertThat(page.locator(".bar.SUCCEEDED").boundingBox().width)
                .isGreaterThan(page.locator(".track").first().boundingBox().width / 6);
        look("recovered");
    }

    @Test
    void growingLogIsSearchedAgainAndHoldsStillForItsReader() throws IOException {
        Path work = deploy(
                "growing",
                "tasks: {a: {command: 'seq 20000; until [ -e more ]; do sleep 0.1; done; seq 90000; echo needle; sleep"
                        + " 600'}}");
        long run = cluster.startRun("growing/wf");
        go("runs/" + run);
        Locator text = region("Log").locator("pre");
        assertThat(text).containsText("20000");
        page.getByLabel("Search this log").fill("NEEDLE");
        page.keyboard().press("Enter");
        String before = region("Log")
                .getByRole(AriaRole.STATUS)
                .filter(new Locator.FilterOptions().setHasText("Matching lines: "))
                .innerText();
        text.evaluate("pane => pane.scrollTop -= 500");
        assertThat(button(region("Log"), "Follow")).isVisible();
        Object seen = text.evaluate("pane => pane.scrollTop + pane.textContent");

        Files.createFile(work.resolve("more"));
        assertThat(region("Log").getByText("Download")).containsText("(63");
        Assertions.assertThat(text.evaluate("pane => pane.scrollTop + pane.textContent"))
                .isEqualTo(seen);
        page.getByLabel("Search this log").press("Enter");
        assertThat(region("Log").getByRole(AriaRole.STATUS))
                .hasText("Matching lines: " + (Integer.parseInt(before.replaceAll("\\D", "")) + 1));
        button(region("Log"), "Follow").click();
        assertThat(text).containsText("90000\nneedle");
        cluster.client().abortRun(EndRunRequest.newBuilder().setRunId(run).build());
    }

    @Test
    void rejectsOfPostgresqlAreShownWholeAndDownloaded() throws IOException {
        TestDatabase database = Postgres.shared().newDatabase();
        database.execute("CREATE TABLE facts (name text, id integer CONSTRAINT positive CHECK (id > 0))");
        String file = "a_very_long_name".repeat(12) + ".csv";
        String value = "=1+" + "x".repeat(900);
        Path work = deploy(
                "refused",
                "tasks: {load: {session: {reject-limit: 50, sources: {input: {file: " + file
                        + "}}, targets: [{connection: dwh, table: facts}]}}}",
                "dwh: " + database.yaml());
        Files.writeString(work.resolve(file), "name,id\ngood,1\n" + value + ",-1\n" + "short,-2\n".repeat(30));
        runAndOpen("refused");
        assertThat(region("Rejected rows").locator("li").first())
                .containsText(Pattern.compile("positive.*" + file + ":3.*x{900}", Pattern.DOTALL));
        look("rejects");
        Path download = page.waitForDownload(region("Rejected rows").getByText("Download")::click)
                .path();
        Assertions.assertThat(download)
                .content()
                .startsWith("task,by,place,reason,row")
                .contains("\"'" + value + ",-1\"")
                .containsOnlyOnce(file + ":33");
    }

    @Test
    void chosenTaskComesIntoViewAndTakesTheFocusAmongMany() {
        deploy(
                "wide",
                IntStream.range(0, 200)
                        .mapToObj(number ->
                                "  t" + number + (number == 150 ? ": {command: exit 1}\n" : ": {decision: 'true'}\n"))
                        .collect(Collectors.joining("", "tasks:\n", "")));
        runAndOpen("wide");
        link(region("Graph"), "t150: Failed").waitFor();
        look("wide");
        page.setViewportSize(390, 700);
        link(region("Graph"), "t150: Failed").click();
        assertThat(page.locator("#task")).isFocused();
        assertThat(page.locator("#task")).isInViewport();

        page.keyboard().press("Shift+Tab");
        page.keyboard().press("ArrowRight");
        page.keyboard().press("Enter");
        assertThat(page.locator("#task")).containsText("t151");
        assertThat(page.locator("#task")).isFocused();
        Assertions.assertThat((Integer) page.evaluate(
                        "[...document.querySelectorAll('a, button, input')].filter(each => each.tabIndex >= 0).length"))
                .isLessThan(30);
        page.getByLabel("Find a task").fill("T19");
        page.keyboard().press("Enter");
        assertThat(page.locator("#task")).containsText("t19");
    }

    @Test
    void mappingShowsEachStepsSqlAndWhereRowsWentMissing() throws IOException {
        Path work = deploy("mapped", """
            description: Loads the paid orders.
            tasks:
              load:
                description: Leaves out unknown customers.
                session:
                  sources:
                    orders: {file: orders.csv, columns: {id: integer, customer: integer}}
                    customers: {file: customers.csv, columns: {customer: integer}}
                  macros: {"twice(x)": 2 * x}
                  steps:
                    paid: FROM orders WHERE id <= 900
                    known: FROM paid JOIN customers USING (customer)
                    priced: SELECT id, twice(id) AS price FROM known
                  targets: [{file: out.csv, sql: FROM priced WHERE price > 20}]
              alarm: {after: [{task: load, status: failed}], command: 'true'}
              report: {after: [{task: load, when: $load.TgtSuccessRows > 0}], command: 'true'}
            """);
        Files.writeString(
                work.resolve("orders.csv"),
                IntStream.rangeClosed(1, 1000)
                        .mapToObj(id -> id + "," + id % 2)
                        .collect(Collectors.joining("\n", "id,customer\n", "\n")));
        Files.writeString(work.resolve("customers.csv"), "customer\n1\n");
        runAndOpen("mapped");
        assertThat(link(region("Mapping"), "step paid")).containsText("900 rows");
        assertThat(link(region("Mapping"), "step priced")).containsText("450 rows");
        assertThat(region("Mapping").locator("li.losing")).hasText(new String[] {
            "paid: 100 fewer than orders", "known: 450 fewer than paid", "SQL of target 1: 5 fewer than priced"
        });
        assertThat(region("Mapping").locator(".box.slow")).hasCount(1);
        link(region("Mapping"), "step known").click();
        assertThat(region("Part").locator("pre")).hasText("FROM paid JOIN customers USING (customer)");
        assertThat(region("Graph").locator(".arrow.on-failed")).containsText("on failure");
        assertThat(region("Graph").locator(".arrow.on-succeeded")).containsText("if $load.TgtSuccessRows > 0");
        assertThat(page.locator(".description"))
                .hasText(new String[] {"Loads the paid orders.", "Leaves out unknown customers."});
        look("mapping");
    }

    @Test
    void rejectedRowsAreLaidAtNoStepThatOnlyPassesRowsOn() throws IOException {
        Path work = deploy("judged", """
                tasks:
                  load:
                    session:
                      reject-limit: 9
                      sources: {input: {file: in.csv, columns: {n: integer}}}
                      rejects: {big: FROM input WHERE n > 25, twenty: FROM doubled WHERE n = 20}
                      steps: {same: FROM input, doubled: SELECT 2 * n AS n FROM same}
                      targets: [{file: out.csv, sql: FROM doubled}]
                """);
        Files.writeString(work.resolve("in.csv"), "n\n5\n10\n20\n30\nnone\n");
        runAndOpen("judged");
        assertThat(link(region("Mapping"), "step same")).containsText("3 rows");
        assertThat(link(region("Mapping"), "rejects big")).containsText("1 row");
        assertThat(region("Mapping").locator("li.losing"))
                .hasText(new String[] {"input: 3 rejected", "doubled: 1 fewer than same"});
        assertThat(fact(region("Task"), "Read")).hasText("5");
    }

    @Test
    void loopsAndCallsOpenInPlace() {
        cluster.deploy(
                "nested",
                Map.of(
                        "inner.yaml",
                        "{workflow: inner, tasks: {deep: {command: echo from the deep}}}",
                        "wf.yaml",
                        """
                        workflow: wf
                        tasks:
                          each: {for-each: {in: [north, south], as: REGION, tasks: {go: {call: {workflow: inner}}}}}
                        """));
        long run = runAndOpen("nested");
        link(region("Graph"), "each: Succeeded").click();
        link(region("Graph"), "south").click();
        link(region("Graph"), "each.2.go: Succeeded").click();
        assertThat(link(region("Graph"), "deep: Succeeded")).isVisible();
        assertThat(region("Log")).containsText("from the deep");
        assertThat(title()).containsText("run " + run);
        look("called");
        page.locator(".trail").getByText("each.2.go").click();
        assertThat(fact(region("Task"), "Its run")).hasText("run " + (run + 2));

        title().getByText("nested/wf").click();
        link(region("Graph"), "each, for-each").click();
        link(region("Graph"), "each.go").click();
        assertThat(link(region("Graph"), "deep")).isVisible();
    }

    @Test
    void partitionedSessionHasALaneForEachPartition() throws IOException {
        Path work =
                deploy("parts", """
                    tasks:
                      load:
                        session:
                          partitions: {source: input, count: 2}
                          sources: {input: {file: "in*.csv", columns: {id: integer}}}
                          steps: {odd: FROM input WHERE id % 2 = 1}
                          targets: [{connection: dwh, table: facts, create: true, sql: FROM odd}]
                    """, "dwh: " + Postgres.shared().newDatabase().yaml());
        Files.writeString(work.resolve("in1.csv"), "id\n1\n2\n3\n");
        Files.writeString(work.resolve("in2.csv"), "id\n4\n5\n");
        runAndOpen("parts");
        assertThat(fact(region("Task"), "Committed")).hasText("3");
        assertThat(link(region("Mapping"), "step odd")).containsText("3 rows");
        link(region("Timeline"), "load #2").waitFor();
        region("Task").getByText("1 of #2").click();
        assertThat(region("Task").locator("[aria-current=true]")).hasText("1 of #2");
        look("partitions");
    }

    @Test
    void realTimeSessionShowsItsRowsAsTheyComeAndIsStopped() throws Exception {
        try (Artemis broker = new Artemis()) {
            TestDatabase database =
                    TestDatabase.sqlite(cluster.workDirectory("feed").resolve("dwh.db"));
            database.execute("CREATE TABLE facts (body text)");
            deploy(
                    "feed",
                    "tasks: {feed: {session: {sources: {input: {connection: mq, queue: orders}}, targets:"
                            + " [{connection: dwh, table: facts, sql: SELECT body FROM input}]}}}",
                    "dwh: " + database.yaml(),
                    "mq: " + broker.yaml());
            go("runs/" + cluster.startRun("feed/wf"));
            broker.send("orders", 5, number -> "order " + number);
            assertThat(fact(region("Task"), "Committed")).hasText("5");
            broker.send("orders", 2, number -> "late order " + number);
            assertThat(link(region("Mapping"), "target facts")).containsText("7 rows");
            assertThat(fact(region("Task"), "Phase")).hasText("reading");
            look("real-time");
            confirm(title(), "Stop");
            assertThat(title()).containsText("Succeeded");
        }
    }
}
