package dev.pawl.app.settings;

import dev.pawl.api.Refusal;
import dev.pawl.definition.FolderSchema;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option of a command that reads a folder as a node would. */
public final class DriversOption {
    @Option(
            names = "--drivers",
            paramLabel = "DIR",
            defaultValue = "${env:PAWL_DRIVERS_DIR}",
            description =
                    "A directory of JDBC drivers and connectors; by default $PAWL_DRIVERS_DIR, or the installation's.")
    private @Nullable Path directory;

    public Connectors connectors() throws IOException {
        if (directory != null && !Files.isDirectory(directory)) {
            throw new Refusal(Reason.BAD_REQUEST, "--drivers " + directory + " is not a directory");
        }
        return FolderSchema.checkedConnectors(Optional.ofNullable(directory).or(Installation::drivers));
    }
}
