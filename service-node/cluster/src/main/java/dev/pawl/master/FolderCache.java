package dev.pawl.master;

import com.google.common.cache.CacheBuilder;
import dev.pawl.definition.Body;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.Folder;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.engine.Catalog;
import dev.pawl.spi.registry.Connectors;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Folders that have been read, by digest. It outlives an epoch, so that a takeover finds most of them ready. Those that
 * only ended runs refer to stay while the JVM has room for them.
 */
final class FolderCache implements Catalog {
    @FunctionalInterface
    interface Source {
        Map<String, String> files(String digest) throws IOException;
    }

    private final Source source;
    private final Map<String, Folder> folders =
            CacheBuilder.newBuilder().softValues().<String, Folder>build().asMap();
    private volatile List<Folder> kept = List.of();
    private volatile long bytes;
    private volatile boolean hasSessions;

    private final Connectors connectors;

    FolderCache(Source source, Connectors connectors) {
        this.connectors = connectors;
        this.source = source;
    }

    @Override
    public Folder folder(String digest) {
        return folders.computeIfAbsent(digest, absent -> {
            try {
                return Definitions.read(digest, source.files(digest), connectors)
                        .folder();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    Connectors connectors() {
        return connectors;
    }

    /** As they are stored. May block. */
    Map<String, String> files(String digest) throws IOException {
        return source.files(digest);
    }

    void put(String digest, Folder folder) {
        folders.put(digest, folder);
    }

    /** Reads these, and holds them in place of those before. */
    void keep(Set<String> digests) {
        kept = digests.stream().map(this::folder).toList();
        bytes = kept.stream().mapToLong(FolderCache::bytesOf).sum();
        hasSessions = kept.stream().flatMap(FolderCache::tasksOf).anyMatch(task -> task.kind() == Body.Kind.SESSION);
    }

    /** Whether one of those that it holds has a session. */
    boolean hasSessions() {
        return hasSessions;
    }

    @Override
    public long bytes() {
        return bytes;
    }

    /** An estimate. */
    static long bytesOf(Folder folder) {
        return tasksOf(folder)
                .mapToLong(task -> task.kind() == Body.Kind.SESSION ? 8000 : 600)
                .sum();
    }

    private static Stream<TaskDefinition> tasksOf(Folder folder) {
        return folder.workflows().values().stream().flatMap(workflow -> workflow.allTasks().stream());
    }
}
