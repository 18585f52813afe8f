package dev.pawl.monitor;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.pawl.harness.TestCluster.await;
import static dev.pawl.monitor.Chromium.button;
import static dev.pawl.monitor.Chromium.confirm;
import static dev.pawl.monitor.Chromium.link;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import dev.pawl.api.Statuses;
import dev.pawl.client.Login;
import dev.pawl.v1.DrainNodeRequest;
import dev.pawl.v1.Mode;
import dev.pawl.v1.Role;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MonitorTest extends MonitorFixture {
    private static final String MARKUP = "<img src=x onerror=document.title=1><b>bold</b>";

    private static final String NIGHTLY = """
            workflow: wf_nightly
            parameters:
              REGION: {type: string, default: EU}
            schedule: {cron: "0 2 29 2 *", zone: Europe/Berlin}
            tasks:
              extract:
                worklet:
                  tasks:
                    orders: {command: "sleep 1; seq 1 400000 | sed '1i id' > orders.csv"}
                    customers: {command: sleep 2}
              s_orders:
                after: [extract]
                session:
                  sources: {orders: {file: orders.csv, columns: {id: bigint}}}
                  targets: [{file: loaded.csv, sql: FROM orders}]
              rates:
                after: [extract]
                command: sh fetch-rates.sh
              publish: {after: [s_orders, rates], command: sleep 2}
            """;

    private static final String BILLING = """
            workflow: wf_billing
            parameters:
              DAY: {type: date}
            recovery: {suspend-on-error: true}
            tasks:
              prepare: {command: echo prepared >> steps}
              fetch: {after: [prepare], command: "cat markup; cat invoices-$DAY.csv"}
              post: {after: [fetch], command: echo posted >> steps}
            """;

    private static final String PRICES = """
            workflow: wf_prices
            tasks:
              s_prices:
                session:
                  sources: {prices: {file: prices.csv, columns: {id: integer, name: string}}}
                  targets: [{file: prices-out.csv, sql: FROM prices}]
                  reject-limit: 5
            """;

    private Path work;

    @Override
    void start() throws IOException {
        work = cluster.start(3)
                .deploy("finance", Map.of("nightly.yaml", NIGHTLY, "billing.yaml", BILLING, "prices.yaml", PRICES));
        Files.writeString(work.resolve("fetch-rates.sh"), """
                echo "Fetching exchange rates for $REGION"
                until [ -e rates.ready ]; do echo "Waiting for the provider"; sleep 1; done
                sleep 2; echo "Stored 168 rates"
                """);
        Files.writeString(work.resolve("markup"), MARKUP + "\n");
        Files.writeString(work.resolve("prices.csv"), "id,name\n1,pear\nnone," + MARKUP + "\n");
    }

    @Test
    @Order(1)
    void wrongPasswordIsSaidAndLogoutEndsTheLogin() {
        Page refused = chromium.logIn(address("node1"), Login.password("nobody", "not the password"));
        assertThat(refused.locator("[role=alert]")).containsText("user name or password is wrong");
        chromium.look(refused, "login");
        refused.close();

        assertThat(page.locator("main")).containsText("No runs yet");
        button(page.locator("header"), "Log out").click();
        assertThat(page.getByLabel("Password")).isVisible();
        page.reload();
        assertThat(page.getByLabel("Password")).isVisible();
    }

    @Test
    @Order(2)
    void operatorFindsASuspendedRunReadsTheCauseAndRecoversItWhileAViewerCannot() throws IOException {

        page.locator("header nav").getByText("Workflows").click();
        button(page.locator("tr:has-text('wf_billing')"), "Start").click();
        page.getByLabel("DAY (date)").fill("2027-01-31");
        look("start");
        button(page.locator("dialog"), "Start").click();
        assertThat(page.locator("h1")).containsText("Suspended");

        page.locator("header nav").getByText("Runs").click();
        Locator needy = region("Needs a person").getByText("finance/wf_billing");
        needy.waitFor();
        look("runs");
        needy.click();
        assertThat(region("Cause")).containsText("fetch");
        assertThat(region("Log").locator("pre")).containsText("invoices-2027-01-31.csv: No such file");
        assertThat(region("Log").locator("pre")).containsText(MARKUP);
        page.getByLabel("Search this log").fill("BOLD");
        page.keyboard().press("Enter");
        assertThat(page.locator(".matches li")).hasText(MARKUP);
        assertThat(page.locator("main img, main b")).hasCount(0);
        Path download = page.waitForDownload(page.getByText("All logs of the run")::click)
                .path();
        Assertions.assertThat(download).content().contains("==> fetch", MARKUP);
        look("suspended");
        viewerSeesItAndCannotAct(page.url());

        Files.writeString(work.resolve("invoices-2027-01-31.csv"), "1\n");
        button(page.locator("main"), "Recover").click();
        assertThat(page.locator("dialog tr:has-text('prepare')")).containsText("Keep");
        assertThat(page.locator("dialog tr:has-text('fetch')")).containsText("Run from its start");
        look("recover");
        button(page.locator("dialog"), "Recover").click();
        assertThat(page.locator("h1")).containsText("Succeeded");
        Assertions.assertThat(work.resolve("steps")).hasContent("prepared\nposted");
    }

    private void viewerSeesItAndCannotAct(String sharedLink) {
        Page own = page;
        page = logIn("node1");
        become("watcher", Role.VIEWER);
        page.navigate(sharedLink);
        assertThat(region("Cause")).containsText("fetch");
        assertThat(page.locator("main .buttons button")).hasCount(0);
        Object status = page.evaluate(
                "id => fetch('api/v1/RecoverRun', {method: 'POST', body: JSON.stringify({runId:"
                        + " id})}).then(r => r.status)",
                sharedLink.replaceAll(".*/", ""));
        Assertions.assertThat(status).isEqualTo(403);
        page.close();
        page = own;
    }

    @Test
    @Order(3)
    void rejectedRowsStayText() {
        long run = cluster.startRun("finance/wf_prices");

        page.navigate("http://" + address("node2") + "/#/runs/" + run);
        assertThat(region("Rejected rows")).containsText(MARKUP);
        assertThat(page.locator("main img, main b")).hasCount(0);
        look("session");
    }

    @Test
    @Order(5)
    void operatorStopsAbortsSkipsAndDiscardsAndAnAdministratorDrainsAndSetsTheMode() {
        cluster.deploy("ops", Map.of("wf.yaml", "workflow: wf\ntasks: {hold: {wait: {file: never}}}"));

        String runs = "http://" + address("node1") + "/#/runs/";
        long first = cluster.startRun("ops/wf");
        page.navigate(runs + first + "?task=hold");
        confirm(page.locator(".title:has(h1)"), "Stop");
        assertThat(page.locator("h1")).containsText("Stopped");
        button(page.locator("main"), "Skip").click();
        button(page.locator("dialog"), "Recover").click();
        assertThat(page.locator("h1")).containsText("Succeeded");

        long second = cluster.startRun("ops/wf");
        page.navigate(runs + second);
        confirm(page.locator(".title:has(h1)"), "Abort");
        assertThat(page.locator("h1")).containsText("Aborted");
        confirm(page.locator("main"), "Discard");
        await("the discard").until(() -> !cluster.client().getRun(second).getRecoverable());

        page.locator("header nav").getByText("Cluster").click();
        Locator node = region("Nodes").locator("tr:has-text('node2')");
        confirm(node, "Drain");
        assertThat(node).containsText("Draining");
        confirm(node, "Use");
        assertThat(node).containsText("Up");
        confirm(page.locator("main"), "Enter safe mode");
        await("safe mode").until(() -> cluster.client().getCluster().getMode() == Mode.SAFE);
        confirm(page.locator("main"), "Leave safe mode");
        await("normal mode").until(() -> cluster.client().getCluster().getMode() == Mode.NORMAL);
    }

    @Test
    @Order(4)
    @Tag("long")
    void pageAndLoginOutliveTheMaster() throws IOException {
        String master = cluster.master();
        List<String> others =
                cluster.nodes().stream().filter(name -> !name.equals(master)).toList();
        // So that the master's death also costs a task its node.
        others.forEach(name -> drain(name, false));
        page.close();
        page = logIn(master);
        long run = cluster.startRun("finance/wf_nightly");
        page.navigate("http://" + address(others.get(0)) + "/#/runs/" + run + "?task=rates");
        assertThat(region("Log").locator("pre")).containsText("Waiting for the provider");
        await("the load").until(() -> Statuses.of(cluster.client().getRun(run), "s_orders") == Status.SUCCEEDED);
        others.forEach(name -> drain(name, true));

        cluster.kill(master);
        assertThat(region("Log")).containsText("attempt 2");
        Files.createFile(work.resolve("rates.ready"));
        assertThat(page.locator("h1")).containsText("Succeeded");
        assertThat(page.locator(".mark.failover")).hasCount(1);
        assertThat(page.locator(".bar.TERMINATED")).containsText(master);
        assertThat(region("Log").locator("pre")).containsText("Stored 168 rates");
        look("failover");

        link(page.locator(".graph"), "extract: Succeeded").click();
        assertThat(link(page.locator(".graph"), "extract.orders: Succeeded")).isVisible();
        page.locator("h1 a").click();
        assertThat(region("Past runs")).containsText("Succeeded");
        look("workflow");
        page.locator("header nav").getByText("Workflows").click();
        assertThat(page.locator(".durations")).hasCount(3);
        assertThat(page.locator("tr:has-text('wf_nightly')")).containsText(Pattern.compile("29 Feb 20\\d\\d"));
        look("workflows");
        page.locator("header nav").getByText("Cluster").click();
        assertThat(page.locator("tr:has-text('Master')")).containsText(cluster.master());
        look("cluster");
        cluster.restartAll();
    }

    private void drain(String node, boolean undo) {
        cluster.client()
                .drainNode(DrainNodeRequest.newBuilder()
                        .setNode(node)
                        .setUndo(undo)
                        .build());
    }

    private String address(String node) {
        return cluster.process(node).httpAddress();
    }
}
