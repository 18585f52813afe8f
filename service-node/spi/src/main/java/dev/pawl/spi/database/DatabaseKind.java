package dev.pawl.spi.database;

import dev.pawl.spi.Connector;
import java.util.List;

/** A kind of database. One that no connector knows gets the standard {@link Dialect}, with its own JDBC driver. */
public interface DatabaseKind extends Connector {
    /** The words after {@code jdbc:} in its URLs. */
    default List<String> schemes() {
        return List.of(name());
    }

    /** Whether a connection's {@code dialect} may name it, for a database that imitates it behind another driver. */
    default boolean hasImitators() {
        return false;
    }

    /** For one connection. */
    Dialect dialect();
}
