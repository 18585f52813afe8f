package dev.pawl.app.authoring;

import com.google.gson.GsonBuilder;
import dev.pawl.api.Refusal;
import dev.pawl.client.cli.Output;
import dev.pawl.client.cli.Pawl;
import dev.pawl.definition.Definitions;
import dev.pawl.powercenter.Importer;
import dev.pawl.powercenter.report.Report;
import dev.pawl.session.mapping.SqlBinder;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "import",
        header = "Converts PowerCenter repository exports into Pawl folders.",
        description =
                "Give every export that belongs together: a workflow finds its mappings and worklets in any of them."
                        + " What cannot be converted is listed in DIR/report.txt and DIR/report.json, and fails"
                        + " validation.")
public final class ImportCommand implements Callable<Integer> {
    @Parameters(paramLabel = "XML", arity = "1..*", description = "Export files, or directories that hold them.")
    private List<Path> exports = new ArrayList<>();

    @Option(
            names = "--out",
            paramLabel = "DIR",
            required = true,
            description = "Gets a directory for each folder, and the report.")
    private Path out = Path.of("");

    @Option(names = "--files-dir", paramLabel = "D", description = "Replaces the directory of every flat file.")
    private @Nullable Path filesDirectory;

    @Option(names = "--force", description = "Replace workflows that are in DIR already and differ.")
    private boolean force;

    @Option(
            names = "--keep-recovery",
            description = "Keep the export's settings for failover and recovery. Without it, workflows fail over and"
                    + " sessions resume.")
    private boolean keepsRecovery;

    @Mixin
    private Output output = new Output();

    @Override
    public Integer call() throws IOException {
        Importer.Result result;
        try (SqlBinder binder = new SqlBinder()) {
            result = Importer.convert(exports, Optional.ofNullable(filesDirectory), keepsRecovery, binder::bind);
        }
        Report report = result.report();
        if (result.files().isEmpty()) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    report.unreadable().isEmpty()
                            ? "found no workflow, worklet, session or mapping; export one from the Repository"
                                    + " Manager, or with pmrep objectexport"
                            : String.join("\n", report.unreadable()));
        }
        write(result.files());
        String json = new GsonBuilder()
                        .setPrettyPrinting()
                        .disableHtmlEscaping()
                        .create()
                        .toJson(report) + "\n";
        Files.writeString(out.resolve("report.json"), json);
        Files.writeString(out.resolve("report.txt"), report.text());
        System.out.print(
                output.isJson()
                        ? json
                        : report.summary() + "Before the first run, read " + out.resolve("report.txt") + "\n");
        return report.unreadable().isEmpty() ? Pawl.DONE : Pawl.REFUSED;
    }

    /** People edit what an import wrote, so nothing is written if an edit would be lost. */
    private void write(Map<String, String> files) throws IOException {
        Map<Path, String> changed = new LinkedHashMap<>();
        for (Map.Entry<String, String> file : files.entrySet()) {
            Path path = out.resolve(file.getKey());
            if (!Files.exists(path)) {
                changed.put(path, file.getValue());
            } else if (!Arrays.equals(Files.readAllBytes(path), file.getValue().getBytes(StandardCharsets.UTF_8))) {
                if (path.endsWith(Definitions.CONNECTIONS_FILE)) {
                    changed.put(path.resolveSibling(Definitions.CONNECTIONS_FILE + ".new"), file.getValue());
                    output.note("Kept " + path + "; this import's stubs are beside it in "
                            + Definitions.CONNECTIONS_FILE + ".new");
                } else if (force) {
                    changed.put(path, file.getValue());
                } else {
                    throw new Refusal(
                            Reason.BAD_REQUEST,
                            path
                                    + " is there already and differs, so nothing was written; choose another"
                                    + " --out, or replace it with --force");
                }
            }
        }
        for (Map.Entry<Path, String> file : changed.entrySet()) {
            Files.createDirectories(file.getKey().toAbsolutePath().getParent());
            Files.writeString(file.getKey(), file.getValue());
        }
    }
}
