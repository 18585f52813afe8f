package dev.pawl.client.cli;

import dev.pawl.client.LocalFiles;
import dev.pawl.v1.ParameterFile;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that a start and a recovery share. */
public final class InputOptions {
    @Option(names = "--param", paramLabel = "NAME=VALUE", description = "A parameter's value. May be repeated.")
    Map<String, String> parameters = new LinkedHashMap<>();

    @Option(names = "--param-file", paramLabel = "FILE", description = "A PowerCenter parameter file on this machine.")
    private @Nullable Path parameterFile;

    @Option(names = "--force", description = "Go on although rows may be added twice.")
    boolean force;

    Optional<ParameterFile> parameterFile() {
        return Optional.ofNullable(parameterFile).map(LocalFiles::parameterFile);
    }
}
