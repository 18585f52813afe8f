package dev.pawl.monitor;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.pawl.monitor.Chromium.button;
import static dev.pawl.monitor.Chromium.confirm;
import static dev.pawl.monitor.Chromium.link;
import static dev.pawl.monitor.Chromium.submit;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import dev.pawl.client.Login;
import dev.pawl.v1.Role;
import dev.pawl.v1.SetPasswordRequest;
import dev.pawl.v1.SetPoolRequest;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;

/** The pages about workflows, versions, the queue and the user. */
class EstatePagesTest extends MonitorFixture {
    @Override
    void start() {
        cluster.start(1);
    }

    @Test
    void safeModeIsSaidOnEveryPage() {
        go("cluster");
        confirm(title(), "Enter safe mode");
        for (String place : List.of("runs", "workflows", "versions", "lineage", "runs/999999")) {
            go(place);
            page.reload();
            assertThat(page.locator(".notices")).containsText("safe mode");
        }
        page.getByText("See the cluster").click();
        confirm(title(), "Leave safe mode");
        assertThat(page.locator(".notices")).isEmpty();
    }

    @Test
    void queueHoldsWhatWaitsForAPlaceAndNoFileWait() {
        cluster.client().setPool(SetPoolRequest.newBuilder().setName("erp").build());
        cluster.deploy(
                "queued",
                Map.of(
                        "wait.yaml",
                        "{workflow: wait, concurrent: true, tasks: {file: {wait: {file: never}}}}",
                        "wf.yaml",
                        IntStream.range(0, 15)
                                .mapToObj("  t%d: {pool: erp, command: 'true'}\n"::formatted)
                                .collect(Collectors.joining("", "workflow: wf\ntasks:\n", ""))));
        long run = cluster.startRun("queued/wf");
        IntStream.range(0, 20).forEach(any -> cluster.startRun("queued/wait"));
        go("cluster");
        assertThat(region("Queue").locator("tbody tr")).hasCount(15);
        assertThat(region("Queue").getByText("a place in the pool erp")).hasCount(15);
        assertThat(region("Pools")).containsText("15 waiting");
        Assertions.assertThat(cluster.pawl("queue").run().succeeded().out().lines())
                .hasSize(16);
        look("queue");
        button(region("Pools"), "Resize").click();
        page.getByLabel("Places", new Page.GetByLabelOptions().setExact(true)).fill("4");
        submit(page, "Save");
        Assertions.assertThat(cluster.client().await(run).getStatus()).isEqualTo(Status.SUCCEEDED);
        assertThat(region("Queue")).containsText("No task waits");
    }

    @Test
    void scheduleSaysWhatHoldsItAndHowToGoOn() throws IOException {
        Path work = cluster.deploy(
                "held",
                Map.of(
                        "paused.yaml",
                                "{workflow: paused, schedule: {continuous: true}, tasks: {a: {command: cat ok}, b:"
                                        + " {after: [a], wait: {file: never}}}}",
                        "blocked.yaml",
                                "{workflow: blocked, schedule: {every: 1s}, recovery: {suspend-on-error: true}, tasks:"
                                        + " {a: {command: exit 1}}}"));
        go("workflows?folder=held");
        Locator paused = page.locator("tr:has-text('held/paused')");
        Locator blocked = page.locator("tr:has-text('held/blocked') .held");
        assertThat(paused).containsText(Pattern.compile("Paused, since run \\d+ ended FAILED"));
        assertThat(blocked).containsText(Pattern.compile("Blocked by run \\d+, which is SUSPENDED"));
        look("held-schedules");
        Files.createFile(work.resolve("ok"));
        confirm(paused, "Resume");
        assertThat(paused).containsText("Running");
        blocked.locator("a").click();
        assertThat(button(title(), "Recover")).isVisible();
    }

    @Test
    void workflowKeepsItsDurationsAndItsButtonsWhateverOthersDo() throws IOException {
        String name = "wf_" + "long_name".repeat(10);
        Path work = cluster.deploy(
                "listed",
                Map.of(
                        "one.yaml",
                        "{workflow: " + name + ", description: Fills the ledger, tasks: {s_rates: {wait: {file: go}}}}",
                        "busy.yaml",
                        "{workflow: busy, concurrent: true, tasks: {a: {decision: 'true'}}}"));
        long first = cluster.startRun("listed/" + name);
        IntStream.range(0, 1001).parallel().forEach(any -> cluster.startRun("listed/busy"));
        Files.createFile(work.resolve("go"));
        cluster.client().await(first);
        Files.delete(work.resolve("go"));
        go("workflows");
        page.getByLabel("Name, description or task").pressSequentially("S_RATES ledger");
        assertThat(page.locator("main tbody tr")).hasCount(1);
        assertThat(page.locator(".durations a")).hasCount(1);
        assertThat(button(page.locator("main"), "Start")).isInViewport();
        look("long-name");

        cluster.startRun("listed/" + name);
        page.getByText("listed/" + name).click();
        assertThat(region("Past runs")).containsText("Running");
        assertThat(fact(region("Past runs"), "Shortest success"))
                .hasText(fact(region("Past runs"), "Longest success").innerText());
        look("long-name-workflow");
    }

    @Test
    void gridShowsTasksByRunDateAndRerunsAndBackfills() throws IOException {
        Path work = deploy("daily", """
            tasks:
              fetch: {command: echo $PAWL_RUN_DATE >> days}
              load: {after: [fetch], command: test ! -e broken}
            """);
        go("workflow?name=daily/wf&to=2026-03-14");
        button(region("Run dates"), "Backfill").click();
        page.getByLabel("From", new Page.GetByLabelOptions().setExact(true)).fill("2026-03-12");
        submit(page, "Backfill");
        assertThat(region("Run dates")).containsText("3 of 3 succeeded");
        assertThat(link(region("Run dates"), "load on 2026-03-14: Succeeded")).isVisible();
        Files.createFile(work.resolve("broken"));
        button(region("Run dates"), "Rerun for 2026-03-13").click();
        submit(page, "Start");
        assertThat(title()).containsText("Failed");
        page.goBack();
        assertThat(link(region("Run dates"), "load on 2026-03-13: Failed")).isVisible();
        Assertions.assertThat(work.resolve("days")).hasContent("2026-03-12\n2026-03-13\n2026-03-14\n2026-03-13");
        look("grid");
        Assertions.assertThat(page.locator(".days").evaluate("grid => grid.scrollWidth - grid.clientWidth"))
                .isEqualTo(0);
        region("Run dates").getByText("+1").click();
        assertThat(region("Newest first").locator("tbody tr")).hasCount(2);
    }

    @Test
    void versionsAreComparedAndRolledBackAndLineageLeadsToTasks() {
        String workflow =
                "tasks:\n  copy:\n    session:\n      sources: {a: {file: %s}}\n      targets: [{file: ledger.csv}]\n";
        deploy("released", workflow.formatted("first.csv"));
        deploy("released", workflow.formatted("second.csv"));
        go("versions?folder=released");
        assertThat(region("Differences").locator(".SUCCEEDED")).containsText("second.csv");
        assertThat(region("Differences").locator(".FAILED")).containsText("first.csv");
        look("versions");
        button(page.locator("main"), "Roll back").click();
        assertThat(dialog().locator(".SUCCEEDED")).containsText("first.csv");
        look("rollback");
        submit(page, "Roll back");
        assertThat(page.locator("tr:has-text('Version 3')")).containsText("a rollback to 1");

        go("lineage?name=ledger.csv");
        assertThat(region("Upstream")).containsText("first.csv");
        look("lineage");
        region("Written by").getByText("released/wf: copy").click();
        assertThat(link(region("Mapping"), "target ledger.csv")).isVisible();
        look("workflow-mapping");
    }

    @Test
    void pageFollowsItsUsersRolesAndLoginAndExplainsAWrongAddress() {
        deploy("roles", "tasks: {a: {command: 'true'}}");
        become("operator", Role.OPERATOR);
        go("runs/abc");
        assertThat(page.locator("main")).containsText("There is no run abc");
        go("runs?before=abc");
        assertThat(page.locator("main")).containsText("The address of this page has a value that cannot be used");
        go("workflow?name=roles/wf");
        assertThat(button(title(), "Start")).isVisible();
        cluster.pawl("user", "grant", "operator", "viewer").run().succeeded();
        assertThat(page.locator(".notices")).containsText("you now have Viewer in every folder");
        assertThat(page.locator("main button")).hasCount(0);
        cluster.client()
                .setPassword(SetPasswordRequest.newBuilder()
                        .setUser("operator")
                        .setPassword("another password")
                        .build());
        assertThat(page.locator("main")).containsText("Your login has ended");
        look("login-ended");
        chromium.logIn(page, Login.password("operator", "another password"));
        assertThat(title()).containsText("roles/wf");
    }
}
