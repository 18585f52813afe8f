package dev.pawl.definitions;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.client.YamlFiles;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.Folder;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.harness.Command;
import dev.pawl.harness.GnuPg;
import dev.pawl.harness.OpenSsh;
import dev.pawl.harness.Programs;
import dev.pawl.harness.TestDatabase;
import dev.pawl.spi.registry.Connectors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ExamplesTest {
    private static final Path EXAMPLES = Command.CHECKOUT.resolve("docs/examples");

    @TempDir
    private Path directory;

    /** Those with a database server or a broker are run by the tests that start one. */
    static List<String> withNoServer() throws IOException {
        List<String> names = new ArrayList<>();
        try (Stream<Path> folders =
                Files.list(EXAMPLES).filter(Files::isDirectory).sorted()) {
            for (Path folder : folders.toList()) {
                if (read(folder).connections().values().stream()
                        .allMatch(each -> each.isDatabase() && each.address().startsWith("jdbc:sqlite:"))) {
                    names.add(folder.getFileName().toString());
                }
            }
        }
        return names;
    }

    private static Folder read(Path folder) throws IOException {
        return Definitions.read("example", YamlFiles.ofDirectory(folder), Connectors.builtIn())
                .folder();
    }

    private Path copy(String name) {
        Command.of("cp", "-r", EXAMPLES.resolve(name), directory).run().succeeded();
        return directory.resolve(name);
    }

    @ParameterizedTest
    @MethodSource("withNoServer")
    void everyWorkflowEndsAsItsCommentSays(String name) throws IOException {
        Path folder = copy(name);
        for (WorkflowDefinition workflow : read(folder).workflows().values()) {
            Path file = folder.resolve(workflow.place().file());
            Matcher ends = Pattern.compile("# Ends ([A-Z]+)").matcher(Files.readString(file));

            Command.Outcome outcome = Command.pawl("run", file, "--json").run();

            assertThat(outcome.json().get("status").getAsString())
                    .as("%s%n%s", file, outcome)
                    .isEqualTo(ends.find() ? ends.group(1) : "SUCCEEDED");
        }
    }

    @Test
    void theSuspendedExampleIsRecoveredAsItsCommentSays() throws IOException {
        Path file = copy("suspend-and-recover").resolve("wf_suspend.yaml");
        Command.pawl("run", file).run().exited(1);
        Files.createFile(file.resolveSibling("approved"));

        Command.pawl("run", file, "--recover").run().succeeded();

        assertThat(Files.readAllLines(file.resolveSibling("extracts.txt"))).hasSize(1);
    }

    @Test
    @Tag("long")
    void theStarSchemaRunsAndPreviewsAsItsCommentSays() throws IOException {
        Path file = copy("star").resolve("wf_star.yaml");
        Command.pawl("run", file, "--param", "DAY=2027-01-30").run().succeeded();
        assertThat(Command.pawl("preview", file, "--task", "s_customers", "--param", "DAY=2027-01-31")
                        .run()
                        .succeeded()
                        .out())
                .containsPattern("104 +Delta Tools +Gdańsk +2027-01-31 +5");
        Command.pawl("run", file, "--param", "DAY=2027-01-31").run().succeeded();

        TestDatabase database = TestDatabase.sqlite(file.resolveSibling("warehouse.db"));
        assertThat(database.rows(
                        "SELECT customer_key, customer_id, city, valid_from, valid_to FROM dim_customer ORDER BY 1"))
                .containsExactly(
                        "1|101|Leeds|2027-01-30|2027-01-31",
                        "2|102|Porto|2027-01-30|null",
                        "3|103|Malmö|2027-01-30|null",
                        "4|101|York|2027-01-31|null",
                        "5|104|Gdańsk|2027-01-31|null");
        assertThat(database.rows("SELECT order_id, customer_key FROM fact_order ORDER BY 1"))
                .containsExactly("1|1", "2|2", "3|3", "4|4", "5|5", "6|2");
        assertThat(Files.readString(file.resolveSibling("out/revenue.csv")))
                .isEqualTo("day,orders,revenue\n2027-01-30,3,1750.15\n2027-01-31,3,2395.49\n");
        assertThat(database.count("PM_RECOVERY")).isZero();
    }

    @Test
    void validateReportsEveryFaultWithItsPlace() throws IOException {
        Path file = Files.writeString(directory.resolve("w.yaml"), """
                workflow: w
                tasks:
                  a: {comand: ls}
                  s:
                    session:
                      targets:
                        - file: out.csv
                          sql: |
                            SELECT 1
                            FROM WHERE
                """);

        assertThat(Command.pawl("validate", directory).run().exited(2).out().lines())
                .satisfiesExactly(
                        line -> assertThat(line).startsWith(file + ":3: ").contains("did you mean command?"),
                        line -> assertThat(line).startsWith(file + ":10: ").contains("syntax error"),
                        line -> assertThat(line).startsWith("2 faults"));
    }

    @Test
    void thePartnerExchangeWaitsLoadsAndAnswers() throws IOException {
        Path folder = copy("partner-exchange");
        OpenSsh server = OpenSsh.shared();
        GnuPg gpg = GnuPg.shared();
        Command.of(
                        "cp",
                        server.directory.resolve("known_hosts"),
                        gpg.home.resolve("us.key"),
                        gpg.home.resolve("partner.pub"),
                        Files.createDirectory(folder.resolve("keys")))
                .run()
                .succeeded();
        Files.copy(server.directory.resolve("user"), folder.resolve("keys/login"));
        Path connections = folder.resolve("connections.yaml");
        Files.writeString(
                connections,
                Files.readString(connections)
                        .replace("localhost:2222", "127.0.0.1:" + server.port)
                        .replace("user: etl", "user: " + OpenSsh.USER));
        Command.of(Programs.need("zip"), "payments.zip", "payments.txt")
                .in(folder)
                .run()
                .succeeded();

        try (Command.Running run = Command.pawl("run", folder.resolve("wf_exchange.yaml"))
                .env("PASSPHRASE", Files.readString(gpg.home.resolve("passphrase")))
                .start()) {
            gpg.send(
                    folder.resolve("payments.zip"),
                    Files.createDirectory(server.files.resolve("outbox")).resolve("payments.zip.pgp"));
            run.await().succeeded();
        }

        assertThat(TestDatabase.sqlite(folder.resolve("warehouse.db")).rows("SELECT id FROM payments"))
                .containsExactly("1", "2", "3");
        assertThat(gpg.run("--decrypt", server.files.resolve("inbox/north.csv.pgp"))
                        .out())
                .isEqualTo("id,amount\r\n1,100.00\r\n3,-20.00\r\ntotal,80.00\r\n");
        assertThat(server.files.resolve("outbox/done/payments.zip.pgp")).exists();
        assertThat(folder.resolve("rejects.xlsx")).exists();
    }
}
