package dev.pawl.engine;

import dev.pawl.api.Refusal;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Reason;
import dev.pawl.wire.Caller;
import dev.pawl.wire.FolderState;
import dev.pawl.wire.RunState;
import dev.pawl.wire.RunStateOrBuilder;
import java.util.List;

/** What a caller is trusted with in a folder, beyond the role that let the call in. */
public record Rights(Caller caller, FolderState folder) {
    /**
     * For a start that follows from another, whose rights were checked then. Its values say themselves whether they are
     * confined.
     */
    static Caller ofEngine(RunStateOrBuilder origin) {
        return Caller.newBuilder()
                .setUser(origin.getStartedBy())
                .setDevelopsAll(true)
                .addOsProfiles(origin.getOsProfile())
                .build();
    }

    /** A developer of one folder would otherwise run commands as the node, and so hold every folder. */
    public boolean mayDeploy() {
        return developsEverywhere()
                || (!folder.getOsUser().isEmpty() && caller.getDevelopsList().contains(folder.getName()));
    }

    /** @param starts whether the caller wants to start its workflows, and not only see them */
    public boolean mayUse(boolean starts) {
        List<String> folders = starts ? caller.getOperatesList() : caller.getViewsList();
        return developsEverywhere() || folders.contains("") || folders.contains(folder.getName());
    }

    public boolean developsEverywhere() {
        return caller.getAdministrator() || caller.getDevelopsAll();
    }

    /** Whom a new run works as. The gateway has checked that the caller may use the profile. */
    String osUserFor(String profile) {
        if (!folder.getOsUser().isEmpty() && !profile.isEmpty() && !profile.equals(folder.getOsUser())) {
            throw new Refusal(
                    Reason.NOT_PERMITTED,
                    "all work of the folder " + folder.getName() + " is done as " + folder.getOsUser() + ", and not as "
                            + profile + "; leave the OS profile out");
        }
        return folder.getOsUser().isEmpty() ? profile : folder.getOsUser();
    }

    /**
     * Whom a run works as once it is recovered under this version of its folder.
     *
     * @param newInputs the recovery gives values
     */
    String osUserFor(RunState run, boolean newInputs) {
        String profile = run.getOsProfile();
        boolean sameVersion = folder.getDigest().equals(run.getFolder().getDigest())
                && folder.getWorkDir().equals(run.getFolder().getWorkDir());
        if (folder.getOsUser().isEmpty() && (newInputs || !sameVersion)) {
            checkMayUse(
                    profile,
                    new RunId(run.getId()),
                    newInputs ? "recover it with other values" : "recover it under another version of its folder");
        }
        return folder.getOsUser().equals(run.getFolder().getOsUser()) ? run.getOsUser() : osUserFor(profile);
    }

    void checkMayUse(String profile, RunId runId, String how) {
        if (!profile.isEmpty()
                && !caller.getAdministrator()
                && !caller.getOsProfilesList().contains(profile)) {
            throw new Refusal(
                    Reason.NOT_PERMITTED,
                    ("run %s works as %s, and %s may not run as that user, so cannot %s; an administrator"
                                    + " can allow it: pawl user grant %3$s --os-profile %2$s")
                            .formatted(runId, profile, caller.getUser(), how));
        }
    }
}
