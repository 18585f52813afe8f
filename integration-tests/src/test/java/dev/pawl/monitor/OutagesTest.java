package dev.pawl.monitor;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static dev.pawl.monitor.Chromium.button;
import static dev.pawl.monitor.Chromium.submit;

import com.microsoft.playwright.Route;
import dev.pawl.access.Ports;
import dev.pawl.harness.Command;
import dev.pawl.harness.Haproxy;
import dev.pawl.harness.SelfSigned;
import dev.pawl.harness.TestCluster;
import dev.pawl.v1.ListRunsRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The monitor while nodes and ZooKeeper die. */
class OutagesTest extends MonitorFixture {
    private Path work;

    @Override
    void start() {
        work = cluster.start(2)
                .deploy(
                        "ops",
                        Map.of("wf.yaml", "{workflow: wf, concurrent: true, tasks: {gate: {wait: {file: open}}}}"));
    }

    @AfterEach
    void mend() {
        cluster.restartAll();
    }

    @Test
    void startThatIsCancelledWhileNoNodeAnswersNeverHappens() {
        int before = runs();
        go("workflows");
        button(page.locator("main"), "Start").click();
        assertThat(button(dialog(), "Start")).isEnabled();
        cluster.freeze("node1");
        button(dialog(), "Start").click();
        assertThat(button(dialog(), "Working…")).isVisible();
        button(dialog(), "Cancel").click();
        page.waitForResponse(answer -> answer.url().endsWith("/ListRuns") && answer.ok(), () -> cluster.thaw("node1"));
        Assertions.assertThat(runs()).isEqualTo(before);
    }

    @Test
    void changeThatHadBeenSentIsReportedAfterItsDialogIsClosed() {
        List<Route> held = new ArrayList<>();
        page.route("**/StartRun", held::add);
        go("workflows");
        button(page.locator("main"), "Start").click();
        button(dialog(), "Start").click();
        page.waitForCondition(() -> !held.isEmpty());
        button(dialog(), "Cancel").click();
        assertThat(page.locator(".notices"))
                .containsText("Start ops/wf: this was sent before you closed the dialog, and may still happen");
        held.get(0).resume();
        assertThat(page.locator(".notices")).containsText("has been done");
    }

    @Test
    void deadNodeAndDeadZooKeeperAreShownAsDown() {
        String master = cluster.master();
        String other = Haproxy.masterFirst(cluster).get(1);
        page.close();
        page = logIn(other);
        go("cluster");
        assertThat(region("Nodes").getByText("✓ Up")).hasCount(2);
        cluster.kill(other);
        assertThat(page.locator(".notices"))
                .containsText("No node answers at " + cluster.process(other).httpAddress());
        assertThat(region("Nodes").getByText("Unknown")).hasCount(2);
        look("dead-node");

        page.close();
        page = logIn(master);
        go("cluster");
        assertThat(region("Nodes").locator("tr:has-text('" + other + "')")).containsText("Down");
        cluster.kill(TestCluster.ZOOKEEPER);
        assertThat(region("ZooKeeper")).containsText("Down");
        assertThat(page.locator(".notices")).containsText("cannot reach ZooKeeper");
        look("cluster-down");
    }

    @Test
    void pageBehindHaproxyWithTlsGoesOnThroughAFailover() throws IOException {
        int port = Ports.free();
        SelfSigned.write(cluster.directory(), "monitor", "IP:127.0.0.1");
        String configuration = Haproxy.shipped("haproxy.cfg")
                .replace("roundrobin", "first")
                .replace("*:7451", "127.0.0.1:" + port + " ssl crt /etc/pawl/monitor.pem");
        String master = cluster.master();
        try (Command.Running balancer = Haproxy.start(cluster, configuration, Haproxy.masterFirst(cluster), port)) {
            page.close();
            page = chromium.logIn(
                    chromium.openAt("https://127.0.0.1:" + port + "/"),
                    cluster.profile().login());
            int before = runs();
            go("workflows");
            button(page.locator("main"), "Start").click();
            assertThat(button(dialog(), "Start")).isEnabled();
            cluster.kill(master);
            submit(page, "Start");
            assertThat(title()).containsText("Running");
            assertThat(page.locator(".notices")).containsText("Not in touch with the master: " + master);
            Files.createFile(work.resolve("open"));
            assertThat(title()).containsText("Succeeded");
            Assertions.assertThat(runs()).as(balancer.err()).isEqualTo(before + 1);
        }
    }

    private int runs() {
        return cluster.client().listRuns(ListRunsRequest.getDefaultInstance()).getRunsCount();
    }
}
