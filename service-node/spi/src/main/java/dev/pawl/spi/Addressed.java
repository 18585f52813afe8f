package dev.pawl.spi;

import java.util.List;

/** A connector that connections.yaml leads to. */
public interface Addressed extends Connector {
    /** A connection that has one of these keys is this connector's. */
    List<Key<String>> addressKeys();

    /** Beside those that every connection has, such as the user and the password. */
    default List<Key<?>> connectionKeys() {
        return List.of();
    }
}
