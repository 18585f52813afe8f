package dev.pawl.app.local;

import dev.pawl.api.Refusal;
import dev.pawl.client.PawlClient;
import dev.pawl.client.YamlFiles;
import dev.pawl.client.cli.Output;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.DeployResponse;
import dev.pawl.v1.Fault;
import dev.pawl.v1.ListWorkflowsRequest;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The workflow that {@code pawl run} was given.
 *
 * @param files its text, and that of the files beside it that it needs
 */
record WorkflowFile(Path file, Map<String, String> files, WorkflowDefinition workflow) {
    /** @throws Refusal with every error in it */
    static WorkflowFile read(Path file, Connectors connectors) throws IOException {
        if (Files.isDirectory(file)) {
            throw new Refusal(Reason.BAD_REQUEST, file + " is a directory; name one of its workflow files");
        }
        Map<String, String> files = YamlFiles.around(file);
        Definitions.Reading reading = Definitions.check(YamlFiles.folderName(file), files, connectors);
        if (reading.hasErrors()) {
            throw refusal(reading.faults().stream()
                    .filter(fault -> !fault.warning())
                    .map(fault -> describe(file, fault.file(), fault.line(), fault.message())));
        }
        WorkflowDefinition workflow = reading.folder()
                .workflowIn(String.valueOf(file.getFileName()))
                .orElseThrow(() -> new Refusal(
                        Reason.BAD_REQUEST, file + " holds no workflow; name a file that starts with workflow: NAME"));
        return new WorkflowFile(file, files, workflow);
    }

    String name() {
        return workflow.name();
    }

    Path directory() {
        return file.toAbsolutePath().normalize().resolveSibling("");
    }

    boolean hasSession() {
        return workflow.allTasks().stream()
                .anyMatch(task ->
                        task.session().isPresent() || !task.body().connections().isEmpty());
    }

    boolean recoversOnStart() {
        return workflow.recovery().recoverOnStart();
    }

    /** Deploys it, prints any warnings, and gives FOLDER/WORKFLOW. */
    String deploy(PawlClient client, Output output) {
        // The folder keeps its first name, so that moving the directory does not hide a run that is half done.
        String folder = client.listWorkflows(ListWorkflowsRequest.getDefaultInstance()).getWorkflowsList().stream()
                .map(deployed -> deployed.getName().split("/", 2)[0])
                .findFirst()
                .orElseGet(() -> YamlFiles.folderName(file));
        DeployResponse response = client.deploy(DeployRequest.newBuilder()
                .setFolder(folder)
                .setWorkDir(directory().toString())
                .putAllFiles(files)
                .setConfirmRemoval(true)
                .build());
        List<Fault> faults = response.getFaultsList();
        Stream<String> lines = faults.stream()
                .map(fault -> describe(
                        file,
                        fault.getFile(),
                        fault.getLine(),
                        (fault.getWarning() ? "warning: " : "") + fault.getMessage()));
        if (!response.getDeployed()) {
            throw refusal(lines);
        }
        lines.forEach(output::note);
        return folder + "/" + name();
    }

    private static String describe(Path given, String file, int line, String message) {
        return given.resolveSibling(file) + (line == 0 ? "" : ":" + line) + ": " + message;
    }

    private static Refusal refusal(Stream<String> faults) {
        return new Refusal(Reason.BAD_REQUEST, faults.collect(Collectors.joining("\n", "nothing was run:\n", "")));
    }
}
