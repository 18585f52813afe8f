package dev.pawl.session;

import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.expression.Value;
import dev.pawl.expression.ValueType;
import dev.pawl.session.context.Context;
import dev.pawl.session.database.Query;
import dev.pawl.session.rows.Column;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.RowStream;
import dev.pawl.session.rows.SessionException;
import dev.pawl.session.rows.ValueWriter;
import dev.pawl.session.source.SourceFiles;
import dev.pawl.session.source.Sources;
import dev.pawl.wire.FileVersion;
import dev.pawl.wire.SessionStep;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;

/**
 * The part of the sources that one spool reads: all of them, or one partition of the partitioned source and all of the
 * others.
 *
 * @param partition from 1; 0 for all
 */
record Share(Context context, Session session, SessionStep step, int partition) {
    static Share all(Context context, Session session) {
        return new Share(context, session, SessionStep.getDefaultInstance(), 0);
    }

    boolean splits(Source source) {
        return partition > 0 && partitions().source().equals(source.name());
    }

    /** Whether what it reads of the source is for it to reject and archive. What all read is the first one's. */
    boolean owns(Source source) {
        return partition <= 1 || (splits(source) && !isHashed(source));
    }

    List<Path> files(Source.File source) throws IOException {
        if (!splits(source)) {
            return SourceFiles.find(context, source);
        }
        for (FileVersion file : isHashed(source) ? step.getFilesList() : List.<FileVersion>of()) {
            if (!SourceFiles.isCurrent(file)) {
                throw new SessionException(file.getPath() + " has changed, and other partitions may have read it as it"
                        + " was; no target was changed, so recover with --restart-task");
            }
        }
        return step.getFilesList().stream().map(file -> Path.of(file.getPath())).toList();
    }

    /** A file has no index to find a range by, so each partition reads it all and keeps its keys. */
    RowStream narrow(Source source, RowStream rows) throws IOException {
        if (!isHashed(source)) {
            return rows;
        }
        int key = Field.find(
                Field.names(rows.fields()), Objects.requireNonNull(partitions().key()));
        if (key < 0) {
            rows.close();
            throw new SessionException("partitions: source " + source.name() + " has no column "
                    + partitions().key());
        }
        return rows.map(rows.fields(), batch -> batch.filter(row -> partitionOf(batch.column(key), row) == partition));
    }

    Sources.Rewrite narrow(Source.Database source) {
        if (!splits(source) || (!step.hasLower() && !step.hasUpper())) {
            return Sources.Rewrite.NONE;
        }
        return (database, query) -> {
            String key = "q." + database.dialect().quote(step.getKeyColumn());
            Query part = query.nested("*").then(" WHERE ");
            if (!step.hasLower()) {
                return part.then(key + " < ").then(bound(step.getUpper())).then(" OR " + key + " IS NULL");
            }
            part = part.then(key + " >= ").then(bound(step.getLower()));
            return step.hasUpper() ? part.then(" AND " + key + " < ").then(bound(step.getUpper())) : part;
        };
    }

    private Value bound(String text) {
        return ValueType.of(step.getKeyType()).parse(text);
    }

    private int partitionOf(Column keys, int row) {
        int hash = keys.isNull(row) ? 0 : ValueWriter.PLAIN.text(keys, row).hashCode() * 0x9E3779B9;
        return 1 + (int) (Integer.toUnsignedLong(hash) * step.getPartitions() >>> Integer.SIZE);
    }

    private boolean isHashed(Source source) {
        return splits(source)
                && source.kind() == Source.Kind.FILE
                && partitions().key() != null;
    }

    private Session.Partitions partitions() {
        return Objects.requireNonNull(session.partitions());
    }
}
