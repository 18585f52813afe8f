package dev.pawl.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.client.Login;
import dev.pawl.harness.Command;
import dev.pawl.harness.Soap;
import dev.pawl.harness.TestCluster;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What people ask of a cluster all day, through each interface, of a small folder and of a large one. Commands are
 * whole processes. Each figure is the median of three, in milliseconds.
 */
public final class EverydayBenchmark {
    private static final String SESSION = """
              s%1$d:
                session:
                  reject-limit: unlimited
                  sources: {input: {file: in.csv, columns: {id: integer}}}
                  targets:
                    - {connection: db, table: t%1$d, create: true, sql: "SELECT id, upper(name) AS name FROM input"}
            """;
    private static final HttpClient HTTP = HttpClient.newHttpClient();

    private final TestCluster cluster;
    private final Map<String, List<Long>> millis = new LinkedHashMap<>();

    /**
     * @param workflows each has twenty sessions; one more has so many commands, and a session that rejects so many rows
     */
    private record Size(String name, int workflows, int commands, int rejects) {}

    private EverydayBenchmark(TestCluster cluster) {
        this.cluster = cluster;
    }

    public static void main(String[] arguments) throws Exception {
        List<Size> sizes = List.of(new Size("small", 2, 3, 10), new Size("large", 300, 3000, 200_000));
        try (TestCluster cluster = new TestCluster().start(1)) {
            EverydayBenchmark benchmark = new EverydayBenchmark(cluster);
            for (Size size : sizes) {
                System.out.println(size);
                benchmark.measure(size);
            }
            benchmark.millis.forEach(
                    (what, each) -> System.out.printf("%-40s %7d %7d%n", what, each.get(0), each.get(1)));
        }
    }

    private void measure(Size size) throws Exception {
        Path folder = write(size);
        String workflow = size.name() + "/night";
        pawl("validate", "", "validate", folder);
        pawl("deploy", size.name(), "deploy", folder);
        pawl("diff", "", "diff", size.name(), folder);
        pawl("preview", "name", "preview", folder.resolve("night.yaml"), "--task", "s0");
        pawl("start --dry-run", "would start", "start", workflow, "--dry-run");
        pawl("start --wait", "SUCCEEDED", "start", workflow, "--wait");
        long run = cluster.client().await(cluster.startRun(workflow)).getId();
        pawl("status", "SUCCEEDED", "status", run);
        pawl("logs", "the last command", "logs", run);
        pawl("rejects", "is not", "rejects", run);
        pawl("runs", workflow, "runs");
        pawl("workflows", "night", "workflows");
        pawl("lineage", "t1", "lineage", "t1");
        pmcmd(size, "startworkflow -wait night");
        pmcmd(size, "getworkflowdetails night");
        pmcmd(size, "gettaskdetails -w night s0");
        pmcmd(size, "getsessionstatistics -w night s0");
        time(
                "gRPC: start and wait",
                "SUCCEEDED",
                () -> cluster.client().await(cluster.startRun(workflow)).getStatus());
        time("gRPC: GetRun", "SUCCEEDED", () -> cluster.client().getRun(run).getStatus());
        http("GetRun", "SUCCEEDED", "{\"runId\": " + run + "}");
        http("ListRejects", "is not", "{\"runId\": " + run + "}");
        http("ListWorkflows", "night", "{\"folder\": \"" + size.name() + "\", \"search\": \"night\"}");
        hub(size);
    }

    private Path write(Size size) throws IOException {
        Path folder = Files.createDirectories(cluster.workDirectory(size.name()));
        Files.writeString(folder.resolve("connections.yaml"), "connections: {db: {url: 'jdbc:sqlite:db.db'}}");
        Files.writeString(folder.resolve("in.csv"), "id,name\n" + "1,good\nx,bad\n".repeat(size.rejects()));
        for (int number = 0; number < size.workflows(); number++) {
            Files.writeString(
                    folder.resolve("w" + number + ".yaml"),
                    "workflow: w" + number + "\ntasks:\n" + each(20 * number + 1, 20, SESSION));
        }
        Files.writeString(
                folder.resolve("night.yaml"),
                "workflow: night\ntasks:\n" + SESSION.formatted(0)
                        + each(0, size.commands(), "  c%d: {command: seq 100}\n")
                        + "  last: {after: [s0], command: echo the last command}\n");
        return folder;
    }

    private void pawl(String what, String expected, Object... arguments) throws Exception {
        time(
                "pawl " + what,
                expected,
                () -> cluster.pawl(arguments).run().succeeded().out());
    }

    private void pmcmd(Size size, String words) throws Exception {
        Login login = cluster.profile().login();
        List<String> command = List.of(
                words.replaceFirst(" ", " -sv pawl -d local -u " + login.user() + " -pv SECRET -f " + size.name() + " ")
                        .split(" "));
        time(
                "pmcmd " + command.get(0),
                "night",
                () -> Command.pmcmd(command)
                        .env("SECRET", login.secret())
                        .env("INFA_DOMAINS_FILE", cluster.domainsFile())
                        .run()
                        .succeeded()
                        .out());
    }

    private void http(String method, String expected, String body) throws Exception {
        Login login = cluster.profile().login();
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + address() + "/api/v1/" + method))
                .header(
                        "Authorization",
                        "Basic "
                                + Base64.getEncoder()
                                        .encodeToString(
                                                (login.user() + ":" + login.secret()).getBytes(StandardCharsets.UTF_8)))
                .POST(HttpRequest.BodyPublishers.ofString(body))
                .build();
        time(
                "HTTP: " + method,
                expected,
                () -> HTTP.send(request, HttpResponse.BodyHandlers.ofString()).body());
    }

    private void hub(Size size) throws Exception {
        Login login = cluster.profile().login();
        Soap hub = Soap.logIn(address(), login.user(), login.secret(), "");
        String night = "<FolderName>" + size.name() + "</FolderName><WorkflowName>night</WorkflowName>";
        String session = night + "<TaskInstancePath>s0</TaskInstancePath>";
        time(
                "hub: start and wait",
                "",
                () -> hub.call("StartWorkflow", night).done().xml()
                        + hub.call("WaitTillWorkflowComplete", night).done().xml());
        time(
                "hub: GetWorkflowDetails",
                "SUCCEEDED",
                () -> hub.call("GetWorkflowDetails", night).done().xml());
        time(
                "hub: GetSessionStatistics",
                "input",
                () -> hub.call("GetSessionStatistics", session).done().xml());
        time(
                "hub: GetSessionLog",
                "sealed",
                () -> hub.call("GetSessionLog", session).done().xml());
        time(
                "hub: GetWorkflowLog",
                "s0",
                () -> hub.call("GetWorkflowLog", night).done().xml());
        time(
                "hub: GetAllWorkflows",
                "night",
                () -> hub.call("GetAllWorkflows", "<Name>" + size.name() + "</Name>")
                        .done()
                        .xml());
    }

    private String address() {
        return cluster.process(cluster.master()).httpAddress();
    }

    private void time(String what, String expected, Callable<Object> work) throws Exception {
        long[] rounds = new long[3];
        for (int round = 0; round < rounds.length; round++) {
            long start = System.nanoTime();
            String answer = work.call().toString();
            rounds[round] = (System.nanoTime() - start) / 1_000_000;
            assertThat(answer).as(what).contains(expected);
        }
        Arrays.sort(rounds);
        millis.computeIfAbsent(what, unused -> new ArrayList<>()).add(rounds[1]);
    }

    private static String each(int first, int count, String form) {
        return IntStream.range(first, first + count).mapToObj(form::formatted).collect(Collectors.joining());
    }
}
