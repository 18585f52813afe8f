package dev.pawl.definition;

import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A task that moves data. Two are equal when they do the same, wherever they are written.
 *
 * @param macros SQL expressions, each under a name with its arguments, such as {@code net(gross, tax)}
 * @param steps named queries; each may use those before it
 * @param checks queries that must all give true before any target is touched
 * @param rejects queries whose rows are rejected, each for the text in its {@code reason} column
 * @param set queries that give values for the variables that they are named after
 * @param commitInterval rows in a transaction; {@link #COMMIT_ALL} for one transaction
 * @param rejectLimit bad rows tolerated; {@link Long#MAX_VALUE} for any number
 * @param zone of the times that name none
 */
public record Session(
        List<Source> sources,
        List<Query> macros,
        List<Query> steps,
        List<Query> checks,
        List<Query> rejects,
        List<Query> set,
        List<Target> targets,
        @Nullable Partitions partitions,
        long commitInterval,
        long rejectLimit,
        ZoneId zone,
        RealTime realTime)
        implements Body {
    public static final long DEFAULT_COMMIT_INTERVAL = 1_000_000;
    public static final long COMMIT_ALL = Long.MAX_VALUE;

    public record Query(String name, Sql sql) {}

    /**
     * How the work is split. With no key, a file source has a partition for each file and a queue has competing
     * readers.
     *
     * @param count 0 for one per file
     */
    public record Partitions(
            String source, int count, @Nullable String key) {}

    /**
     * The settings that only a session with a queue or change source has. The first limit that is reached ends it.
     *
     * @param flush the longest wait before a commit
     * @param maxRowsPerCommit allows commits inside a large source transaction; 0 for never
     */
    public record RealTime(
            @Nullable Duration untilIdle,
            @Nullable Long untilMessages,
            @Nullable Duration untilTime,
            @Nullable Duration flush,
            long maxRowsPerCommit,
            @Nullable String recoveryQueue) {}

    @Override
    public Kind kind() {
        return Kind.SESSION;
    }

    public boolean isRealTime() {
        return sources.stream()
                .anyMatch(each -> each.kind() == Source.Kind.QUEUE || each.kind() == Source.Kind.CHANGES);
    }

    /** Whether both give the same rows to the same targets; they may differ in commit interval and limits. */
    public boolean hasSameMapping(Session other) {
        return sources.equals(other.sources)
                && macros.equals(other.macros)
                && zone.equals(other.zone)
                && steps.equals(other.steps)
                && set.equals(other.set)
                && targets.equals(other.targets)
                && Objects.equals(partitions, other.partitions);
    }
}
