package dev.pawl.app.settings;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of a command that acts as, or for, one node of a production cluster. */
public final class ConfigOption {
    @Option(
            names = "--config",
            paramLabel = "FILE",
            defaultValue = "${env:PAWL_CONFIG}",
            description = "The node's settings, as pawl init wrote them; by default $PAWL_CONFIG. A variable such"
                    + " as PAWL_MAX_TASKS overrides the file.")
    private @Nullable Path file;

    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "A setting that overrides all others.")
    private Map<String, String> options = new LinkedHashMap<>();

    public Settings settings() {
        Settings base = file == null ? Settings.NONE : Settings.NONE.withFile(file);
        return base.withEnvironment(System.getenv()).withOptions(options);
    }
}
