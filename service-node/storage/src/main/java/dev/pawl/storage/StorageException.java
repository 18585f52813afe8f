package dev.pawl.storage;

import java.io.IOException;

/** Storage is wrong or damaged in a way that trying again will not mend. The message is for an operator. */
public final class StorageException extends IOException {
    private static final long serialVersionUID = 1;

    public StorageException(String message) {
        super(message);
    }
}
