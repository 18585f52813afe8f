package dev.pawl.app.authoring;

import com.google.common.collect.ImmutableMap;
import com.google.gson.GsonBuilder;
import dev.pawl.access.OutOfReach;
import dev.pawl.api.Refusal;
import dev.pawl.api.UsersText;
import dev.pawl.app.settings.DriversOption;
import dev.pawl.client.YamlFiles;
import dev.pawl.client.cli.Output;
import dev.pawl.client.cli.Pawl;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.Folder;
import dev.pawl.definition.MappingCase;
import dev.pawl.definition.Session;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.expression.Spelling;
import dev.pawl.session.Sessions;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.Supervisor;
import dev.pawl.session.mapping.DuckDb;
import dev.pawl.session.trial.MappingTrial;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.storage.DurableFiles;
import dev.pawl.v1.Reason;
import dev.pawl.wire.Bounds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "test",
        header = "Runs the tests of a folder's mappings, with no database and no cluster.",
        description = "A test is a YAML file in the folder's tests/. Exit code 1 means that one has failed.")
public final class TestCommand implements Callable<Integer> {
    private static final String TESTS = "tests";

    @Parameters(
            paramLabel = "PATH",
            defaultValue = ".",
            description = "A folder, its tests/, or one file in that. Default: the current directory.")
    private Path path = Path.of("");

    @Option(names = "--junit", paramLabel = "FILE", description = "Also write the results as JUnit XML.")
    private @Nullable Path junit;

    @Mixin
    private DriversOption drivers = new DriversOption();

    @Mixin
    private Output output = new Output();

    /** @param differences none if it has passed */
    record Outcome(String name, String place, long millis, List<String> differences) {}

    @Override
    public Integer call() throws IOException {
        Path given = path.toAbsolutePath().normalize();
        Path tests = Files.isRegularFile(given)
                ? given.resolveSibling("")
                : given.endsWith(TESTS) && !Files.isDirectory(given.resolve(TESTS)) ? given : given.resolve(TESTS);
        Path directory = tests.resolveSibling("");
        DuckDb.warmUp(RunnerSettings.ofProcess(drivers.connectors()));
        Definitions.Reading reading = Definitions.check(
                YamlFiles.folderName(directory), YamlFiles.ofDirectory(directory), drivers.connectors());
        List<DefinitionFault> faults = new ArrayList<>(reading.faults());
        List<MappingCase> all = new ArrayList<>();
        YamlFiles.ofDirectory(tests).forEach((name, text) -> {
            if (!Files.isRegularFile(given) || given.endsWith(name)) {
                all.addAll(MappingCase.read(TESTS + "/" + name, text, faults::add));
            }
        });
        faults.removeIf(DefinitionFault::warning);
        if (!faults.isEmpty() || all.isEmpty()) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    faults.isEmpty()
                            ? path + " holds no test"
                            : faults.stream()
                                    .map(DefinitionFault::toString)
                                    .collect(Collectors.joining("\n", "no test was run:\n", "")));
        }
        Sessions.ignoreHostSettings();
        RunnerSettings settings = RunnerSettings.ofProcess(reading.folder().connectors());
        try {
            return report(
                    reading.folder().name(),
                    all.parallelStream()
                            .map(test -> run(test, reading.folder(), tests, settings))
                            .toList());
        } finally {
            DurableFiles.deleteTree(settings.scratch());
        }
    }

    private static Outcome run(MappingCase test, Folder folder, Path tests, RunnerSettings settings) {
        long began = System.nanoTime();
        List<String> differences;
        try {
            differences = differences(test, folder, tests, settings);
        } catch (ExpressionException | SessionException | OutOfReach | IOException e) {
            differences = List.of(String.valueOf(e.getMessage()));
        }
        return new Outcome(test.name(), test.place().toString(), (System.nanoTime() - began) / 1_000_000, differences);
    }

    private static List<String> differences(MappingCase test, Folder folder, Path tests, RunnerSettings settings)
            throws IOException {
        String[] names = test.session().split("/", 2);
        WorkflowDefinition workflow = folder.workflow(names[0])
                .orElseThrow(() -> new SessionException("the folder has no workflow " + names[0]
                        + Spelling.hint(names[0], folder.workflows().keySet())));
        Predicate<TaskDefinition> maps =
                task -> task.session().filter(session -> !session.isSql()).isPresent();
        TaskDefinition task = workflow.task(names[1])
                .filter(maps)
                .orElseThrow(() -> new SessionException(names[0] + " has no session " + names[1]
                        + Spelling.hint(
                                names[1],
                                workflow.allTasks().stream()
                                        .filter(maps)
                                        .map(TaskDefinition::path)
                                        .toList())));
        Session session = task.session().orElseThrow();
        Path directory = tests.resolveSibling("");
        try (SessionContext context = new SessionContext(
                folder,
                directory,
                new TrialValues(folder, workflow, task).of(test.parameters(), Optional.empty(), test.date()),
                session.zone(),
                settings,
                Supervisor.NONE,
                Bounds.getDefaultInstance())) {
            return new MappingTrial(
                            context,
                            session,
                            test,
                            file -> (Files.exists(tests.resolve(file)) || !Files.exists(directory.resolve(file))
                                            ? tests
                                            : directory)
                                    .resolve(file)
                                    .toString())
                    .run();
        }
    }

    private int report(String folder, List<Outcome> outcomes) throws IOException {
        long failed =
                outcomes.stream().filter(each -> !each.differences().isEmpty()).count();
        if (junit != null) {
            JUnitReport.write(junit, folder, outcomes);
        }
        if (output.isJson()) {
            System.out.println(new GsonBuilder()
                    .disableHtmlEscaping()
                    .create()
                    .toJson(ImmutableMap.of(
                            "passed",
                            outcomes.size() - failed,
                            "failed",
                            failed,
                            "tests",
                            outcomes.stream()
                                    .map(each -> ImmutableMap.of(
                                            "name",
                                            each.name(),
                                            "place",
                                            each.place(),
                                            "passed",
                                            each.differences().isEmpty(),
                                            "differences",
                                            each.differences()))
                                    .toList())));
        } else {
            for (Outcome each : outcomes) {
                System.out.println((each.differences().isEmpty() ? "ok      " : "FAILED  ") + each.place() + "  "
                        + UsersText.oneLine(each.name()));
                each.differences().forEach(line -> System.out.println("        " + line.replaceAll("\\p{Cc}", "?")));
            }
            System.out.println(outcomes.size() - failed + " passed, " + failed + " failed");
        }
        return failed == 0 ? Pawl.DONE : Pawl.NOT_SUCCEEDED;
    }
}
