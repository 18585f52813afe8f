package dev.pawl.master;

import dev.pawl.definition.Definitions;
import dev.pawl.definition.Folder;
import dev.pawl.engine.Catalog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Folders that have been read, by digest. It outlives an epoch, so that a takeover finds most of them ready. */
final class FolderCache implements Catalog {
    @FunctionalInterface
    interface Source {
        Map<String, String> files(String digest) throws IOException;
    }

    private final Source source;
    private final Map<String, Folder> folders = new ConcurrentHashMap<>();

    FolderCache(Source source) {
        this.source = source;
    }

    @Override
    public Folder folder(String digest) {
        return folders.computeIfAbsent(digest, absent -> {
            try {
                return Definitions.read(digest, source.files(digest)).folder();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    /** As they are stored. May block. */
    Map<String, String> files(String digest) throws IOException {
        return source.files(digest);
    }

    void put(String digest, Folder folder) {
        folders.put(digest, folder);
    }

    /** Reads these, and forgets all others. */
    void keep(Set<String> digests) {
        digests.forEach(this::folder);
        folders.keySet().retainAll(digests);
    }
}
