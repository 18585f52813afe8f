package dev.pawl.powercenter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.powercenter.report.Report;
import dev.pawl.powercenter.workflow.TaskGraph;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Any bytes give a report, in which nothing failed in a way that was not foreseen. Run by integration-tests/fuzz. */
public final class ExportFuzzer {
    private static final Path FILE = Path.of("export-" + ProcessHandle.current().pid());

    private ExportFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        Report report = Importer.convert(
                        List.of(Files.write(FILE, input)),
                        Optional.empty(),
                        false,
                        (workflow, task, columns) -> Optional.empty())
                .report();

        assertThat(report.text()).doesNotContain(TaskGraph.UNFORESEEN);
    }
}
