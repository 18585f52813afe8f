package dev.pawl.session.database;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.pawl.spi.Background;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a connection that was reset for a moment, since logging in takes longer than a small session's work, and the
 * item that follows usually wants the same one.
 */
final class IdleConnections {
    /** Shorter than DROP DATABASE waits for others to leave. */
    private static final Duration KEPT = Duration.ofSeconds(2);

    private static final ScheduledExecutorService CLOSER = Background.timer("idle-connections");
    private static final ListMultimap<Object, Idle> IDLE = ArrayListMultimap.create();

    private record Idle(Connection connection, long since) {}

    private IdleConnections() {}

    /** @param login all that the connection was made with */
    static Optional<Connection> take(Object login) throws SQLException {
        Idle idle = last(login);
        if (idle != null && !idle.connection().isValid(1)) {
            idle.connection().close();
            return Optional.empty();
        }
        return Optional.ofNullable(idle).map(Idle::connection);
    }

    /** The one used last, so that the others get to be closed. */
    private static @Nullable Idle last(Object login) {
        synchronized (IDLE) {
            List<Idle> kept = IDLE.get(login);
            return kept.isEmpty() ? null : kept.remove(kept.size() - 1);
        }
    }

    private static boolean withdraw(Object login, Idle idle) {
        synchronized (IDLE) {
            return IDLE.remove(login, idle);
        }
    }

    static void keep(Object login, Connection connection) {
        Idle idle = new Idle(connection, System.nanoTime());
        synchronized (IDLE) {
            IDLE.put(login, idle);
        }
        CLOSER.schedule(
                () -> {
                    if (withdraw(login, idle)) {
                        connection.close();
                    }
                    return true;
                },
                KEPT.toMillis(),
                TimeUnit.MILLISECONDS);
    }
}
