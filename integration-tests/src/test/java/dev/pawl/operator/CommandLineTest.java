package dev.pawl.operator;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.pawl.harness.Command;
import dev.pawl.harness.Command.Outcome;
import dev.pawl.harness.Programs;
import dev.pawl.harness.TestCluster;
import dev.pawl.v1.AuditEvent;
import dev.pawl.v1.ListAuditRequest;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class CommandLineTest {
    private static final Path MONITORING = Command.CHECKOUT.resolve("deploy/monitoring");

    @RegisterExtension
    static final TestCluster cluster = new TestCluster();

    @BeforeAll
    static void start() {
        cluster.start(1);
    }

    @Test
    void failedRunShowsItsCauseAndTheCommandThatMendsIt() throws IOException {
        Path folder = cluster.workDirectory("shop");
        Path file = Files.writeString(folder.resolve("wf.yaml"), "workflow: wf\ntasks:\n  a: {comand: date}\n");
        assertThat(cluster.pawl("deploy", folder).run().exited(2).err()).contains(file + ":3", "comand");
        Files.writeString(file, """
                workflow: wf
                parameters: {CITY: {type: string}}
                tasks:
                  greet: {command: echo "hello $CITY"}
                  fetch: {after: [greet], command: cat input}
                """);
        cluster.pawl("deploy", folder).run().succeeded();

        String report = cluster.pawl("start", "shop/wf", "--param", "CITY=K\u00f6ln", "--wait")
                .run()
                .exited(1)
                .out();
        String id = report.split(" ")[1];
        assertThat(report).contains("FAILED", "input: No such file", "pawl recover " + id + " ");
        assertThat(cluster.pawl("recover", id, "--dry-run").run().succeeded().out())
                .containsPattern("greet +SUCCEEDED +KEEP")
                .containsPattern("fetch +FAILED +RESET");

        Files.writeString(folder.resolve("input"), "found it");
        JsonObject run = cluster.pawl("--json", "recover", id, "--wait")
                .run()
                .succeeded()
                .json();
        assertThat(run.keySet()).contains("id", "status", "startTime", "endTime");
        assertThat(run.getAsJsonArray("tasks").get(0).getAsJsonObject().keySet())
                .contains("path", "status", "error", "rowsCommitted", "rowsRejected", "attempts");
        assertThat(cluster.pawl("logs", id).run().succeeded().out())
                .containsSubsequence("hello K\u00f6ln", "No such file", "found it");
        assertThat(cluster.pawl("runs", "--json", "--workflow", "shop/wf", "--status", "succeeded", "--since", "1h")
                        .run()
                        .json()
                        .getAsJsonArray("runs"))
                .hasSize(1);
        assertThat(cluster.pawl("audit", "--run", id).run().out()).containsSubsequence("RecoverRun", "StartRun");
    }

    @Test
    void deployKeepsWhatWasGivenShowsChangesAndIsAuditedAsItEnded(@TempDir Path live) throws IOException {
        Path folder = cluster.workDirectory("sites");
        String connections = "connections: {db: {url: 'jdbc:sqlite:%s.db'}}";
        Files.writeString(folder.resolve("connections.yaml"), connections.formatted("test"));
        Path given = Files.writeString(live.resolve("live.yaml"), connections.formatted("live"));
        Path file = Files.writeString(folder.resolve("wf.yaml"), "workflow: wf\ntasks: {a: {command: touch ran}}\n");
        cluster.pawl("deploy", folder, "--connections", given, "--work-dir", live)
                .run()
                .succeeded();

        Files.writeString(file, Files.readString(file) + "schedule: {every: 24h, enabled: false}");
        assertThat(cluster.pawl("deploy", folder).run().succeeded().out())
                .contains("version 2", "schedule wf: added (every 24h, not enabled)", "--own-connections")
                .doesNotContain("test.db");
        cluster.client().await(cluster.startRun("sites/wf"));
        assertThat(live.resolve("ran")).exists();
        assertThat(cluster.pawl("deploy", folder, "--own-connections", "--own-work-dir", "--dry-run")
                        .run()
                        .succeeded()
                        .out())
                .contains("connection db: url: jdbc:sqlite:live.db -> jdbc:sqlite:test.db")
                .contains("work-dir: " + live + " -> " + folder);

        Files.writeString(given, "connections: {db: {ulr: x}}");
        assertThat(cluster.pawl("deploy", folder, "--connections", given)
                        .run()
                        .exited(2)
                        .err())
                .contains(given + ":1");
        assertThat(cluster.client()
                        .listAudit(ListAuditRequest.getDefaultInstance())
                        .getEventsList())
                .filteredOn(event -> event.getSubject().equals("sites"))
                .map(AuditEvent::getOutcome)
                .containsExactly("BAD_REQUEST", "DONE", "DONE", "DONE");
    }

    @Test
    void followAndDrainReturnOnlyWhenTheWorkIsOver() throws IOException {
        Path work = cluster.deploy("slow", Map.of("wf.yaml", """
                workflow: wf
                tasks: {a: {command: "echo first; until [ -e go ]; do sleep 0.1; done; echo last"}}
                """));
        long id = cluster.startRun("slow/wf");
        try (Command.Running follower = cluster.pawl("logs", id, "--follow").start()) {
            await("the first line").until(() -> follower.out().contains("first\n"));
            try (Command.Running drain = cluster.pawl("drain", "node1").start()) {
                await("the drain").until(() -> drain.err().contains("still running"));
                assertThat(drain.process().isAlive()).isTrue();
                Files.createFile(work.resolve("go"));
                assertThat(drain.await().succeeded().out()).contains("idle");
            }
            assertThat(follower.await().succeeded().out()).contains("first\nlast\n");
        } finally {
            cluster.pawl("drain", "node1", "--undo").run().succeeded();
        }
    }

    @Test
    void statusNamesTheParametersAndEveryFailedTask() {
        String tasks = IntStream.rangeClosed(1, 8)
                .mapToObj(n -> "t%d: {command: 'echo cause %1$d; false'}".formatted(n))
                .collect(Collectors.joining(", "));
        cluster.deploy("many", Map.of("wf.yaml", "workflow: wf\nparameters: {DAY: {}}\ntasks: {" + tasks + "}"));

        assertThat(cluster.pawl("start", "many/wf", "--param", "DAY=mon\"day", "--wait")
                        .run()
                        .exited(1))
                .matches(outcome -> !outcome.err().contains("picocli"))
                .extracting(Outcome::out)
                .asString()
                .contains("Parameters: DAY=mon\"day", "3 more:")
                .contains(
                        IntStream.rangeClosed(1, 8).mapToObj(n -> "cause " + n).toList());
    }

    @Test
    void exitCodesTellRefusalFromNoAccess() {
        Outcome missing = cluster.pawl("status", 999_999, "--json").run().exited(2);
        assertThat(missing.json().get("reason").getAsString()).isEqualTo("NOT_FOUND");
        assertThat(cluster.pawl("status", "latest").run().exited(2).err())
                .contains("pawl status --help")
                .doesNotContain("\tat ");
        cluster.pawl("user", "add", "ann", "viewer:shop")
                .input("a long password\n")
                .run()
                .succeeded();
        String token = cluster.pawl("token", "create", "test", "--user", "ann")
                .run()
                .succeeded()
                .out()
                .strip();
        assertThat(cluster.pawl("mode", "safe")
                        .env("PAWL_TOKEN", token)
                        .run()
                        .exited(3)
                        .err())
                .contains("needs the role admin");
        cluster.pawl("nodes", "--address", cluster.process("node1").httpAddress(), "--timeout", "0s")
                .run()
                .exited(3);
    }

    @Test
    void helpAndCompletionKnowEveryCommand() {
        String script = Command.pawl("completion").run().succeeded().out();
        Command.of("bash", "-n").input(script).run().succeeded();
        List<String> completed = found("function _picocli_pawl_([a-z]+)\\(", script)
                .map(match -> match.group(1))
                .toList();
        String help = Command.pawl("--help").run().succeeded().out();
        assertThat(found("(?m)^  ([a-z]+) ", help)
                        .map(match -> match.group(1))
                        .filter(name -> !name.equals("completion")))
                .containsExactlyInAnyOrderElementsOf(completed);
    }

    @Test
    void dashboardAndAlertsNameOnlyMetricsThatANodeServes() throws Exception {
        HttpRequest request = HttpRequest.newBuilder(
                        URI.create("http://" + cluster.process("node1").httpAddress() + "/metrics"))
                .header("Authorization", cluster.profile().login().header())
                .build();
        String served = HttpClient.newHttpClient()
                .send(request, HttpResponse.BodyHandlers.ofString())
                .body();
        for (String file : List.of("alerts.yaml", "grafana-dashboard.json")) {
            assertThat(found("pawl_\\w+", Files.readString(MONITORING.resolve(file)))
                            .map(MatchResult::group))
                    .hasSizeGreaterThan(10)
                    .isSubsetOf(found("(?m)^pawl_\\w+", served)
                            .map(MatchResult::group)
                            .toList());
        }
    }

    @Test
    void prometheusAcceptsTheAlertsAndTheDashboardsQueries(@TempDir Path directory) throws IOException {
        Path promtool = Programs.need("promtool");
        String queries = found("\"expr\": (\".*\")", Files.readString(MONITORING.resolve("grafana-dashboard.json")))
                .map(match -> match.group(1).replaceAll("\\$__\\w+", "5m"))
                .map(query -> "{record: \"panel%d\", expr: %s}".formatted(query.hashCode() >>> 1, query))
                .collect(Collectors.joining(",", "groups: [{name: panels, rules: [", "]}]"));
        Path panels = Files.writeString(directory.resolve("panels.yaml"), queries);
        assertThat(Command.of(promtool, "check", "rules", MONITORING.resolve("alerts.yaml"), panels)
                        .run()
                        .succeeded()
                        .out())
                .doesNotContain(" 0 rules");
    }

    private static Stream<MatchResult> found(String pattern, String text) {
        return Pattern.compile(pattern).matcher(text).results();
    }
}
