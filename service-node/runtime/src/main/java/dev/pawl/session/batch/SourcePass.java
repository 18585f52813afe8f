package dev.pawl.session.batch;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.io.Closer;
import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.definition.Target;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SessionValues;
import dev.pawl.session.context.SourceStyles;
import dev.pawl.session.context.Stopwatch;
import dev.pawl.session.file.FilePlace;
import dev.pawl.session.file.FileRows;
import dev.pawl.session.file.StoredFile;
import dev.pawl.session.mapping.Mapping;
import dev.pawl.session.mapping.SourceNeeds;
import dev.pawl.session.mapping.StepRows;
import dev.pawl.session.source.LargeSource;
import dev.pawl.session.source.ReadAhead;
import dev.pawl.session.source.Sources;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.format.Expected;
import dev.pawl.spi.format.Frame;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.wire.Binding;
import dev.pawl.wire.FileToArchive;
import dev.pawl.wire.FileVersion;
import dev.pawl.wire.SpooledSource;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** One pass over a session's sources, through its mapping, to the rows of each target. It writes nothing. */
final class SourcePass implements Closeable {
    private static final int MOST_LINES = 100_000;
    private static final long WORTH_STREAMING_BYTES = 4 << 20;

    /** A guess, which only has to tell a join its large side. */
    private static final long ROW_BYTES = 50;

    private final SessionContext context;
    private final Session session;
    private final SessionTargets targets;
    private final PartitionInput input;
    private final Counter counter;
    private final Closer closer = Closer.create();
    private final Map<Source.File, FileRows> files = new LinkedHashMap<>();
    private final Map<Source, List<String>> queried = new HashMap<>();
    private final Map<Source, LargeSource> large = new HashMap<>();

    private final List<RowStream> flowing = new ArrayList<>();
    private @Nullable Mapping mapping;
    private boolean barren;
    private boolean bound;

    /** Hears of the rows that the sources give or reject. */
    interface Counter {
        void read(Source source, int rows);

        RejectSink unreadable(Source source);

        /** @param source whose rows the {@code rejects} query names; empty if they are of no one source */
        RejectSink named(Session.Query query, String source);
    }

    SourcePass(SessionContext context, Session session, SessionTargets targets, PartitionInput input, Counter counter) {
        this.context = context;
        this.session = session;
        this.targets = targets;
        this.input = input;
        this.counter = counter;
    }

    /** Makes a pass with rows flowing; and, if that fails without saying why, another with them stored. */
    static <T> T explained(Pass<T> pass) throws IOException {
        try {
            return pass.run(true);
        } catch (SessionException e) {
            if (!Mapping.isUnexplained(e)) {
                throw e;
            }
            return pass.run(false);
        }
    }

    interface Pass<T> {
        T run(boolean streaming) throws IOException;
    }

    /** Opens the sources, and reads those that the mapping stores. */
    void start(boolean streaming) throws IOException {
        List<Field> copiedTo = targets.copiedTo();
        if (!Mapping.isNeeded(session)) {
            for (Source source : session.sources()) {
                flowing.add(closer.register(open(source, new Expected(copiedTo, List.of()))));
            }
            barren = hasNoFile() && flowing.get(0).fields().isEmpty();
            return;
        }
        Mapping sql = new Mapping(context, session);
        mapping = sql;
        Expected expected = new Expected(copiedTo, sql.needs().mentionedColumns());
        try {
            supply(sql, expected, streaming);
            sql.runSteps();
            if (hasNoFile()) {
                sql.bindAll();
            }
            bound = true;
            barren = barren && !sql.makesRows();
        } catch (SessionException e) {
            // The SQL names columns that only a file could show, and with no file it has nothing to work on.
            if (!hasNoFile() || bound) {
                throw e;
            }
            if (!session.checks().isEmpty()) {
                throw new SessionException(e.getMessage() + ". Its source is empty, so its checks cannot run unless"
                        + " its columns are declared");
            }
            barren = true;
        }
    }

    /** Large tables come last, since the other sources may tell which of their rows are needed. */
    private void supply(Mapping sql, Expected expected, boolean streaming) throws IOException {
        List<Source> stored = new ArrayList<>(session.sources());
        for (Source source : stored) {
            if (source instanceof Source.Database database) {
                context.stopwatch()
                        .time(Stopwatch.SOURCE, source.name(), () -> LargeSource.find(context, database))
                        .ifPresent(found -> {
                            large.put(source, found);
                            sql.needs().describe(source.name(), found.columnNames());
                        });
            }
        }
        Source streamed = !streaming ? null : stored.size() == 1 ? stored.get(0) : largestFile();
        stored.remove(streamed);
        long expectedRows = streamed == null || stored.isEmpty() ? 0 : bytes(streamed) / ROW_BYTES;
        while (!stored.isEmpty()) {
            Source next = stored.stream()
                    .filter(source -> !large.containsKey(source))
                    .findFirst()
                    .or(() -> stored.stream()
                            .filter(source -> sql.needs().mayFilter(source.name()))
                            .findFirst())
                    .orElse(stored.get(0));
            try (RowStream rows = open(next, expected)) {
                sql.supply(next.name(), isShapeless(rows) ? guessed(sql) : rows);
            }
            stored.remove(next);
        }
        if (streamed != null) {
            RowStream rows = closer.register(open(streamed, expected));
            flowing.add(rows);
            if (isShapeless(rows)) {
                sql.supply(streamed.name(), guessed(sql));
            } else {
                sql.stream(streamed.name(), rows, expectedRows);
            }
        }
    }

    private boolean isShapeless(RowStream rows) {
        barren = hasNoFile() && rows.fields().isEmpty();
        return barren;
    }

    /** No rows, with the columns that the SQL names, as a text file would give them. */
    private static RowStream guessed(Mapping sql) {
        List<String> mentioned = sql.needs().mentionedColumns();
        List<String> names = mentioned.isEmpty() ? List.of("column1") : mentioned;
        return RowStream.of(
                names.stream().map(name -> new Field(name, DataType.TEXT)).toList(), List.of());
    }

    /** Whether there is neither a row nor any knowledge of the columns, so that no target has anything to get. */
    boolean isBarren() {
        return barren;
    }

    /** Runs the session's checks and rejects, and gives the values of its {@code set} that are not NULL. */
    List<Binding> judge() throws IOException {
        List<Binding> assignments = new ArrayList<>();
        if (mapping == null || !bound) {
            return assignments;
        }
        mapping.check();
        reportRejects();
        for (Session.Query query : session.set()) {
            assignments.add(SessionValues.binding(query.name(), mapping.evaluate(query)));
        }
        assignments.removeIf(binding -> !binding.hasText());
        return assignments;
    }

    /** Tells the counter of the rows that the {@code rejects} queries keep from the targets. */
    void reportRejects() throws IOException {
        if (mapping == null || barren) {
            return;
        }
        for (Session.Query query : session.rejects()) {
            mapping.reject(
                    query, counter.named(query, mapping.rejectedFrom(query).orElse("")));
        }
    }

    /** Gives a target's rows to the taker, which may leave some unread. */
    <T> T take(int position, Taker<T> taker) throws IOException {
        if (mapping == null) {
            Set<String> source = Set.of(session.sources().get(0).name());
            List<Set<String>> origins = flowing.get(0).fields().stream()
                    .map(field -> field.type().kind() == DataType.Kind.TEXT ? source : Set.<String>of())
                    .toList();
            return taker.take(flowing.get(0), new SourceStyles(context, session, origins));
        }
        SourceStyles styles = new SourceStyles(context, session, mapping.origins(targets.get(position)));
        String name = targets.names().get(position);
        try (RowStream rows =
                mapping.timed(targets.get(position), position, mapping.rows(targets.get(position), name))) {
            return taker.take(rows, styles);
        }
    }

    /** The lines around a file's rows. */
    Frame frame(Target.File target) throws IOException {
        return new Frame(lines(target.firstLines()), lines(target.lastLines()));
    }

    private List<Batch> lines(@Nullable Sql query) throws IOException {
        if (query == null || mapping == null) {
            return List.of();
        }
        List<Batch> lines = new ArrayList<>();
        try (RowStream rows = mapping.lines(query)) {
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                lines.add(batch);
                if (lines.stream().mapToLong(Batch::size).sum() > MOST_LINES) {
                    throw new SessionException(
                            query.place() + ": first-lines and last-lines each give at most " + MOST_LINES + " rows");
                }
            }
        }
        return lines;
    }

    interface Taker<T> {
        T take(RowStream rows, SourceStyles styles) throws IOException;
    }

    /** Reads what a LIMIT left unread, so that counts and rejects do not depend on how far the SQL happened to get. */
    void finish() throws IOException {
        Optional<StepRows> steps =
                Optional.ofNullable(mapping).filter(any -> bound).map(Mapping::stepRows);
        // The counts of some partitions alone would be too low.
        if (steps.isPresent() && input.partition() == 0) {
            steps.get().count();
        }
        closeMapping();
        for (RowStream rows : flowing) {
            rows.drain();
        }
        steps.ifPresent(StepRows::spread);
        Map<String, List<FileVersion>> seen = new HashMap<>();
        files.forEach((source, rows) -> {
            if (!seen.computeIfAbsent(source.writtenName(), name -> rows.filesRead())
                    .equals(rows.filesRead())) {
                throw new SessionException("the files of source " + source.writtenName()
                        + " changed while they were read; wait until they are complete");
            }
        });
    }

    /** The columns that a source showed, and its files, once it is read. */
    SpooledSource.Builder found(Source source) {
        FileRows rows = files.get(source);
        if (rows == null) {
            return SpooledSource.newBuilder().addAllColumns(queried.getOrDefault(source, List.of()));
        }
        Hasher versions = Hashing.sha256().newHasher();
        rows.filesRead().forEach(file -> versions.putBytes(file.toByteArray()));
        return SpooledSource.newBuilder()
                .addAllColumns(rows.columnsFound().orElse(List.of()))
                .setFiles(versions.hash().toString());
    }

    /** Tells whether a source's column could reach a target, or decide what does. It outlives the pass. */
    BiPredicate<String, String> usedColumns() throws IOException {
        if (mapping != null) {
            return mapping.needs()::mayUse;
        }
        List<String> copiedTo = Field.names(targets.copiedTo());
        return (source, column) -> copiedTo.isEmpty() || Field.find(copiedTo, column) >= 0;
    }

    List<FileToArchive> filesToArchive() {
        List<FileToArchive> archive = new ArrayList<>();
        files.forEach((source, rows) -> {
            if (source.archive() != null && input.owns(source)) {
                FilePlace place = new FilePlace(context, source.connection());
                String directory = place.file(source.archive()).path();
                rows.filesRead()
                        .forEach(file -> archive.add(FileToArchive.newBuilder()
                                .setFile(file)
                                .setDirectory(directory)
                                .setConnection(place.connection())
                                .build()));
            }
        });
        return archive;
    }

    /** The mapping goes first, since DuckDB's threads may still be reading a source. */
    @Override
    public void close() throws IOException {
        try (closer) {
            closeMapping();
        }
    }

    private void closeMapping() throws IOException {
        Mapping open = mapping;
        mapping = null;
        if (open != null) {
            open.close();
        }
    }

    /** The source that would cost most to store, as far as can be told before any is read. */
    private @Nullable Source largestFile() throws IOException {
        Source largest = null;
        long most = WORTH_STREAMING_BYTES;
        for (Source source : session.sources()) {
            long bytes = bytes(source);
            if (bytes > most) {
                largest = source;
                most = bytes;
            }
        }
        return largest;
    }

    private long bytes(Source source) throws IOException {
        long bytes = 0;
        for (StoredFile file : source instanceof Source.File ofFiles ? input.files(ofFiles) : List.<StoredFile>of()) {
            bytes += file.size();
        }
        return bytes;
    }

    private boolean hasNoFile() {
        return session.sources().size() == 1 && files.values().stream().anyMatch(rows -> !rows.hasShape());
    }

    private RowStream open(Source source, Expected expected) throws IOException {
        Stopwatch stopwatch = context.stopwatch();
        RowStream rows = stopwatch.time(Stopwatch.SOURCE, source.name(), () -> read(source, expected));
        return stopwatch.untimed(new ReadAhead(stopwatch.timed(Stopwatch.SOURCE, source.name(), rows)));
    }

    private Optional<RowStream> neededPart(String source, LargeSource table, RejectSink rejects) throws IOException {
        SourceNeeds needs = Objects.requireNonNull(mapping).needs();
        return table.open(
                column -> needs.mayUse(source, column),
                needs.filters(source, table.comparable(), table.mostKeys()),
                rejects);
    }

    private RowStream read(Source source, Expected expected) throws IOException {
        boolean counted = input.owns(source);
        RejectSink rejects = counted ? counter.unreadable(source) : (place, reason, row) -> {};
        RowStream rows;
        if (source instanceof Source.File file) {
            List<StoredFile> own = input.files(file);
            FileRows read = new FileRows(context, file, own, input.allFiles(file, own), expected, rejects);
            files.put(file, read);
            rows = read;
        } else {
            LargeSource table = large.get(source);
            Optional<RowStream> part = table == null ? Optional.empty() : neededPart(source.name(), table, rejects);
            rows = part.isPresent() ? part.get() : Sources.open(context, source, expected, rejects);
            queried.put(source, table != null ? table.columnNames() : Field.names(rows.fields()));
        }
        return rows.map(rows.fields(), batch -> {
            context.supervisor().checkStop();
            counter.read(source, counted ? batch.size() : 0);
            return batch;
        });
    }
}
