package dev.pawl.api;

/** Words that a node's messages have for some causes, by which pmcmd tells them apart. */
public final class Troubles {
    public static final String SHUTTING_DOWN = " is shutting down";
    public static final String STORAGE = "cannot use the shared storage";
    public static final String AUDIT = " cannot write the audit trail";
    public static final String MEMORY = "the master has no memory for ";

    private Troubles() {}
}
