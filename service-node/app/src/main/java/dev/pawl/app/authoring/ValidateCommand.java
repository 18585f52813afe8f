package dev.pawl.app.authoring;

import dev.pawl.app.settings.DriversOption;
import dev.pawl.client.YamlFiles;
import dev.pawl.client.cli.Output;
import dev.pawl.client.cli.Pawl;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.definition.Definitions;
import dev.pawl.session.mapping.SqlCheck;
import dev.pawl.v1.DeployResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "validate",
        header = "Checks a folder or one workflow file, and runs nothing.",
        description =
                "Reports every fault with its file, line and likely mend. It needs no cluster and opens no database.")
public final class ValidateCommand implements Callable<Integer> {
    @Parameters(
            paramLabel = "PATH",
            defaultValue = ".",
            description = "A directory of YAML files, or one of them. Default: the current directory.")
    private Path path = Path.of("");

    @Mixin
    private DriversOption drivers = new DriversOption();

    @Mixin
    private Output output = new Output();

    @Override
    public Integer call() throws IOException {
        Definitions.Reading reading =
                Definitions.check(YamlFiles.folderName(path), YamlFiles.of(path), drivers.connectors());
        List<DefinitionFault> faults = new ArrayList<>(reading.faults());
        faults.addAll(SqlCheck.faults(reading.folder()));
        faults.sort(Comparator.comparing(DefinitionFault::file).thenComparingInt(DefinitionFault::line));
        DeployResponse.Builder result = DeployResponse.newBuilder()
                .setFolder(reading.folder().name())
                .addAllWorkflows(reading.folder().workflows().keySet());
        faults.forEach(fault -> result.addFaultsBuilder()
                .setFile(fault.file())
                .setLine(fault.line())
                .setMessage(fault.message())
                .setWarning(fault.warning()));
        long errors = faults.stream().filter(fault -> !fault.warning()).count();
        String verdict = errors > 0
                ? errors + (errors == 1 ? " fault" : " faults") + " in " + path
                : path + " is valid"
                        + (result.getWorkflowsCount() == 0
                                ? ", and has no workflow"
                                : ": " + String.join(", ", result.getWorkflowsList()));
        output.print(
                result.build(),
                () -> faults.stream().map(fault -> shown(fault) + "\n").collect(Collectors.joining()) + verdict);
        return errors > 0 ? Pawl.REFUSED : Pawl.DONE;
    }

    /** With a path that an editor can open from here. */
    private DefinitionFault shown(DefinitionFault fault) {
        Path file = Files.isDirectory(path) ? path.resolve(fault.file()) : path.resolveSibling(fault.file());
        return new DefinitionFault(file.normalize().toString(), fault.line(), fault.message(), fault.warning());
    }
}
