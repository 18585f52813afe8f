package dev.pawl.engine;

import dev.pawl.definition.Folder;

/** Deployed folders by digest. The master has read a version before the engine asks for it. */
@FunctionalInterface
public interface Catalog {
    Folder folder(String digest);

    /** The memory that it cannot give back. */
    default long bytes() {
        return 0;
    }
}
