package dev.pawl.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.ids.RunId;
import dev.pawl.storage.Storage;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every release must go on from the journal, history, spool and PM_ tables of each earlier one. See stored/make. */
class StoredFormatsTest {
    private static final Path STORED = Command.CHECKOUT.resolve("integration-tests/src/test/resources/stored");

    @ParameterizedTest
    @ValueSource(strings = "0.1.0")
    void finishesTheLoadThatAReleaseLeftHalfDone(String release, @TempDir Path folder)
            throws IOException, SQLException {
        Path archive = STORED.resolve("release-" + release + ".tar.gz");
        Command.of("tar", "-xzf", archive).in(folder).run().succeeded();
        Run finished = Storage.open(folder.resolve("home/wf/storage"))
                .history()
                .find(new RunId(1))
                .orElseThrow();
        assertThat(finished.getStatus()).isEqualTo(Status.SUCCEEDED);
        assertThat(finished.getTasks(1).getRowsCommitted()).isEqualTo(2);

        try (Connection database = DriverManager.getConnection("jdbc:sqlite:" + folder.resolve("shop.db"))) {
            assertThat(orders(database)).hasSize(8);
            database.createStatement().execute("DROP TRIGGER broken");

            // The source file is not in the archive, so the other rows can only come from the spool.
            Command.pawl("run", "wf.yaml", "--home", "home", "--recover")
                    .in(folder)
                    .run()
                    .succeeded();

            assertThat(orders(database))
                    .isEqualTo(IntStream.rangeClosed(1, 12)
                            .mapToObj(id -> "%d %1$d.25 2020-02-29 größe %1$d".formatted(id))
                            .toList());
        }
        assertThat(Command.pawl("run", "wf.yaml", "--home", "home", "--", "variables", "sales/wf")
                        .in(folder)
                        .run()
                        .succeeded()
                        .out())
                .containsPattern("RUNS\\W+2");
    }

    @ParameterizedTest
    @ValueSource(strings = "0.1.0")
    void recoversTheRunThatAReleaseLeftSuspended(String release, @TempDir Path folder) throws IOException {
        Command.of("tar", "-xzf", STORED.resolve("suspended-" + release + ".tar.gz"))
                .in(folder)
                .run()
                .succeeded();
        assertThat(Command.pawl("run", "wf.yaml", "--home", "home", "--", "status", 1)
                        .in(folder)
                        .run()
                        .out())
                .containsPattern("Run 1 .*SUSPENDED");

        Files.createFile(folder.resolve("approved"));
        Command.pawl("run", "wf.yaml", "--home", "home", "--recover")
                .in(folder)
                .run()
                .succeeded();
        // It goes on with the one value that its worklets shared.
        assertThat(Files.readAllLines(folder.resolve("said")))
                .containsExactly("first.say 1 Bern", "second.say 2 Bern", "last");
    }

    private static List<String> orders(Connection database) throws SQLException {
        List<String> rows = new ArrayList<>();
        try (ResultSet row = database.createStatement()
                .executeQuery("SELECT concat_ws(' ', id, amount, day, note) FROM orders ORDER BY id")) {
            while (row.next()) {
                rows.add(row.getString(1));
            }
        }
        return rows;
    }
}
