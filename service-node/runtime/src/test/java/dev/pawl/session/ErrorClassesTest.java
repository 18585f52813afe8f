package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.access.Ports;
import dev.pawl.harness.TestDatabase;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.FormatWriter;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.spi.rows.Field;
import dev.pawl.v1.Status;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ErrorClassesTest {
    private static final String COPY = "sources: {a: {file: a.csv, columns: {id: integer}}}\ntargets: [%s]";

    @RegisterExtension
    static final Workshop SHOP = Workshop.inThisJvm();

    @Test
    void badDataAndMissingFilesAreTheUsers() throws IOException {
        assertThat(SHOP.load(COPY, "{file: b.csv}").fails("finds no file").getErrorCode())
                .isEqualTo(1);
        SHOP.write("a.csv", "id\nx\n");
        assertThat(SHOP.load(COPY, "{file: b.csv}").fails("is not an integer").getErrorCode())
                .isEqualTo(1);
    }

    @Test
    void databaseThatStaysAwayIsTheOutsides() throws IOException {
        SHOP.write("a.csv", "id\n1\n");
        SHOP.use(
                new TestDatabase("gone", "jdbc:postgresql://127.0.0.1:" + Ports.free() + "/gone", null, null),
                "retry-period: 0");
        Result result = SHOP.load(COPY, "{connection: db, table: t}").run();
        assertThat(result.getStatus()).isEqualTo(Status.TERMINATED);
        assertThat(result.getErrorCode()).isEqualTo(2);
    }

    @Test
    void connectorThatBreaksIsPawls() throws IOException {
        SHOP.write("a.csv", "id\n1\n");
        SHOP.connectors = new Connectors(getClass().getClassLoader(), List.of(new Broken()));
        assertThat(SHOP.load(COPY, "{file: b.csv}").fails("a fault in Pawl").getErrorCode())
                .isEqualTo(3);
    }

    private record Broken() implements Format {
        @Override
        public String name() {
            return "csv";
        }

        @Override
        public List<String> extensions() {
            return List.of("csv");
        }

        @Override
        public FormatReader reader(SourceSpec source) {
            throw new IllegalStateException();
        }

        @Override
        public FormatWriter writer(TargetSpec target, List<Field> fields) {
            throw new IllegalStateException();
        }
    }
}
