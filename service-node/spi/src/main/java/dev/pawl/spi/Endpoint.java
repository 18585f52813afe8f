package dev.pawl.spi;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An entry of connections.yaml. It names where its password is, and never holds one.
 *
 * @param addressKey says what kind it is: {@link #URL} for a database, or a key of a connector's own
 * @param dialect which database's SQL it speaks; null for the one that the URL names
 * @param properties for the driver or the client
 * @param onConnect run on each new connection to a database
 * @param retryPeriod how long a session rides out the loss of this connection
 * @param maxSessions how many tasks may use it at once; 0 for any number
 * @param chosenBy a parameter that may name another connection to be used in its place
 * @param recoveryPrefix starts the names of the recovery tables
 */
public record Endpoint(
        String name,
        String addressKey,
        String address,
        Options options,
        @Nullable String dialect,
        Map<String, String> properties,
        @Nullable String user,
        PasswordSource password,
        List<Sql> onConnect,
        Duration retryPeriod,
        int maxSessions,
        @Nullable String chosenBy,
        String recoveryPrefix,
        Place place) {
    public static final String URL = "url";

    public boolean isDatabase() {
        return addressKey.equals(URL);
    }

    /** The word after {@code jdbc:} in a database's URL. */
    public String scheme() {
        String[] parts = address.split(":", 3);
        return parts.length > 1 ? parts[1] : "";
    }
}
