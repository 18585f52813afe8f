package dev.pawl.benchmark;

import com.microsoft.playwright.Page;
import dev.pawl.client.Login;
import dev.pawl.client.PawlClient;
import dev.pawl.harness.Command;
import dev.pawl.harness.TestCluster;
import dev.pawl.ids.RunId;
import dev.pawl.monitor.Chromium;
import dev.pawl.v1.CreateUserRequest;
import dev.pawl.v1.Grant;
import dev.pawl.v1.Role;
import dev.pawl.v1.Run;
import dev.pawl.v1.User;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What a scheduler and an operator wait for: whole commands, single calls, and the monitor on a large run and log. */
public final class InterfaceBenchmark {
    private static final int TASKS = 1000;
    private static final int LOG_MEGABYTES = 1000;

    private InterfaceBenchmark() {}

    public static void main(String[] arguments) throws IOException {
        try (TestCluster cluster = new TestCluster()) {
            String wide = IntStream.range(0, TASKS)
                    .mapToObj(number -> "  t" + number + ": {command: 'true'}\n")
                    .collect(Collectors.joining("", "workflow: wf_wide\ntasks:\n", ""));
            cluster.start(1)
                    .deploy(
                            "bench",
                            Map.of("wide.yaml", wide, "one.yaml", "{workflow: wf_one, tasks: {a: {command: 'true'}}}"));
            Login chosen = Login.password("agent", "a chosen password");
            cluster.client()
                    .createUser(CreateUserRequest.newBuilder()
                            .setUser(User.newBuilder()
                                    .setName(chosen.user())
                                    .addGrants(Grant.newBuilder().setRole(Role.OPERATOR)))
                            .setPassword(chosen.secret())
                            .build());
            commands(cluster, chosen);
            calls(cluster, chosen);
            monitor(cluster, chosen);
        }
    }

    private static void commands(TestCluster cluster, Login login) {
        Command pmcmd = Command.pmcmd(Command.startAndWait(login.user(), "bench", "wf_one"))
                .env("SECRET", login.secret())
                .env("INFA_DOMAINS_FILE", cluster.domainsFile());
        Rounds.print(
                "pmcmd startworkflow -wait, whole process (target 800 ms)",
                9,
                () -> pmcmd.run().succeeded());
        Rounds.print(
                "pawl start --wait, whole process",
                5,
                () -> cluster.pawl("start", "bench/wf_one", "--wait").run().succeeded());
    }

    private static void calls(TestCluster cluster, Login login) {
        try (PawlClient client = new PawlClient(cluster.profile().withLogin(login))) {
            Rounds.print("a call with a password", 5001, client::whoAmI);
            Rounds.print("a call that needs none", 5001, client::ping);
        }
    }

    private static void monitor(TestCluster cluster, Login login) throws IOException {
        Run run = cluster.client().await(cluster.startRun("bench/wf_wide"));
        Path log = cluster.storage()
                .logs()
                .pathForAppending(
                        new RunId(run.getId()), run.getTasks(0).getAttempts(0).getLogId());
        byte[] megabyte =
                ("INFO " + "loaded a row ".repeat(7) + "ok.\n").repeat(10_000).getBytes(StandardCharsets.UTF_8);
        try (OutputStream output = Files.newOutputStream(log, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
            for (int written = 0; written < LOG_MEGABYTES; written++) {
                output.write(megabyte);
            }
            output.write("the last line\n".getBytes(StandardCharsets.UTF_8));
        }
        String address = cluster.process("node1").httpAddress();
        try (Chromium chromium = new Chromium()) {
            Page page = chromium.logIn(address, login);
            page.navigate("http://" + address + "/#/runs/" + run.getId() + "?task=t0");
            Rounds.print("the monitor, from reload to a 1,000-task run and the end of its 1 GB log", 5, () -> {
                page.reload();
                page.locator(".tiles a").first().waitFor();
                page.locator("pre:has-text('the last line')").waitFor();
            });
            Rounds.print("searching the whole of that log", 1, () -> {
                page.getByLabel("Search this log").fill("LAST LINE");
                page.keyboard().press("Enter");
                page.locator(".matches li:has-text('the last line')").waitFor();
            });
        }
    }
}
