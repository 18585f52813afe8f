package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.TestDatabase;
import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The example in the manual. */
class StarSchemaTest {
    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    private static final Path EXAMPLE = Command.CHECKOUT.resolve("docs/examples/star");

    @Test
    @Tag("long")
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

        TestDatabase database = TestDatabase.sqlite(SHOP.directory.resolve("warehouse.db"));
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

    private static void copyInput() throws IOException {
        for (Path file : DurableFiles.list(EXAMPLE.resolve("in"))) {
            SHOP.write("in/" + file.getFileName(), Files.readString(file));
        }
    }
}
