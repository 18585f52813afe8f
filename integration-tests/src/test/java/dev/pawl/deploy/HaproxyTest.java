package dev.pawl.deploy;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.access.Ports;
import dev.pawl.client.DomainsFile;
import dev.pawl.client.Transport;
import dev.pawl.harness.Command;
import dev.pawl.harness.Haproxy;
import dev.pawl.harness.TestCluster;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class HaproxyTest {
    private static final List<String> SERVERS = List.of("first", "second", "third");
    private static final int SESSIONS_COLUMN = 4;
    private static final int STATUS_COLUMN = 17;

    @RegisterExtension
    final TestCluster cluster = new TestCluster();

    @Test
    void pmcmdWaitsThroughTheDeathOfItsNodeAndThenOfTheMaster() throws Exception {

        Gate gate = new Gate(cluster.start(3).deploy("sales", Map.of("wf_gate.yaml", Gate.WORKFLOW)));
        int port = Ports.free();
        Path domains = cluster.directory().resolve("domains.infa");
        DomainsFile.write(domains, "local", List.of("127.0.0.1:" + port), Transport.AUTOMATIC);

        try (Command.Running balancer = Haproxy.start(cluster, configuration(port), cluster.nodes(), port)) {
            await("three healthy nodes")
                    .ignoreExceptions()
                    .until(() ->
                            nodesWhere(row -> row[STATUS_COLUMN].equals("UP")).size() == 3);
            try (Command.Running pmcmd = Command.pmcmd(Command.startAndWait("admin", "sales", "wf_gate"))
                    .env("INFA_DOMAINS_FILE", domains)
                    .env("SECRET", cluster.profile().login().secret())
                    .start()) {
                gate.awaitArrival();
                await("the gate")
                        .until(() -> cluster.client().getRun(1).getTasks(0).getStatus() == Status.SUCCEEDED);
                String first = awaitNodeOfClient("");
                cluster.kill(first);
                awaitNodeOfClient(first);
                String master = cluster.master();
                cluster.kill(master);
                assertThat(cluster.master()).isNotIn(first, master);
                assertThat(pmcmd.process().isAlive())
                        .as("pmcmd still waits; HAProxy said %s", balancer.err())
                        .isTrue();

                gate.open();
                pmcmd.await().succeeded();
            }
        }
        assertThat(gate.steps()).isEqualTo(Gate.EACH_STEP_ONCE);
        assertThat(cluster.client()
                        .listRuns(ListRunsRequest.getDefaultInstance())
                        .getRunsList())
                .singleElement()
                .satisfies(run -> assertThat(run.getFailoversList()).isNotEmpty());
    }

    private String configuration(int port) throws IOException {
        return Haproxy.shipped("haproxy.cfg")
                .replace("global\n", "global\n    stats socket " + statistics() + "\n")
                .replace("*:7450", "127.0.0.1:" + port);
    }

    private String awaitNodeOfClient(String other) {
        return await("pmcmd's connection")
                .until(
                        () -> nodesWhere(row -> !row[SESSIONS_COLUMN].equals("0")),
                        nodes -> nodes.size() == 1 && !nodes.contains(other))
                .get(0);
    }

    private List<String> nodesWhere(Predicate<String[]> condition) throws IOException {
        try (SocketChannel socket = SocketChannel.open(UnixDomainSocketAddress.of(statistics()))) {
            socket.write(StandardCharsets.US_ASCII.encode("show stat\n"));
            return new String(Channels.newInputStream(socket).readAllBytes(), StandardCharsets.US_ASCII)
                    .lines()
                    .map(line -> line.split(","))
                    .filter(row -> row[0].equals("grpc") && SERVERS.contains(row[1]) && condition.test(row))
                    .map(row -> cluster.nodes().get(SERVERS.indexOf(row[1])))
                    .toList();
        }
    }

    private Path statistics() {
        return cluster.directory().resolve("haproxy.sock");
    }
}
