package dev.pawl.powercenter.export;

/** What a source, a target or a lookup is read from or written to. */
public enum Medium {
    TABLE,
    FLAT_FILE,
    /** Records with COBOL's kinds of field: a VSAM source, or a PowerExchange sequential file. */
    RECORDS,
    XML,
    QUEUE;

    private static final String LOADERS = "(?i).*(relational|netezza|teradata|oracle|greenplum|vertica|db2|sybase|sql"
            + " server|postgres|odbc|jdbc|snowflake|redshift).*";

    /**
     * @param adapter the session's reader or writer; empty if there is no session
     * @param database the definition's type
     */
    static Medium of(String adapter, String database, String connectionType, boolean looksUpFile) {
        String kind = adapter.isEmpty() ? database : adapter;
        if (connectionType.equalsIgnoreCase("Loader") || (kind.matches(LOADERS) && !kind.matches(".*(CDC|NRDB).*"))) {
            return TABLE;
        }
        if (database.equalsIgnoreCase("VSAM")
                || kind.matches("(?i)PWX_(SEQ|VSAM).*|PowerExchange.* for (Sequential|VSAM).*")) {
            return RECORDS;
        }
        if (kind.matches("(?i)XML( .*)?")) {
            return XML;
        }
        if (kind.matches("(?i).*(JMS|MQ).*")) {
            return QUEUE;
        }
        if (kind.matches("(?i)File (Reader|Writer)|Flat File.*") || (adapter.isEmpty() && looksUpFile)) {
            return FLAT_FILE;
        }
        if (!adapter.isEmpty() || kind.matches("(?i)PWX.*|SAP.*|Salesforce.*|Web ?Service.*|PeopleSoft|Siebel")) {
            throw new Unconvertible("only tables, files and queues are converted, not the " + kind);
        }
        return TABLE;
    }
}
