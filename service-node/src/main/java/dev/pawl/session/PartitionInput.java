package dev.pawl.session;

import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.session.context.Context;
import dev.pawl.session.source.SourceFiles;
import dev.pawl.wire.FileShare;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;

/**
 * What one spool reads: all of the sources, or some files of the partitioned one and all of the others.
 *
 * @param shares the partitioned source's files, for each partition
 * @param partition from 1; 0 for all
 */
record PartitionInput(Context context, Session session, List<FileShare> shares, int partition) {
    static PartitionInput all(Context context, Session session) {
        return new PartitionInput(context, session, List.of(), 0);
    }

    /** Whether what it reads of the source is for it to count, reject and archive. What all read is the first's. */
    boolean owns(Source source) {
        return partition <= 1 || splits(source);
    }

    List<Path> files(Source.File source) throws IOException {
        return splits(source) ? paths(shares.subList(partition - 1, partition)) : SourceFiles.find(context, source);
    }

    /** With those that other partitions read. */
    List<Path> allFiles(Source.File source, List<Path> own) {
        return splits(source) ? paths(shares) : own;
    }

    private static List<Path> paths(List<FileShare> of) {
        return of.stream()
                .flatMap(share -> share.getPathsList().stream())
                .map(Path::of)
                .toList();
    }

    private boolean splits(Source source) {
        return partition > 0
                && Objects.requireNonNull(session.partitions()).source().equals(source.name());
    }
}
