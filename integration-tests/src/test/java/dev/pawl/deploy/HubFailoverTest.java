package dev.pawl.deploy;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.access.Ports;
import dev.pawl.harness.Command;
import dev.pawl.harness.Programs;
import dev.pawl.harness.TestCluster;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class HubFailoverTest {
    private static final String CLIENT = """
        import os, sys, requests, zeep
        session = requests.Session()
        session.trust_env = False
        session.verify = sys.argv[2]
        client = zeep.Client(sys.argv[1] + "?WSDL", transport=zeep.Transport(session=session))
        hub = client.service
        login = hub.login(RepositoryName="any", UserName="admin", Password=os.environ["SECRET"])
        client.set_default_soapheaders({"Context": login.header.Context})
        service = dict(DomainName="local", ServiceName="pawl")
        job = dict(DIServiceInfo=service, FolderName="sales", WorkflowName="wf_gate")
        run = hub.startWorkflowEx(**job)
        job.update(WorkflowRunId=run, IsAbort=False, RequestMode="NORMAL")
        print("waiting", flush=True)
        try:
            hub.waitTillWorkflowComplete(**job)
        except zeep.exceptions.Fault as fault:
            print("fault", "Execution failed" in fault.message)
        print(hub.getWorkflowDetails(**job).WorkflowRunStatus)
        open("mended", "w").close()
        hub.recoverWorkflow(**job)
        hub.waitTillWorkflowComplete(**job)
        details = hub.getWorkflowDetails(**job)
        print(details.WorkflowRunStatus, details.WorkflowRunId)
        """;

    @RegisterExtension
    final TestCluster cluster = new TestCluster();

    @Test
    void soapClientWaitsThroughTheDeathOfItsNodeWhichIsTheMaster() throws Exception {
        Path haproxy = Programs.need("haproxy");
        Path work = cluster.start(2)
                .deploy(
                        "sales",
                        Map.of("wf_gate.yaml", Gate.WORKFLOW + "  last: {after: [after], command: cat mended}\n"));
        Gate gate = new Gate(work);
        Command.of(
                        "sh",
                        "-c",
                        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=hub -addext subjectAltName=IP:127.0.0.1"
                                + " -keyout hub.key -out hub.crt && cat hub.crt hub.key > hub.pem")
                .in(work)
                .run()
                .succeeded();
        String master = cluster.master();
        int port = Ports.free();
        try (Command.Running balancer = Command.of(haproxy, "-db", "-f", configuration(work, port, master))
                .start()) {
            await("HAProxy").ignoreExceptions().untilAsserted(() -> new Socket("127.0.0.1", port).close());
            try (Command.Running client = Command.of(
                            Programs.need(Path.of("/usr/bin/python3")),
                            "-c",
                            CLIENT,
                            "https://127.0.0.1:" + port + "/wsh/services/BatchServices/DataIntegration",
                            "hub.crt")
                    .in(work)
                    .env("SECRET", cluster.profile().login().secret())
                    .start()) {
                await("the wait")
                        .until(() -> client.out().contains("waiting")
                                || !client.process().isAlive());
                assertThat(client.err()).as(balancer.err()).isEmpty();
                await("the gate")
                        .until(() -> cluster.client().getRun(1).getTasks(0).getStatus() == Status.SUCCEEDED);
                cluster.kill(master);
                assertThat(cluster.master()).isNotEqualTo(master);
                assertThat(client.out()).as(client.err()).isEqualTo("waiting\n");
                gate.open();
                assertThat(client.await().succeeded().out().lines())
                        .containsExactly("waiting", "fault True", "FAILED", "SUCCEEDED 1");
            }
        }
        assertThat(gate.steps()).isEqualTo(Gate.EACH_STEP_ONCE);
    }

    /** The shipped files, with this cluster's addresses. Each request goes to the master while that answers. */
    private Path configuration(Path work, int port, String master) throws IOException {
        String text = (Files.readString(Command.CHECKOUT.resolve("deploy/haproxy.cfg"))
                        + Files.readString(Command.CHECKOUT.resolve("deploy/haproxy-hub.cfg")))
                .replace("    parse-resolv-conf\n", "    nameserver unused 127.0.0.1:" + Ports.free() + "\n")
                .replace(" check-ssl ca-file /etc/pawl/ca.crt", "")
                .replace(" ssl track", " track")
                .replace("roundrobin", "first")
                .replaceAll("    server third.*\n", "")
                .replace("/etc/pawl", work.toString())
                .replace("*:7333", "127.0.0.1:" + port)
                .replace("*:7450", "127.0.0.1:" + Ports.free())
                .replace("*:7451", "127.0.0.1:" + Ports.free());
        for (String node : cluster.nodes()) {
            String written = node.equals(master) ? "node1" : "node2";
            String http = cluster.process(node).httpAddress();
            text = text.replace(
                            written + ":7450 port 7451",
                            cluster.process(node).address() + " port " + http.split(":")[1])
                    .replace(written + ":7451", http);
        }
        return Files.writeString(work.resolve("haproxy.cfg"), text);
    }
}
