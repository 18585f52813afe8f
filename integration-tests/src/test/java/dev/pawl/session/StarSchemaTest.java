package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.storage.DurableFiles;
import dev.pawl.wire.Binding;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The example in the manual. */
class StarSchemaTest {
    @RegisterExtension
    static final Workshop SHOP = new Workshop();

    private static final Path EXAMPLE = Command.CHECKOUT.resolve("docs/examples/star");
    private static final List<String> CRASH_POINTS = List.of(
            "spool.after-batch",
            "spool.before-seal",
            "spool.after-seal",
            "load.after-fence",
            "load.after-batch",
            "load.before-commit",
            "load.after-commit",
            "file.before-rename",
            "file.after-rename",
            "session.before-result",
            "epilogue.before-remove");

    @Test
    void killedAtEveryCrashPointItEndsEqualToAnUndisturbedRun() throws IOException {
        TestDatabase database = SHOP.use(Postgres.shared().newDatabase());
        copyInput();
        List<Binding> values = new ArrayList<>();
        for (String task : List.of("s_tables", "s_customers", "s_orders")) {
            values.addAll(load(task, values).succeeds().assignments);
        }
        values.add(Binding.newBuilder()
                .setName("DAY")
                .setType("date")
                .setText("2027-01-31")
                .build());
        load("s_customers", values)
                .diesAt("load.before-commit", 1)
                .diesAt("load.after-commit", 1)
                .succeeds();
        Workshop.Load orders = load("s_orders", values);
        for (String point : CRASH_POINTS) {
            orders.diesAt(point, 1);
        }
        assertThat(orders.succeeds().assignments).map(Binding::getText).containsExactly("6");
        assertLoaded(database);
        assertThat(SHOP.directory.resolve("out").toFile().list()).containsExactly("revenue.csv");
    }

    @Test
    void runsAndPreviewsAsItsCommentSays() throws IOException {
        copyInput();
        Files.copy(EXAMPLE.resolve("connections.yaml"), SHOP.directory.resolve("connections.yaml"));
        Path file = Files.copy(EXAMPLE.resolve("wf_star.yaml"), SHOP.directory.resolve("wf_star.yaml"));
        Command.pawl("run", file, "--param", "DAY=2027-01-30").run().succeeded();
        assertThat(Command.pawl("preview", file, "--task", "s_customers", "--param", "DAY=2027-01-31")
                        .run()
                        .succeeded()
                        .out())
                .containsPattern("104 +Delta Tools +Gdańsk +2027-01-31 +5");
        Command.pawl("run", file, "--param", "DAY=2027-01-31").run().succeeded();
        assertLoaded(TestDatabase.sqlite(SHOP.directory.resolve("warehouse.db")));
    }

    private static void assertLoaded(TestDatabase database) throws IOException {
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
        assertThat(SHOP.read("out/revenue.csv"))
                .isEqualTo("day,orders,revenue\n2027-01-30,3,1750.15\n2027-01-31,3,2395.49\n");
        assertThat(database.count("PM_RECOVERY")).isZero();
    }

    private static Workshop.Load load(String task, List<Binding> values) throws IOException {
        return SHOP.loadOf(Files.readString(EXAMPLE.resolve("wf_star.yaml")), task, values);
    }

    private static void copyInput() throws IOException {
        for (Path file : DurableFiles.list(EXAMPLE.resolve("in"))) {
            SHOP.write("in/" + file.getFileName(), Files.readString(file));
        }
    }
}
