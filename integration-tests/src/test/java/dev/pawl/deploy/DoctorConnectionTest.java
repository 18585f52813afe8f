package dev.pawl.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.MariaDb;
import dev.pawl.harness.PgBouncer;
import dev.pawl.harness.Postgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DoctorConnectionTest {
    @TempDir
    Path folder;

    @Test
    @Tag("long")
    void contractHoldsBehindAPooler() throws IOException {
        try (PgBouncer pooler = PgBouncer.before(Postgres.shared())) {
            assertThat(doctor(pooler.to(Postgres.shared().newDatabase()).yaml())
                            .succeeded()
                            .out())
                    .containsPattern("ok +resumption")
                    .containsPattern("ok +fence")
                    .containsPattern("ok +clean-up");
        }
    }

    @Test
    void tableThatCannotRollBackIsAFault() throws IOException {
        String connection = MariaDb.shared().newDatabase().yaml("on-connect: SET default_storage_engine = MyISAM");
        assertThat(doctor(connection).exited(1).out()).containsPattern("fault +rollback .*MyISAM");
    }

    private Command.Outcome doctor(String connection) throws IOException {
        Files.writeString(folder.resolve("connections.yaml"), "connections:\n  dwh: " + connection);
        return Command.pawl("doctor", "--connection", folder + "/dwh").run();
    }
}
