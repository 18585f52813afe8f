package dev.pawl.failover;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.icegreen.greenmail.junit5.GreenMailExtension;
import com.icegreen.greenmail.util.ServerSetupTest;
import dev.pawl.harness.TestCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Suspend, fix and recover, as an operator does it, with a real SMTP server. */
class SuspensionMailTest {
    private static final String WORKFLOW = """
            workflow: wf
            recovery: {suspend-on-error: true, suspension-email: {to: ops@example.com}}
            tasks:
              fetch: {command: echo fetch >> trace}
              left: {after: [fetch], command: %1$s && echo left >> trace}
              right: {after: [fetch], command: %1$s && echo right >> trace}
              report: {after: [left, right], email: {to: team@example.com, subject: Run $PMWorkflowRunId is done}}
            """;

    @RegisterExtension
    final GreenMailExtension smtp = new GreenMailExtension(ServerSetupTest.SMTP.dynamicPort());

    @RegisterExtension
    final TestCluster cluster = new TestCluster();

    @Test
    void suspendedRunMailsOnceAndFinishesWithTheFixedDefinition() throws Exception {
        cluster.set("smtp-host", "127.0.0.1")
                .set("smtp-port", smtp.getSmtp().getPort())
                .set("smtp-security", "none")
                .set("smtp-from", "pawl@example.com")
                .start(2);
        Path work = cluster.workDirectory("etl");
        Files.writeString(work.resolve("wf.yaml"), WORKFLOW.formatted("cat missing.csv"));
        cluster.pawl("deploy", work).run().succeeded();

        assertThat(cluster.pawl("start", "etl/wf", "--wait", "--json")
                        .run()
                        .exited(1)
                        .json()
                        .get("status")
                        .getAsString())
                .isEqualTo("SUSPENDED");
        await("the suspension email").until(() -> smtp.getReceivedMessages().length == 1);
        assertThat(smtp.getReceivedMessages()[0].getContent().toString()).contains("missing.csv", "pawl status 1");
        assertThat(cluster.pawl("status", 1).run().out()).contains("missing.csv", "pawl recover 1");

        Files.writeString(work.resolve("wf.yaml"), WORKFLOW.formatted("test -e trace"));
        cluster.pawl("deploy", work).run().succeeded();
        cluster.pawl("recover", 1, "--wait").run().succeeded();
        assertThat(Files.readAllLines(work.resolve("trace"))).containsExactlyInAnyOrder("fetch", "left", "right");
        assertThat(smtp.getReceivedMessages())
                .extracting(message -> message.getSubject())
                .containsExactlyInAnyOrder("Run 1 of etl/wf is suspended", "Run 1 is done");
    }
}
