package dev.pawl.hub;

import dev.pawl.client.PawlClient;
import java.util.Optional;

/** What one request may do: log in, and call the cluster as the user of a session. Calls ride out a failover. */
public interface HubAccess {
    /** The session has ended, or never was. */
    final class NoSession extends RuntimeException {
        private static final long serialVersionUID = 1L;

        public NoSession() {
            super("Session ID is not valid.", null, false, false);
        }
    }

    /** Gives the session's id. */
    String logIn(String user, String password);

    void logOut(String session);

    /** With no session, it can only ping. */
    PawlClient client(String session);

    /** Keeps a text with the session, for any node to read. */
    void note(String session, String key, String value);

    Optional<String> noted(String session, String key);
}
