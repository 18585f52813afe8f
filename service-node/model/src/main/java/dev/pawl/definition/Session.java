package dev.pawl.definition;

import dev.pawl.spi.Options;
import dev.pawl.spi.Sql;
import dev.pawl.spi.format.Layout;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A task that moves data.
 *
 * @param macros SQL expressions, each under a name with its arguments, such as {@code net(gross, tax)}
 * @param steps named queries; each may use those before it
 * @param checks queries that must all give true before any target is touched
 * @param rejects queries whose rows are rejected, each for the text in its {@code reason} column
 * @param set queries that give values for the variables that they are named after
 * @param commitInterval rows in a transaction; {@link #COMMIT_ALL} for one transaction; null if none is given
 * @param rejectsTo a table or file that gets every rejected row
 * @param rejectLimit bad rows tolerated; null if none is given; {@link Long#MAX_VALUE} for any number
 * @param zone of the times that name none
 * @param blanksCount its SQL compares the padding of a {@code char(n)} too
 * @param storesSteps each step is computed by itself, so that it has a time of its own
 * @param isSql it is a sql task: its one target is statements, and {@code set} asks their database
 */
public record Session(
        List<Source> sources,
        List<Query> macros,
        List<Query> steps,
        List<Query> checks,
        List<Query> rejects,
        List<Query> set,
        List<Target> targets,
        @Nullable Target rejectsTo,
        @Nullable Partitions partitions,
        @Nullable Long commitInterval,
        @Nullable Long rejectLimit,
        ZoneId zone,
        RealTime realTime,
        boolean blanksCount,
        boolean storesSteps,
        boolean isSql)
        implements Body {
    private static final long DEFAULT_COMMIT_INTERVAL = 1_000_000;
    public static final long COMMIT_ALL = Long.MAX_VALUE;

    /**
     * In a sql task's statement: {@code OUT $$NAME} or {@code INOUT $$NAME}, with the groups {@code in} and {@code
     * out}.
     */
    public static final Pattern OUT =
            Pattern.compile("(?i)\\b(?<in>IN)?OUT\\s+\\$\\$(?<out>[A-Z_]\\w*)|" + Sql.PART.pattern());

    /** @param call of a step that calls something for each row of its query */
    public record Query(String name, Sql sql, @Nullable RowCall call) {
        public Query(String name, Sql sql) {
            this(name, sql, null);
        }
    }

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

    @Override
    public String key() {
        return isSql ? "sql" : kind().key();
    }

    @Override
    public Set<String> connections() {
        return Stream.of(
                        sources.stream().map(Source::connection),
                        calls().flatMap(call -> call.statement().stream()).map(RowCall.Statement::connection),
                        withRejectsTarget().targets().stream().map(Target::connection))
                .flatMap(each -> each)
                .filter(Objects::nonNull)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** A plain copy of one file, which is read by another layout where its own says nothing. */
    public Session readingAs(Layout other) {
        Source.File file = (Source.File) sources.get(0);
        Layout own = file.layout();
        Map<String, Object> options = new TreeMap<>(other.options().values());
        options.putAll(own.options().values());
        Layout layout = own.format() != null && !own.format().equals(other.format())
                ? own
                : new Layout(
                        other.format(),
                        own.columns().isEmpty() ? other.columns() : own.columns(),
                        new Options(options),
                        other.kind());
        Source laidOut = new Source.File(
                file.name(),
                file.connection(),
                file.path(),
                file.list(),
                layout,
                file.wrapping(),
                null,
                file.allowEmpty(),
                null,
                List.of(),
                file.place());
        return new Session(
                List.of(laidOut),
                macros,
                steps,
                checks,
                rejects,
                set,
                targets,
                null,
                null,
                null,
                null,
                zone,
                realTime,
                blanksCount,
                false,
                false);
    }

    /** Whether running it again would add rows again, as far as its definition shows. */
    public boolean addsRows() {
        return isSql
                ? !tables().added().isEmpty()
                : !isRealTime()
                        && targets.stream()
                                .anyMatch(target -> target.accumulates()
                                        && !target.allowDuplicates()
                                        && target.statements().findAny().isEmpty());
    }

    /** Whether it is a sql task that takes a table's rows out, and puts others in. */
    public boolean replacesRows() {
        return isSql && !Collections.disjoint(tables().inserted, tables().cleared);
    }

    /** Those that its statements name. */
    SqlTables tables() {
        return new SqlTables(
                targets.stream().flatMap(Target::statements).map(Sql::text).collect(Collectors.joining("\n;")));
    }

    public Stream<RowCall> calls() {
        return steps.stream().flatMap(step -> Stream.ofNullable(step.call()));
    }

    /** Whether it would be noticed outside if its mapping ran twice. */
    public boolean hasCallsWithEffects() {
        return calls().anyMatch(RowCall::hasEffects);
    }

    /** The variables that a statement's OUT values go into. */
    public static List<String> outNames(Sql statement) {
        List<String> names = new ArrayList<>();
        for (Matcher part = OUT.matcher(statement.text()); part.find(); ) {
            Optional.ofNullable(part.group("out")).ifPresent(names::add);
        }
        return names;
    }

    public boolean isRealTime() {
        return sources.stream().anyMatch(Source::isRealTime);
    }

    @Override
    public void accept(Visitor visitor) {
        visitor.session(this);
    }

    /** A session that says where its rejects go expects some. */
    public long toleratedRejects() {
        return rejectLimit != null ? rejectLimit : rejectsTo == null ? 0 : Long.MAX_VALUE;
    }

    /** The same session with the target of its rejects, if it has one, as its last. */
    public Session withRejectsTarget() {
        return new Session(
                sources,
                macros,
                steps,
                checks,
                rejects,
                set,
                Stream.concat(targets.stream(), Stream.ofNullable(rejectsTo)).toList(),
                null,
                partitions,
                commitInterval,
                rejectLimit,
                zone,
                realTime,
                blanksCount,
                storesSteps,
                isSql);
    }

    public long rowsInTransaction() {
        return Objects.requireNonNullElse(commitInterval, DEFAULT_COMMIT_INTERVAL);
    }

    /** Those of one sort, in their order. */
    public <S extends Source> List<S> sources(Class<S> sort) {
        return sources.stream().filter(sort::isInstance).map(sort::cast).toList();
    }

    /** Those of one sort, by their positions among all. */
    public <T extends Target> SortedMap<Integer, T> targets(Class<T> sort) {
        SortedMap<Integer, T> found = new TreeMap<>();
        for (int position = 0; position < targets.size(); position++) {
            if (sort.isInstance(targets.get(position))) {
                found.put(position, sort.cast(targets.get(position)));
            }
        }
        return found;
    }

    /** Whether both give the same rows to the same targets; they may differ in commit interval and limits. */
    public boolean hasSameMapping(Session other) {
        return SameMeaning.test(mapping(), other.mapping());
    }

    /** A sql task may be mended: it goes on unless a statement that it has committed is another now. */
    private List<?> mapping() {
        return isSql
                ? List.copyOf(connections())
                : Arrays.asList(sources, macros, zone, steps, set, targets, partitions);
    }
}
