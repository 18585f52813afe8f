package dev.pawl.deploy;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.access.Ports;
import dev.pawl.harness.Command;
import dev.pawl.harness.Haproxy;
import dev.pawl.harness.Programs;
import dev.pawl.harness.SelfSigned;
import dev.pawl.harness.TestCluster;
import dev.pawl.v1.Status;
import java.io.IOException;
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

        Path work = cluster.start(2)
                .deploy(
                        "sales",
                        Map.of("wf_gate.yaml", Gate.WORKFLOW + "  last: {after: [after], command: cat mended}\n"));
        Gate gate = new Gate(work);
        SelfSigned.write(cluster.directory(), "hub", "IP:127.0.0.1");
        String master = cluster.master();
        int port = Ports.free();
        try (Command.Running balancer =
                Haproxy.start(cluster, configuration(port), Haproxy.masterFirst(cluster), port)) {
            try (Command.Running client = Command.of(
                            Programs.need(Path.of("/usr/bin/python3")),
                            "-c",
                            CLIENT,
                            "https://127.0.0.1:" + port + "/wsh/services/BatchServices/DataIntegration",
                            cluster.directory().resolve("hub.crt"))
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

    private static String configuration(int port) throws IOException {
        return (Haproxy.shipped("haproxy.cfg") + Haproxy.shipped("haproxy-hub.cfg"))
                .replace(" ssl track", " track")
                .replace("roundrobin", "first")
                .replace("*:7333", "127.0.0.1:" + port);
    }
}
