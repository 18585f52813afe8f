package dev.pawl.definitions;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.client.YamlFiles;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.Folder;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.harness.Command;
import dev.pawl.spi.registry.Connectors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ExamplesTest {
    private static final Path EXAMPLES = Command.CHECKOUT.resolve("docs/examples");

    @TempDir
    private Path directory;

    /** Those with a database server or a broker are run by the tests that start one. */
    static List<String> withNoServer() throws IOException {
        List<String> names = new ArrayList<>();
        try (Stream<Path> folders =
                Files.list(EXAMPLES).filter(Files::isDirectory).sorted()) {
            for (Path folder : folders.toList()) {
                if (read(folder).connections().values().stream()
                        .allMatch(each -> each.isDatabase() && each.address().startsWith("jdbc:sqlite:"))) {
                    names.add(folder.getFileName().toString());
                }
            }
        }
        return names;
    }

    private static Folder read(Path folder) throws IOException {
        return Definitions.read("example", YamlFiles.ofDirectory(folder), Connectors.builtIn())
                .folder();
    }

    private Path copy(String name) {
        Command.of("cp", "-r", EXAMPLES.resolve(name), directory).run().succeeded();
        return directory.resolve(name);
    }

    @ParameterizedTest
    @MethodSource("withNoServer")
    void everyWorkflowEndsAsItsCommentSays(String name) throws IOException {
        Path folder = copy(name);
        for (WorkflowDefinition workflow : read(folder).workflows().values()) {
            Path file = folder.resolve(workflow.place().file());
            Matcher ends = Pattern.compile("# Ends ([A-Z]+)").matcher(Files.readString(file));

            Command.Outcome outcome = Command.pawl("run", file, "--json").run();

            assertThat(outcome.json().get("status").getAsString())
                    .as("%s%n%s", file, outcome)
                    .isEqualTo(ends.find() ? ends.group(1) : "SUCCEEDED");
        }
    }

    @Test
    void theSuspendedExampleIsRecoveredAsItsCommentSays() throws IOException {
        Path file = copy("suspend-and-recover").resolve("wf_suspend.yaml");
        Command.pawl("run", file).run().exited(1);
        Files.createFile(file.resolveSibling("approved"));

        Command.pawl("run", file, "--recover").run().succeeded();

        assertThat(Files.readAllLines(file.resolveSibling("extracts.txt"))).hasSize(1);
    }

    @Test
    void validateReportsEveryFaultWithItsPlace() throws IOException {
        Path file = Files.writeString(directory.resolve("w.yaml"), """
                workflow: w
                tasks:
                  a: {comand: ls}
                  s:
                    session:
                      targets:
                        - file: out.csv
                          sql: |
                            SELECT 1
                            FROM WHERE
                """);

        assertThat(Command.pawl("validate", directory).run().exited(2).out().lines())
                .satisfiesExactly(
                        line -> assertThat(line).startsWith(file + ":3: ").contains("did you mean command?"),
                        line -> assertThat(line).startsWith(file + ":10: ").contains("syntax error"),
                        line -> assertThat(line).startsWith("2 faults"));
    }
}
