package dev.pawl.operator;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.pawl.harness.TestCluster.await;
import static dev.pawl.operator.Chromium.button;
import static dev.pawl.operator.Chromium.region;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import dev.pawl.api.Statuses;
import dev.pawl.client.Login;
import dev.pawl.harness.TestCluster;
import dev.pawl.v1.CreateUserRequest;
import dev.pawl.v1.DrainNodeRequest;
import dev.pawl.v1.Grant;
import dev.pawl.v1.Mode;
import dev.pawl.v1.Role;
import dev.pawl.v1.Status;
import dev.pawl.v1.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;

@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MonitorTest {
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

    @RegisterExtension
    static final TestCluster cluster = new TestCluster();

    private static Chromium chromium;
    private static Path work;

    @BeforeAll
    static void start() throws IOException {
        chromium = new Chromium();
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

    @AfterAll
    static void closeBrowser() {
        if (chromium != null) {
            chromium.close();
        }
    }

    @AfterEach
    void noScriptFailed() {
        Assertions.assertThat(chromium.faults()).isEmpty();
    }

    @Test
    @Order(1)
    void wrongPasswordIsSaidAndLogoutEndsTheLogin() {
        Page refused = chromium.logIn(address("node1"), Login.password("nobody", "not the password"));
        assertThat(refused.locator("[role=alert]")).containsText("user name or password is wrong");
        chromium.look(refused, "login");
        refused.close();

        Page page = logIn("node1");
        assertThat(page.locator("main")).containsText("No runs yet");
        button(page.locator("header"), "Log out").click();
        assertThat(page.getByLabel("Password")).isVisible();
        page.reload();
        assertThat(page.getByLabel("Password")).isVisible();
        page.close();
    }

    @Test
    @Order(2)
    void operatorFindsASuspendedRunReadsTheCauseAndRecoversItWhileAViewerCannot() throws IOException {
        Page page = logIn("node1");
        page.locator("nav").getByText("Workflows").click();
        button(page.locator("tr:has-text('wf_billing')"), "Start").click();
        page.getByLabel("DAY").fill("2027-01-31");
        chromium.look(page, "start");
        button(page.locator("dialog"), "Start").click();
        assertThat(page.locator("h1")).containsText("Suspended");

        page.locator("header nav").getByText("Runs").click();
        Locator needy = region(page, "Needs a person").getByText("finance/wf_billing");
        needy.waitFor();
        chromium.look(page, "runs");
        needy.click();
        assertThat(region(page, "Cause")).containsText("fetch");
        assertThat(page.locator("pre")).containsText("invoices-2027-01-31.csv: No such file");
        assertThat(page.locator("pre")).containsText(MARKUP);
        page.getByLabel("Search this log").fill("BOLD");
        page.keyboard().press("Enter");
        assertThat(page.locator(".matches li")).hasText(MARKUP);
        assertThat(page.locator("main img, main b")).hasCount(0);
        Path download = page.waitForDownload(page.getByText("All logs of the run")::click)
                .path();
        Assertions.assertThat(download).content().contains("==> fetch", MARKUP);
        chromium.look(page, "suspended");
        viewerSeesItAndCannotAct(page.url());

        Files.writeString(work.resolve("invoices-2027-01-31.csv"), "1\n");
        button(page.locator("main"), "Recover").click();
        assertThat(page.locator("dialog tr:has-text('prepare')")).containsText("Keep");
        assertThat(page.locator("dialog tr:has-text('fetch')")).containsText("Run from its start");
        chromium.look(page, "recover");
        button(page.locator("dialog"), "Recover").click();
        assertThat(page.locator("h1")).containsText("Succeeded");
        Assertions.assertThat(work.resolve("steps")).hasContent("prepared\nposted");
        page.close();
    }

    private void viewerSeesItAndCannotAct(String sharedLink) {
        cluster.client()
                .createUser(CreateUserRequest.newBuilder()
                        .setUser(User.newBuilder()
                                .setName("watcher")
                                .addGrants(Grant.newBuilder().setRole(Role.VIEWER)))
                        .setPassword("only looking")
                        .build());
        Page page = chromium.logIn(address("node1"), Login.password("watcher", "only looking"));
        page.navigate(sharedLink);
        assertThat(region(page, "Cause")).containsText("fetch");
        assertThat(page.locator("main .buttons button")).hasCount(0);
        Object status = page.evaluate(
                "id => fetch('api/v1/RecoverRun', {method: 'POST', body: JSON.stringify({runId:"
                        + " id})}).then(r => r.status)",
                sharedLink.replaceAll(".*/", ""));
        Assertions.assertThat(status).isEqualTo(403);
        page.close();
    }

    @Test
    @Order(3)
    void rejectedRowsStayText() {
        long run = cluster.startRun("finance/wf_prices");
        Page page = logIn("node2");
        page.navigate("http://" + address("node2") + "/#/runs/" + run);
        assertThat(region(page, "Rejected rows")).containsText(MARKUP);
        assertThat(page.locator("main img, main b")).hasCount(0);
        chromium.look(page, "session");
        page.close();
    }

    @Test
    @Order(5)
    void operatorStopsAbortsSkipsAndDiscardsAndAnAdministratorDrainsAndSetsTheMode() {
        cluster.restartAll();
        cluster.deploy("ops", Map.of("wf.yaml", "workflow: wf\ntasks: {hold: {wait: {file: never}}}"));
        Page page = logIn("node1");
        String runs = "http://" + address("node1") + "/#/runs/";
        long first = cluster.startRun("ops/wf");
        page.navigate(runs + first + "?task=hold");
        confirm(page, page.locator(".title:has(h1)"), "Stop");
        assertThat(page.locator("h1")).containsText("Stopped");
        button(page.locator("main"), "Skip").click();
        button(page.locator("dialog"), "Recover").click();
        assertThat(page.locator("h1")).containsText("Succeeded");

        long second = cluster.startRun("ops/wf");
        page.navigate(runs + second);
        confirm(page, page.locator(".title:has(h1)"), "Abort");
        assertThat(page.locator("h1")).containsText("Aborted");
        confirm(page, page.locator("main"), "Discard");
        await("the discard").until(() -> !cluster.client().getRun(second).getRecoverable());

        page.locator("header nav").getByText("Cluster").click();
        Locator node = page.locator("tr:has-text('node2')");
        confirm(page, node, "Drain");
        assertThat(node).containsText("Draining");
        confirm(page, node, "Use");
        assertThat(node).containsText("Up");
        confirm(page, page.locator("main"), "Enter safe mode");
        await("safe mode").until(() -> cluster.client().getCluster().getMode() == Mode.SAFE);
        confirm(page, page.locator("main"), "Leave safe mode");
        await("normal mode").until(() -> cluster.client().getCluster().getMode() == Mode.NORMAL);
        page.close();
    }

    private static void confirm(Page page, Locator within, String verb) {
        button(within, verb).click();
        button(page.locator("dialog"), verb).click();
        assertThat(page.locator("dialog")).hasCount(0);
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
        Page page = logIn(master);
        long run = cluster.startRun("finance/wf_nightly");
        page.navigate("http://" + address(others.get(0)) + "/#/runs/" + run + "?task=rates");
        assertThat(page.locator("pre")).containsText("Waiting for the provider");
        await("the load").until(() -> Statuses.of(cluster.client().getRun(run), "s_orders") == Status.SUCCEEDED);
        others.forEach(name -> drain(name, true));

        cluster.kill(master);
        assertThat(region(page, "Log")).containsText("attempt 2");
        Files.createFile(work.resolve("rates.ready"));
        assertThat(page.locator("h1")).containsText("Succeeded");
        assertThat(page.locator(".mark.failover")).hasCount(1);
        assertThat(page.locator(".bar.TERMINATED")).containsText(master);
        assertThat(page.locator("pre")).containsText("Stored 168 rates");
        chromium.look(page, "failover");

        page.locator(".graph").getByLabel("extract: Succeeded").click();
        assertThat(page.locator(".graph").getByLabel("extract.orders: Succeeded"))
                .isVisible();
        page.locator("h1 a").click();
        assertThat(region(page, "Past runs")).containsText("Succeeded");
        chromium.look(page, "workflow");
        page.locator("header nav").getByText("Workflows").click();
        assertThat(page.locator(".durations")).hasCount(3);
        assertThat(page.locator("tr:has-text('wf_nightly')")).containsText(Pattern.compile("29 Feb 20\\d\\d"));
        chromium.look(page, "workflows");
        page.locator("header nav").getByText("Cluster").click();
        assertThat(page.locator("tr:has-text('Master')")).containsText(cluster.master());
        chromium.look(page, "cluster");
        page.close();
    }

    private static void drain(String node, boolean undo) {
        cluster.client()
                .drainNode(DrainNodeRequest.newBuilder()
                        .setNode(node)
                        .setUndo(undo)
                        .build());
    }

    private static Page logIn(String node) {
        return chromium.logIn(address(node), cluster.profile().login());
    }

    private static String address(String node) {
        return cluster.process(node).httpAddress();
    }
}
