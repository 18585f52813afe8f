package dev.pawl.session;

import dev.pawl.harness.DatabaseServer;
import dev.pawl.harness.TestDatabase;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;

/** What the changes generator needs to know of a kind of database. */
interface ChangeServer {
    /** The generator's own, which it restarts and closes. */
    DatabaseServer server();

    ChangeHistory make(Random random);

    String schema(TestDatabase database);

    /** Begin each of the application's connections. They must keep it from waiting long for a prepared transaction. */
    List<String> settings();

    /** Whether a statement of the application would have worked, had its table not been captured. */
    boolean blamesCapture(SQLException failure);

    /** Ends the transactions that were left prepared. */
    void settle(TestDatabase database);

    /** Takes away log that a stopped session may still need. */
    void purge(TestDatabase database);

    /** Frees what a finished case holds on the server. */
    void discard(TestDatabase database);
}
