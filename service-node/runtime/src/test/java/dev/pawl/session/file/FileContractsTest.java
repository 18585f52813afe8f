package dev.pawl.session.file;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.connectors.parquet.Parquet;
import dev.pawl.definition.Folder;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SessionValues;
import dev.pawl.session.context.Supervisor;
import dev.pawl.session.mapping.DuckDb;
import dev.pawl.spi.contract.FormatContract;
import dev.pawl.spi.contract.LocationContract;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.wire.Bounds;
import java.io.IOException;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The contracts that need the runtime: its own disk, and its DuckDB. */
class FileContractsTest {
    @TempDir
    Path directory;

    @Test
    void localDiskKeepsTheContract() {
        assertThat(new LocationContract(new LocalDisk(directory), "files").breaches())
                .isEmpty();
    }

    @Test
    void parquetKeepsTheContract() throws IOException {
        RunnerSettings settings = new RunnerSettings(100 << 20, 0, directory.resolve("scratch"), Connectors.builtIn());
        Folder folder = new Folder("f", Map.of(), Map.of(), settings.connectors());
        try (SessionContext context = new SessionContext(
                folder,
                directory,
                new SessionValues(List.of(), List.of()),
                ZoneOffset.UTC,
                settings,
                Supervisor.NONE,
                Bounds.getDefaultInstance())) {
            assertThat(new FormatContract(new Parquet(), context, "rows.parquet")
                            .with(DuckDb.forFormats(context))
                            .showingCuts()
                            .breaches())
                    .isEmpty();
        }
    }
}
