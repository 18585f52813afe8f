package dev.pawl.spi;

import java.util.List;

/** A connector that connections.yaml leads to. */
public interface Addressed extends Connector {
    Key<String> CA_FILE = Key.text("ca-file", "The authorities to trust, as PEM; by default those that Java trusts.");
    Key<SecretFile> KEY_FILE =
            Key.secretFile("key-file", "A private key to log in with. The password, if any, unlocks it.");

    /** A connection that has one of these keys is this connector's. */
    List<Key<String>> addressKeys();

    /** Beside those that every connection has, such as the user and the password. */
    default List<Key<?>> connectionKeys() {
        return List.of();
    }

    /** What is wrong with a connection, as far as that shows without using it. */
    default List<String> faults(Endpoint endpoint) {
        return List.of();
    }
}
