package dev.pawl.definitions;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImportTest {
    static final Path EXPORT =
            Command.CHECKOUT.resolve("integration-tests/src/test/resources/dev/pawl/definitions/orders.xml");

    @TempDir
    private Path out;

    @Test
    void anImportedWorkflowLoadsAsPowerCenterWouldThroughFailures() throws IOException {
        TestDatabase database = Postgres.shared().newDatabase();
        database.execute("CREATE TABLE fact (sk numeric PRIMARY KEY, id numeric, day date)");
        Command.pawl("import", EXPORT, "--out", out).run().succeeded();
        Path folder = out.resolve("sales");
        Path workflow = folder.resolve("wf_orders.yaml");
        Files.writeString(
                folder.resolve("connections.yaml"),
                "connections: {DWH: " + database.yaml("recovery-prefix: PAWL_") + "}");
        Files.writeString(
                folder.resolve("orders.param"),
                "[sales.WF:wf_orders.ST:s_orders]\r\n$ParamDelivery=delivery.csv\r\n$$OLDEST=01/01/2027\r\n");

        // With no delivery the pre-session command fails the session, which does not fail the workflow.
        Command.pawl("run", workflow).run().succeeded();
        Files.writeString(folder.resolve("delivery.csv"), "Id,Day\n1,31.12.2026\n2,02.01.2027\n3,30.02.2027\n");
        Files.createFile(folder.resolve("broken"));
        Command.pawl("run", workflow).run().exited(1);
        // The failed run's session had succeeded, so its high-water mark and its keys are not used again.
        Files.writeString(folder.resolve("delivery.csv"), "Id,Day\n2,02.01.2027\n4,04.01.2027\n");
        Files.delete(folder.resolve("broken"));
        Command.pawl("run", workflow).run().succeeded();

        assertThat(database.rows("SELECT * FROM fact ORDER BY sk"))
                .containsExactly("101|2|2027-01-02", "102|4|2027-01-04");
        assertThat(Files.readAllLines(folder.resolve("report.txt"))).containsExactly("alert", "up to 2", "up to 4");
    }

    @Test
    void aSecondImportLosesNoEdit() throws IOException {
        assertThat(Command.pawl("import", EXPORT, "--out", out, "--json")
                        .run()
                        .succeeded()
                        .json()
                        .getAsJsonArray("mappings")
                        .toString())
                .contains("\"converted\":true");
        Path workflow = Files.writeString(out.resolve("sales/wf_orders.yaml"), "edited");
        Path connections = Files.writeString(out.resolve("sales/connections.yaml"), "filled in");

        assertThat(Command.pawl("import", EXPORT, "--out", out).run().exited(2).err())
                .contains("--force");
        assertThat(workflow).hasContent("edited");
        Command.pawl("import", EXPORT, "--out", out, "--force").run().succeeded();
        assertThat(workflow).content().startsWith("workflow: wf_orders");
        assertThat(connections).hasContent("filled in");
    }
}
