package dev.pawl.client.cli;

import dev.pawl.api.Refusal;
import dev.pawl.client.LocalFiles;
import dev.pawl.client.PawlClient;
import dev.pawl.v1.Change;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.DeployResponse;
import dev.pawl.v1.Fault;
import dev.pawl.v1.Origin;
import dev.pawl.v1.Reason;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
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
            description = "Where relative paths and commands start; every node must see it. Later deployments keep it."
                    + " Default: the folder's own directory.")
    private @Nullable Path workDirectory;

    @Option(names = "--own-work-dir", description = "Go back to the folder's own directory.")
    private boolean ownWorkDirectory;

    @Option(
            names = "--connections",
            paramLabel = "FILE",
            description = "In place of the folder's connections.yaml. Later deployments keep them.")
    private @Nullable Path connections;

    @Option(names = "--own-connections", description = "Go back to the folder's own connections.yaml.")
    private boolean ownConnections;

    @Option(
            names = "--os-user",
            paramLabel = "USER",
            description = "Do all the folder's work as this user of the hosts. For administrators. Later deployments"
                    + " keep it.")
    private @Nullable String osUser;

    @Option(names = "--no-os-user", description = "Go back to the nodes' own user.")
    private boolean noOsUser;

    @Option(
            names = "--directory",
            paramLabel = "DIR",
            description = "Where operators' values may lead, beside the work directory. Repeat it for each. Later"
                    + " deployments keep them.")
    private List<Path> directories = new ArrayList<>();

    @Option(names = "--no-directories", description = "Go back to the work directory alone.")
    private boolean noDirectories;

    @Mixin
    private final Caution caution = new Caution();

    /** The options that a deployment and a rollback share. */
    static final class Caution {
        @Option(names = "--dry-run", description = "Check everything, show what would change, and store nothing.")
        boolean dryRun;

        @Option(
                names = "--confirm-removal",
                description = "Remove workflows although they are scheduled, are called, or hold a slot in a source.")
        boolean confirmRemoval;
    }

    @Override
    int run(PawlClient client) {
        DeployRequest.Builder request = LocalFiles.folder(directory)
                .setDryRun(caution.dryRun)
                .setConfirmRemoval(caution.confirmRemoval)
                .setWorkDirOrigin(origin("work-dir", workDirectory, ownWorkDirectory))
                .setConnectionsOrigin(origin("connections", connections, ownConnections));
        if (folder != null) {
            request.setFolder(folder);
        }
        if (workDirectory != null) {
            request.setWorkDir(workDirectory.toAbsolutePath().normalize().toString());
        }
        if (connections != null) {
            LocalFiles.replaceConnections(request, connections);
        }
        setBounds(request);
        return print(
                client.deploy(request.build()),
                output,
                file -> connections != null && file.equals(LocalFiles.CONNECTIONS)
                        ? connections
                        : directory.resolve(file));
    }

    /** Gives the exit code. */
    static int print(DeployResponse response, Output output, Function<String, Path> files) {
        response.getFaultsList().forEach(fault -> output.note(describe(fault, files.apply(fault.getFile()))));
        boolean sound = response.getFaultsList().stream().allMatch(Fault::getWarning);
        output.print(response, () -> report(response, sound));
        return sound ? Pawl.DONE : Pawl.REFUSED;
    }

    private void setBounds(DeployRequest.Builder request) {
        if ((osUser != null && noOsUser) || (!directories.isEmpty() && noDirectories)) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "give "
                            + (osUser != null && noOsUser
                                    ? "--os-user or --no-os-user"
                                    : "--directory or --no-directories")
                            + ", not both");
        }
        if (osUser != null || noOsUser) {
            request.setOsUser(osUser == null ? "" : osUser);
        }
        if (!directories.isEmpty() || noDirectories) {
            request.getDirectoriesBuilder()
                    .addAllPaths(directories.stream()
                            .map(path -> path.toAbsolutePath().normalize().toString())
                            .toList());
        }
    }

    private static Origin origin(String option, @Nullable Path given, boolean own) {
        if (given != null && own) {
            throw new Refusal(Reason.BAD_REQUEST, "give --" + option + " or --own-" + option + ", not both");
        }
        return given != null ? Origin.GIVEN : own ? Origin.OWN : Origin.KEEP;
    }

    private static String report(DeployResponse response, boolean sound) {
        String workflows = String.join(", ", response.getWorkflowsList());
        List<String> lines = new ArrayList<>();
        if (response.getDeployed()) {
            lines.add("Deployed " + response.getFolder() + ", version " + response.getVersion() + ": " + workflows);
        } else {
            lines.add(sound ? response.getFolder() + " can be deployed: " + workflows : "Nothing was deployed.");
        }
        if (response.getChangesCount() > 0) {
            lines.add(response.getDeployed() ? "Changed:" : "It would change:");
            response.getChangesList().forEach(change -> lines.add("  " + describe(change)));
        }
        if (response.getKeptConnections()) {
            lines.add("The connections given earlier with --connections stay. To use the folder's own, add"
                    + " --own-connections.");
        }
        if (response.getKeptWorkDir()) {
            lines.add("The work directory stays " + response.getWorkDir() + ". To use the folder's own, add"
                    + " --own-work-dir.");
        }
        if (!response.getOsUser().isEmpty()) {
            lines.add("Its work is done as " + response.getOsUser() + "."
                    + (response.getVariablesCount() == 0
                            ? ""
                            : " Its developers can read the nodes' variables "
                                    + String.join(", ", response.getVariablesList()) + "."));
        }
        if (response.getDirectoriesCount() > 0) {
            lines.add("Operators' values may also lead into " + String.join(", ", response.getDirectoriesList()) + ".");
        }
        return String.join("\n", lines);
    }

    private static String describe(Change change) {
        String what = (change.getKind() + " " + change.getName()).strip();
        if (!change.getKey().isEmpty()) {
            return what + ": " + change.getKey() + ": " + orNone(change.getBefore()) + " -> "
                    + orNone(change.getAfter());
        }
        if (!change.getBefore().isEmpty() && !change.getAfter().isEmpty()) {
            return what + ": " + change.getBefore() + " -> " + change.getAfter();
        }
        String whole = change.getBefore() + change.getAfter();
        return what
                + (change.getBefore().isEmpty() ? ": added" : ": removed")
                + (whole.equals(change.getName()) ? "" : " (" + whole + ")");
    }

    private static String orNone(String value) {
        return value.isEmpty() ? "(none)" : value;
    }

    private static String describe(Fault fault, Path file) {
        return file
                + (fault.getLine() == 0 ? "" : ":" + fault.getLine())
                + (fault.getWarning() ? ": warning: " : ": ")
                + fault.getMessage();
    }
}
