package dev.pawl.estate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.TestCluster;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class EstateCommandsTest {
    @RegisterExtension
    static final TestCluster cluster = new TestCluster();

    @BeforeAll
    static void start() {
        cluster.start(1);
    }

    @Test
    void versionsAreComparedExportedAndRolledBack(@TempDir Path out) throws IOException {
        Path folder = cluster.workDirectory("sales");
        String first = "# Größe\nworkflow: wf\ntasks:\n  t: {command: echo one $PAWL_RUN_DATE >> said}\n";
        Files.writeString(folder.resolve("wf.yaml"), first);
        pawl("deploy", folder);
        Files.writeString(folder.resolve("wf.yaml"), first.replace("one", "two"));
        assertThat(pawl("diff", "sales", folder)).contains("-  t: {command: echo one", "+  t: {command: echo two");
        pawl("deploy", folder);
        String run = pawl("start", "sales/wf", "--date", "2026-02-28", "--wait").split(" ")[1];

        pawl("rollback", "sales");
        assertThat(pawl("versions", "sales")).containsPattern("3 .* admin +rollback to 1");
        assertThat(pawl("diff", "sales", 1, 3)).contains("the same files");
        pawl("export", "sales", "--out", out);
        assertThat(out.resolve("wf.yaml")).usingCharset(StandardCharsets.UTF_8).hasContent(first);
        assertThat(pawl("status", run)).contains("Run date 2026-02-28; folder version 2");
        assertThat(pawl("audit")).containsPattern("Rollback.*deployed_version=3");

        pawl("rerun", run, "--wait");
        assertThat(pawl("backfill", "sales/wf", "--from", "2026-02-27", "--to", "2026-03-01", "--wait"))
                .contains("1 were skipped");
        assertThat(Files.readAllLines(folder.resolve("said")))
                .containsExactly("two 2026-02-28", "one 2026-02-28", "one 2026-02-27", "one 2026-03-01");
    }

    @Test
    void loopOverFilesKeepsItsItemsAndStatusShowsTimesAndLineage() throws IOException {
        Path work = cluster.deploy("files", Map.of("wf.yaml", """
                workflow: wf
                tasks:
                  each:
                    for-each:
                      in: {files: "in/*.csv"}
                      as: FILE
                      tasks:
                        s:
                          session:
                            sources: {rows: {file: $$FILE, columns: {n: integer}}}
                            targets: [{file: all.csv, append: true}]
                """));
        Path in = Files.createDirectory(work.resolve("in"));
        Files.writeString(in.resolve("a [1].csv"), "n\n1\n");
        Files.writeString(in.resolve("b.csv"), "n\nx\n");
        String report =
                cluster.pawl("start", "files/wf", "--wait").run().exited(1).out();
        assertThat(report).containsPattern("each.2 +FAILED.*in/b.csv");

        Files.writeString(in.resolve("b.csv"), "n\n2\n");
        Files.writeString(in.resolve("a late.csv"), "n\n9\n");
        pawl("recover", report.split(" ")[1], "--wait");
        assertThat(Files.readAllLines(work.resolve("all.csv"))).containsExactly("n", "1", "2");
        assertThat(pawl("status", report.split(" ")[1])).containsPattern("each.2.s +source rows");
        assertThat(pawl("lineage", "all.csv"))
                .containsSubsequence("Written by", "files/wf", "each.s", "Upstream", "in/*.csv");
    }

    @Test
    @Tag("long")
    void clientThatIsGeneratedFromTheOpenApiDocumentRunsAWorkflow(@TempDir Path client) throws IOException {
        cluster.deploy(
                "api",
                Map.of("wf.yaml", "workflow: wf\nparameters: {CITY: {}}\ntasks: {t: {command: test $CITY = Bern}}"));
        String node = "http://" + cluster.process("node1").httpAddress();
        Command.of("curl", "-fsS", "-o", client.resolve("pawl.json"), node + "/openapi.json")
                .run()
                .succeeded();
        Command.of(
                        "java",
                        "-XX:TieredStopAtLevel=1",
                        "-jar",
                        Command.CHECKOUT.resolve("integration-tests/target/tools/openapi-generator-cli.jar"),
                        "generate",
                        "-i",
                        "pawl.json",
                        "-g",
                        "java",
                        "--library",
                        "native",
                        "-p",
                        "openApiNullable=false",
                        "--global-property",
                        "apis,models,supportingFiles,apiTests=false,modelTests=false,apiDocs=false,modelDocs=false")
                .in(client)
                .run()
                .succeeded();
        Path main = Files.writeString(client.resolve("src/main/java/Job.java"), """
                import org.openapitools.client.*;
                import org.openapitools.client.model.*;

                public class Job {
                    public static void main(String[] given) throws Exception {
                        ApiClient client = new ApiClient();
                        client.setRequestInterceptor(call -> call.header("Authorization", given[1]));
                        client.updateBaseUri(given[0]);
                        var pawl = new org.openapitools.client.api.PawlApi(client);
                        Run run = pawl.startRun(new StartRunRequest().workflow("api/wf")
                                .runDate("2027-01-31").putParametersItem("CITY", "Bern"));
                        run = pawl.waitRun(new WaitRunRequest().runId(run.getId()));
                        System.out.println(run.getStatus() + " " + run.getRunDate()
                                + " " + run.getTasks().get(0).getPath()
                                + " " + !run.getEndTime().isBefore(run.getStartTime()));
                        try {
                            pawl.getRun(new GetRunRequest().runId("999999"));
                        } catch (ApiException refusal) {
                            System.out.println(refusal.getCode());
                        }
                    }
                }
                """);
        String libraries = client.resolve("classes") + ":"
                + Command.CHECKOUT.resolve("integration-tests/target/tools/javax.annotation-api.jar") + ":"
                + System.getProperty("java.class.path");
        Command.of("javac", "-proc:none", "-d", "classes", "-sourcepath", main.getParent(), main)
                .env("CLASSPATH", libraries)
                .in(client)
                .run()
                .succeeded();

        String login = Base64.getEncoder()
                .encodeToString(("admin:" + cluster.profile().login().secret()).getBytes(StandardCharsets.UTF_8));
        assertThat(Command.of("java", "Job", node, "Basic " + login)
                        .env("CLASSPATH", libraries)
                        .run()
                        .succeeded()
                        .out())
                .isEqualTo("SUCCEEDED 2027-01-31 t true\n404\n");
    }

    private static String pawl(Object... arguments) {
        return cluster.pawl(arguments).run().succeeded().out();
    }
}
