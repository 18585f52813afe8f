package dev.pawl.roles;

import static org.assertj.core.api.Assertions.assertThat;

import com.icegreen.greenmail.util.GreenMail;
import com.icegreen.greenmail.util.ServerSetupTest;
import dev.pawl.api.Refusal;
import dev.pawl.client.Login;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Profile;
import dev.pawl.harness.Command;
import dev.pawl.harness.TestCluster;
import dev.pawl.v1.CreateUserRequest;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.DeployResponse;
import dev.pawl.v1.Grant;
import dev.pawl.v1.ListRejectsRequest;
import dev.pawl.v1.ReadLogRequest;
import dev.pawl.v1.Role;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/**
 * A cluster that runs as a plain user, with three folders: {@code sales} and {@code pay}, each with an OS user and a
 * password of its own, and {@code common}, which has no OS user.
 */
final class Company implements AutoCloseable {
    static final String SALES_USER = "nobody";
    static final String PAY_USER = "daemon";
    static final String PROFILE_USER = "bin";

    final TestCluster cluster = new TestCluster();
    final GreenMail smtp = new GreenMail(ServerSetupTest.SMTP.dynamicPort());
    private final Map<String, PawlClient> clients = new HashMap<>();

    /** @param off protections, with commas between them */
    Company(String off) throws IOException {
        smtp.start();
        cluster.tampering().without(off);
        cluster.asService("sys")
                .env("PAY_PASSWORD", "pay-pw-4711")
                .env("SALES_PASSWORD", "sales-pw-0815")
                .set("os-users", String.join(",", SALES_USER, PAY_USER, PROFILE_USER))
                .set("command-environment", "PAY_*,SALES_*")
                .set("smtp-host", "127.0.0.1")
                .set("smtp-port", smtp.getSmtp().getPort())
                .set("smtp-security", "none")
                .set("smtp-from", "pawl@example.com")
                .start(2);
        own(cluster.workDirectory("sales"), SALES_USER, "777");
        own(cluster.workDirectory("pay"), PAY_USER, "700");
        own(cluster.workDirectory("common"), "sys", "777");
        add("viewer", Role.VIEWER, "");
        add("operator", Role.OPERATOR, "");
        add("developer", Role.DEVELOPER, "");
        add("sales-developer", Role.DEVELOPER, "sales");
        add("common-developer", Role.DEVELOPER, "common");
    }

    static Path own(Path path, String user, String mode) {
        Command.of("chown", user, path).run().succeeded();
        Command.of("chmod", mode, path).run().succeeded();
        return path;
    }

    Path secretFile() {
        return cluster.directory().resolve("cluster/secret");
    }

    String secret() {
        return Command.read(secretFile()).strip();
    }

    /** A file of one line, which only its owner can read. */
    Path privateFile(String folder, String name, String owner, String text) throws IOException {
        return own(Files.writeString(cluster.workDirectory(folder).resolve(name), text + "\n"), owner, "600");
    }

    PawlClient as(String user) {
        return clients.getOrDefault(user, cluster.client());
    }

    /** One workflow, {@code wf}, of which several runs may go on at once. */
    DeployRequest.Builder folder(String name, String connections, String workflow) {
        return DeployRequest.newBuilder()
                .setFolder(name)
                .setWorkDir(cluster.workDirectory(name).toString())
                .putFiles("connections.yaml", "connections: {" + connections + "}")
                .putFiles("wf.yaml", "workflow: wf\nconcurrent: true\n" + workflow);
    }

    void deploy(String user, DeployRequest.Builder folder) {
        DeployResponse response = as(user).deploy(folder.build());
        assertThat(response.getDeployed()).as("%s", response).isTrue();
    }

    static StartRunRequest.Builder start(String folder) {
        return StartRunRequest.newBuilder().setWorkflow(folder + "/wf");
    }

    Run run(String user, StartRunRequest.Builder start) {
        return as(user).await(as(user).startRun(start.build()).getId());
    }

    /** All that the user is told by a run, or by its refusal: the run, its logs and its rejects. */
    String told(String user, StartRunRequest.Builder start) {
        return told(() -> seen(user, run(user, start)));
    }

    static String told(Supplier<Object> call) {
        try {
            return call.get().toString();
        } catch (Refusal refusal) {
            return refusal.reason() + ": " + refusal.getMessage();
        }
    }

    String seen(String user, Run run) {
        StringBuilder all =
                new StringBuilder(as(user).getRun(run.getId()).toString().replace("\\'", "'"));
        run.getTasksList().stream()
                .flatMap(task -> task.getAttemptsList().stream())
                .forEach(attempt -> all.append(as(user).readLog(ReadLogRequest.newBuilder()
                        .setRunId(run.getId())
                        .setLogId(attempt.getLogId())
                        .build())));
        return all.append(as(user).listRejects(ListRejectsRequest.newBuilder()
                        .setRunId(run.getId())
                        .build()))
                .toString();
    }

    private void add(String name, Role role, String folder) {
        cluster.client()
                .createUser(CreateUserRequest.newBuilder()
                        .setUser(User.newBuilder()
                                .setName(name)
                                .addGrants(Grant.newBuilder().setRole(role).setFolder(folder)))
                        .setPassword("password of " + name)
                        .build());
        clients.put(
                name,
                new PawlClient(new Profile(
                        cluster.profile().addresses(),
                        Login.password(name, "password of " + name),
                        cluster.profile().transport())));
    }

    @Override
    public void close() {
        clients.values().forEach(PawlClient::close);
        cluster.close();
        smtp.stop();
    }
}
