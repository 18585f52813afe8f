package dev.pawl.client.cli;

import dev.pawl.client.LocalFiles;
import dev.pawl.client.PawlClient;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.DeployResponse;
import dev.pawl.v1.Fault;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Validate a folder and store a new version of it, all or nothing. Running runs keep theirs.")
final class DeployCommand extends RemoteCommand {
    @Parameters(paramLabel = "DIR", description = "A directory of YAML files.")
    private Path directory = Path.of("");

    @Option(names = "--folder", paramLabel = "NAME", description = "Default: the directory's name.")
    private @Nullable String folder;

    @Option(
            names = "--work-dir",
            paramLabel = "DIR",
            description = "Where relative paths and commands start; every node must see it. Default: DIR.")
    private @Nullable Path workDirectory;

    @Option(names = "--connections", paramLabel = "FILE", description = "In place of the folder's connections.yaml.")
    private @Nullable Path connections;

    @Option(names = "--dry-run", description = "Check everything, and store nothing.")
    private boolean dryRun;

    @Override
    int run(PawlClient client) {
        DeployRequest.Builder request = LocalFiles.folder(directory).setDryRun(dryRun);
        if (folder != null) {
            request.setFolder(folder);
        }
        if (workDirectory != null) {
            request.setWorkDir(workDirectory.toAbsolutePath().normalize().toString());
        }
        if (connections != null) {
            LocalFiles.replaceConnections(request, connections);
        }
        DeployResponse response = client.deploy(request.build());
        response.getFaultsList().forEach(fault -> output.note(describe(fault)));
        boolean sound = response.getFaultsList().stream().allMatch(Fault::getWarning);
        String workflows = String.join(", ", response.getWorkflowsList());
        output.print(response, () -> {
            if (response.getDeployed()) {
                return "Deployed " + response.getFolder() + ", version " + response.getVersion() + ": " + workflows;
            }
            return sound ? request.getFolder() + " can be deployed: " + workflows : "Nothing was deployed.";
        });
        return sound ? Pawl.DONE : Pawl.REFUSED;
    }

    private String describe(Fault fault) {
        return directory.resolve(fault.getFile())
                + (fault.getLine() == 0 ? "" : ":" + fault.getLine())
                + (fault.getWarning() ? ": warning: " : ": ")
                + fault.getMessage();
    }
}
