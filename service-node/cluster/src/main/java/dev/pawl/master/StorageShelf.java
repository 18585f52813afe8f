package dev.pawl.master;

import dev.pawl.engine.Shelf;
import dev.pawl.storage.Storage;
import dev.pawl.storage.StorageException;
import dev.pawl.wire.Frame;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The shelf on shared storage. */
record StorageShelf(Storage storage) implements Shelf {
    private static final Logger LOG = LoggerFactory.getLogger(StorageShelf.class);

    @Override
    public String put(Frame tasks) {
        try {
            checkMounted();
            return storage.shelvedRuns().put(tasks);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public Optional<Frame> get(String digest) {
        try {
            return Optional.of(storage.shelvedRuns().get(digest));
        } catch (StorageException lost) {
            checkMounted();
            LOG.error("A run cannot be recovered: {}", lost.getMessage());
            return Optional.empty();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** An empty mount point has lost nothing, and must be given nothing. */
    private void checkMounted() {
        if (!Storage.exists(storage.root())) {
            throw new UncheckedIOException(new StorageException(storage.root() + " is not mounted"));
        }
    }
}
