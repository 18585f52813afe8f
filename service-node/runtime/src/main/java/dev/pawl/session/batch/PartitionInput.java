package dev.pawl.session.batch;

import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.file.FilePlace;
import dev.pawl.session.file.SourceFiles;
import dev.pawl.session.file.StoredFile;
import dev.pawl.wire.FileShare;
import java.io.IOException;
import java.util.List;
import java.util.Objects;

/**
 * What one spool reads: all of the sources, or some files of the partitioned one and all of the others.
 *
 * @param shares the partitioned source's files, for each partition
 * @param partition from 1; 0 for all
 */
record PartitionInput(SessionContext context, Session session, List<FileShare> shares, int partition) {
    static PartitionInput all(SessionContext context, Session session) {
        return new PartitionInput(context, session, List.of(), 0);
    }

    /** Whether what it reads of the source is for it to count, reject and archive. What all read is the first's. */
    boolean owns(Source source) {
        return partition <= 1 || splits(source);
    }

    List<StoredFile> files(Source.File source) throws IOException {
        return splits(source)
                ? files(source, shares.subList(partition - 1, partition))
                : SourceFiles.find(context, source);
    }

    /** With those that other partitions read. */
    List<StoredFile> allFiles(Source.File source, List<StoredFile> own) {
        return splits(source) ? files(source, shares) : own;
    }

    private List<StoredFile> files(Source.File source, List<FileShare> of) {
        FilePlace place = new FilePlace(context, source.connection());
        return of.stream()
                .flatMap(share -> share.getPathsList().stream())
                .map(place::file)
                .toList();
    }

    private boolean splits(Source source) {
        return partition > 0
                && Objects.requireNonNull(session.partitions()).source().equals(source.name());
    }
}
