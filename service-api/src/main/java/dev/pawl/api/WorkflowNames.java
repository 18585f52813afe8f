package dev.pawl.api;

/** The API names a workflow FOLDER/WORKFLOW. */
public final class WorkflowNames {
    private WorkflowNames() {}

    /** A name with no slash is a folder's own. */
    public static String folderOf(String name) {
        int slash = name.indexOf('/');
        return slash < 0 ? name : name.substring(0, slash);
    }
}
