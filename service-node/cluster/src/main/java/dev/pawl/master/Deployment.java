package dev.pawl.master;

import dev.pawl.api.Refusal;
import dev.pawl.definition.Credentials;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.Folder;
import dev.pawl.engine.Rights;
import dev.pawl.v1.Change;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.Origin;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RollbackRequest;
import dev.pawl.wire.Caller;
import dev.pawl.wire.FolderState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a request to deploy makes of a folder. Connections and a work directory that were given in place of the folder's
 * own stay until a request says otherwise. Where it is not known whether they were given, as release 0.1.0 did not
 * record it, only a request that says what it wants may change them.
 *
 * @param before the default instance, for a folder's first version
 */
record Deployment(
        Caller caller,
        DeployRequest request,
        FolderState before,
        @Nullable Rollback rollback) {
    record Rollback(RollbackRequest request, int to) {}

    String osUser() {
        return request.hasOsUser() ? request.getOsUser() : before.getOsUser();
    }

    List<String> directories() {
        return request.hasDirectories()
                ? request.getDirectories().getPathsList().stream().distinct().toList()
                : before.getDirectoriesList();
    }

    /** @throws Refusal unless the caller may make this deployment */
    void checkRights() {
        String folder = request.getFolder();
        if (!osUser().equals(before.getOsUser()) && !caller.getAdministrator()) {
            throw new Refusal(Reason.NOT_PERMITTED, "only an administrator sets or changes the OS user of a folder");
        }
        if (!new Rights(caller, before).mayDeploy()) {
            throw new Refusal(
                    Reason.NOT_PERMITTED,
                    caller.getUser() + " is a developer of " + folder
                            + " alone, but that folder's work would run as the"
                            + " nodes' own user, who can read every folder's passwords. An administrator must deploy it"
                            + " once with --os-user USER");
        }
    }

    /** A developer of one folder could otherwise have any password of the nodes sent to a server of theirs. */
    List<DefinitionFault> unapproved(Folder next) {
        return new Rights(caller, before).developsEverywhere()
                ? List.of()
                : Credentials.of(next, workDir()).variables().stream()
                        .filter(variable -> !before.getApprovedVariablesList().contains(variable))
                        .map(variable -> new DefinitionFault(
                                "",
                                0,
                                "the nodes' variable " + variable
                                        + " is new to this folder, in a password-env or url-env; a developer of"
                                        + " every folder"
                                        + " must deploy it once. A password can also be kept in a file that "
                                        + osUser() + " can read",
                                false))
                        .toList();
    }

    boolean isFirst() {
        return before.getVersion() == 0;
    }

    boolean keepsConnections() {
        return keeps(before.getConnectionsOrigin(), request.getConnectionsOrigin());
    }

    boolean keepsWorkDir() {
        return keeps(before.getWorkDirOrigin(), request.getWorkDirOrigin());
    }

    String workDir() {
        return keepsWorkDir() ? before.getWorkDir() : request.getWorkDir();
    }

    Map<String, String> files(FolderCache stored) throws IOException {
        Map<String, String> files = new HashMap<>(request.getFilesMap());
        if (keepsConnections()) {
            files.keySet().removeIf(Definitions::isConnections);
            stored.files(before.getDigest()).forEach((name, text) -> {
                if (Definitions.isConnections(name)) {
                    files.put(name, text);
                }
            });
        }
        return files;
    }

    List<Change> changes(Folder old, Folder next) {
        return new FolderChanges()
                .ofConnections(old, next)
                .ofPlaces(before, state("", next))
                .ofWorkflows(old, next)
                .list();
    }

    /** The changes that the request may not have meant. A new connection takes the place of nothing. */
    List<DefinitionFault> unmeant(List<Change> changes) {
        List<DefinitionFault> faults = new ArrayList<>();
        List<String> replaced = changes.stream()
                .filter(change ->
                        change.getKind().equals(FolderChanges.CONNECTION) && !FolderChanges.isAddition(change))
                .map(Change::getName)
                .distinct()
                .toList();
        if (!replaced.isEmpty() && isInDoubt(before.getConnectionsOrigin(), request.getConnectionsOrigin())) {
            String message = "this would replace the deployed connections " + String.join(", ", replaced) + ", which "
                    + (before.getConnectionsOrigin() == Origin.GIVEN ? "were" : "may have been")
                    + " given with --connections; deploy once with --connections FILE, or with --own-connections to"
                    + " use the folder's own";
            faults.add(new DefinitionFault(Definitions.CONNECTIONS_FILE, 0, message, false));
        }
        if (!workDir().equals(before.getWorkDir())
                && isInDoubt(before.getWorkDirOrigin(), request.getWorkDirOrigin())) {
            String message = "this would replace the work directory " + before.getWorkDir() + ", which "
                    + (before.getWorkDirOrigin() == Origin.GIVEN ? "was" : "may have been")
                    + " given with --work-dir; deploy once with --work-dir DIR, or with --own-work-dir to use the"
                    + " folder's own directory";
            faults.add(new DefinitionFault("", 0, message, false));
        }
        return faults;
    }

    FolderState state(String digest, Folder folder) {
        FolderState.Builder state = FolderState.newBuilder();
        if (!new Rights(caller, before).developsEverywhere()) {
            state.addAllApprovedVariables(before.getApprovedVariablesList())
                    .addAllApprovedPasswordFiles(before.getApprovedPasswordFilesList());
        } else if (!osUser().isEmpty()) {
            Credentials named = Credentials.of(folder, workDir());
            state.addAllApprovedVariables(named.variables()).addAllApprovedPasswordFiles(named.files());
        }
        return state.setOsUser(osUser())
                .setRollbackTo(rollback == null ? 0 : rollback.to())
                .addAllDirectories(directories())
                .setName(request.getFolder())
                .setDigest(digest)
                .setWorkDir(workDir())
                .setConnectionsOrigin(origin(before.getConnectionsOrigin(), request.getConnectionsOrigin()))
                .setWorkDirOrigin(origin(before.getWorkDirOrigin(), request.getWorkDirOrigin()))
                .build();
    }

    private static boolean keeps(Origin stored, Origin asked) {
        return stored == Origin.GIVEN && asked == Origin.KEEP;
    }

    private static boolean isInDoubt(Origin stored, Origin asked) {
        return asked == Origin.KEEP
                ? stored == Origin.ORIGIN_UNSPECIFIED
                : asked == Origin.ORIGIN_UNSPECIFIED && stored == Origin.GIVEN;
    }

    private static Origin origin(Origin stored, Origin asked) {
        return switch (asked) {
            case OWN, GIVEN -> asked;
            case KEEP -> stored == Origin.GIVEN ? Origin.GIVEN : Origin.OWN;
            case ORIGIN_UNSPECIFIED, UNRECOGNIZED -> stored == Origin.GIVEN ? Origin.GIVEN : Origin.ORIGIN_UNSPECIFIED;
        };
    }
}
