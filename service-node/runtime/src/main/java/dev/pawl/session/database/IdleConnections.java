package dev.pawl.session.database;

import dev.pawl.spi.Background;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Keeps a connection that was reset for a moment, since logging in takes longer than a small session's work, and the
 * item that follows usually wants the same one.
 */
final class IdleConnections {
    /** Shorter than DROP DATABASE waits for others to leave. */
    private static final Duration KEPT = Duration.ofSeconds(2);

    private static final ScheduledExecutorService CLOSER = Background.timer("idle-connections");
    private static final Map<Object, Idle> IDLE = new ConcurrentHashMap<>();

    private record Idle(Connection connection, long since) {}

    private IdleConnections() {}

    /** @param login all that the connection was made with */
    static Optional<Connection> take(Object login) throws SQLException {
        Idle idle = IDLE.remove(login);
        if (idle != null && !idle.connection().isValid(1)) {
            idle.connection().close();
            return Optional.empty();
        }
        return Optional.ofNullable(idle).map(Idle::connection);
    }

    static void keep(Object login, Connection connection) throws SQLException {
        Idle idle = new Idle(connection, System.nanoTime());
        if (IDLE.putIfAbsent(login, idle) != null) {
            connection.close();
            return;
        }
        CLOSER.schedule(
                () -> {
                    if (IDLE.remove(login, idle)) {
                        connection.close();
                    }
                    return true;
                },
                KEPT.toMillis(),
                TimeUnit.MILLISECONDS);
    }
}
