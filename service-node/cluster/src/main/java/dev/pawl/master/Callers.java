package dev.pawl.master;

import dev.pawl.api.Refusal;
import dev.pawl.api.WorkflowNames;
import dev.pawl.v1.Reason;
import dev.pawl.wire.Caller;
import java.util.function.Predicate;

/** Holds a call to the folders in which the gateway found its caller to have the role. */
final class Callers {
    private Callers() {}

    static Predicate<String> folders(Caller caller) {
        return folder -> caller.getAllFolders() || caller.getFoldersList().contains(folder);
    }

    /** @param name a folder, or FOLDER/WORKFLOW */
    static void check(Caller caller, String name) {
        String folder = WorkflowNames.folderOf(name);
        if (!folders(caller).test(folder)) {
            throw new Refusal(
                    Reason.NOT_PERMITTED,
                    caller.getUser() + " lacks the role for this in the folder " + folder
                            + "; an administrator can grant it");
        }
    }
}
