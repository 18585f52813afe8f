package dev.pawl.definition;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A database or a message broker. It names where its password is, and never holds one.
 *
 * @param url a database's JDBC URL; null for a broker
 * @param dialect which database's SQL it speaks; null for the one that the URL names
 * @param jms the URL of an Artemis broker
 * @param factory another provider's connection factory: its class, or with {@code jndi} its name there
 * @param jndi the JNDI environment; empty when JNDI is not used
 * @param properties for the driver or the factory
 * @param passwordCommand a shell command that prints the password
 * @param onConnect run on each new connection to a database
 * @param retryPeriod how long a session rides out the loss of this connection
 * @param recoveryPrefix starts the names of the recovery tables
 */
public record Connection(
        String name,
        @Nullable String url,
        @Nullable String dialect,
        @Nullable String jms,
        @Nullable String factory,
        Map<String, String> jndi,
        Map<String, String> properties,
        @Nullable String user,
        @Nullable String passwordEnv,
        @Nullable String passwordFile,
        @Nullable String passwordCommand,
        List<Sql> onConnect,
        Duration retryPeriod,
        String recoveryPrefix,
        Place place) {

    public boolean isDatabase() {
        return url != null;
    }
}
