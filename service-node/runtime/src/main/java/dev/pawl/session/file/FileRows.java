package dev.pawl.session.file;

import dev.pawl.access.FileErrors;
import dev.pawl.definition.Source;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.Expected;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.Conversion;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.wire.FileVersion;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows of a source's files, one after the other. But for optional ones, all have the same columns. */
public final class FileRows implements RowStream {
    private interface Reading<T> {
        @Nullable
        T run() throws IOException;
    }

    private final SessionContext context;
    private final Source.File source;
    private final Deque<StoredFile> unread;
    /** What is left in the stored file at hand, from the one that is being read on. */
    private final Deque<InputFile> inside = new ArrayDeque<>();

    private @Nullable StoredFile outside;
    /** A list may name a file twice. */
    private final Set<StoredFile> repeated;

    private final FileOpener opener;
    private final RejectSink rejects;
    private final List<FileVersion> read = new ArrayList<>();
    private final List<Field> stored;
    private final List<Field> fields;
    private final boolean hasShape;
    private @Nullable RowStream current;

    public FileRows(
            SessionContext context, Source.File source, List<StoredFile> files, Expected expected, RejectSink rejects)
            throws IOException {
        this(context, source, files, files, expected, rejects);
    }

    /**
     * @param files those to read
     * @param all those of the whole source, which decide its columns and their types together
     */
    public FileRows(
            SessionContext context,
            Source.File source,
            List<StoredFile> files,
            List<StoredFile> all,
            Expected expected,
            RejectSink rejects)
            throws IOException {
        this.context = context;
        this.source = source;

        this.rejects = rejects;
        // A partition's files are held to the columns of the source's first, as they are without partitions.
        List<StoredFile> model =
                all.stream().limit(1).filter(file -> !files.contains(file)).toList();
        this.opener = new FileOpener(context, source, expected, rejects);
        this.unread = new ArrayDeque<>(files);
        Set<StoredFile> seen = new HashSet<>();
        this.repeated = files.stream().filter(file -> !seen.add(file)).collect(Collectors.toSet());
        boolean ready = false;
        try {
            opener.prepare(Stream.concat(model.stream(), files.stream()).toList(), all);
            List<Field> modelled = null;
            for (StoredFile file : model) {
                try (RowStream rows =
                        opener.open(opener.contents(file).files().get(0)).orElse(null)) {
                    modelled = rows == null ? null : rows.fields();
                }
            }
            RowStream first = explained(this::openNext);
            current = first;
            hasShape = first != null;
            stored = first != null
                    ? opener.withOptional(modelled != null ? modelled : first.fields())
                    : opener.columns().assumed().stream()
                            .filter(field -> !field.name().equalsIgnoreCase(source.fileNameColumn()))
                            .toList();
            current = first == null ? null : aligned(first);
            fields = withNameColumn(source, stored);
            ready = true;
        } finally {
            if (!ready) {
                close();
            }
        }
    }

    private static List<Field> withNameColumn(Source.File source, List<Field> stored) {
        String name = source.fileNameColumn();
        if (name != null && Field.names(stored).stream().anyMatch(name::equalsIgnoreCase)) {
            throw new SessionException("%s: the source has a column %s already; give file-name-column another name"
                    .formatted(source.place(), name));
        }
        return Stream.concat(stored.stream(), Stream.ofNullable(name).map(each -> new Field(each, DataType.TEXT)))
                .toList();
    }

    /** False when there is no file to show the columns, so that they are only those that were declared. */
    public boolean hasShape() {
        return hasShape;
    }

    /**
     * The columns that the files themselves named, complete once all rows are read. Empty where they cannot show any:
     * there is no file, no header, or no JSON row. Compare the names by {@link Field#find}.
     */
    public Optional<List<String>> columnsFound() {
        return Optional.of(opener.columns().noted()).filter(names -> !names.isEmpty());
    }

    /** The files that have been opened, as they were then. */
    public List<FileVersion> filesRead() {
        return read;
    }

    @Override
    public List<Field> fields() {
        return fields;
    }

    @Override
    public @Nullable Batch next() throws IOException {
        return explained(this::nextBatch);
    }

    @Override
    public void close() throws IOException {
        try (opener) {
            if (current != null) {
                current.close();
            }
        }
    }

    private @Nullable Batch nextBatch() throws IOException {
        while (current != null) {
            Batch batch = current.next();
            if (batch != null) {
                return withFileName(batch);
            }
            current.close();
            current = null;
            endFile();
            RowStream following = openNext();
            current = following == null ? null : aligned(following);
        }
        return null;
    }

    /** A file that has changed, or fails its checksum, also has bad rows. Those are not the cause. */
    private <T> @Nullable T explained(Reading<T> reading) throws IOException {
        try {
            return reading.run();
        } catch (SessionException e) {
            if (e.ending() == SessionException.Ending.FAILED && outside != null && !inside.isEmpty()) {
                outside.requireUnchanged();
                opener.contents(outside).lookForDamage(inside.element());
            }
            throw e;
        } catch (IOException e) {
            throw FileErrors.isAboutPath(e) || inside.isEmpty()
                    ? e
                    : new IOException(inside.element().name() + ": " + FileErrors.describe(e), e);
        }
    }

    private @Nullable RowStream openNext() throws IOException {
        while (!inside.isEmpty() || !unread.isEmpty()) {
            if (inside.isEmpty()) {
                outside = unread.remove();
                read.add(outside.version());
                inside.addAll(opener.contents(outside).files());
            }
            RowStream rows = opener.open(inside.element()).orElse(null);
            if (rows != null) {
                return rows;
            }
            endFile();
        }
        return null;
    }

    private void endFile() throws IOException {
        StoredFile file = Objects.requireNonNull(outside);
        opener.contents(file).requireWhole(inside.remove());
        if (inside.isEmpty()) {
            file.requireUnchanged();
            if (!repeated.contains(file)) {
                opener.contents(file).close();
                file.release();
            }
        }
    }

    private RowStream aligned(RowStream rows) throws IOException {
        if (rows.fields().equals(stored)) {
            return rows;
        }
        List<String> names = Field.names(rows.fields());
        int[] positions = stored.stream()
                .mapToInt(field -> Field.find(names, field.name()))
                .toArray();
        boolean lacks = IntStream.range(0, positions.length)
                .anyMatch(at -> positions[at] < 0
                        && !opener.columns().isOptional(stored.get(at).name()));
        if (lacks || Arrays.stream(positions).filter(at -> at >= 0).distinct().count() < names.size()) {
            rows.close();
            throw new SessionException(("%s has the columns %s, but the files before it have %s; if a file may lack"
                            + " some, name those in optional-columns")
                    .formatted(inside.element().name(), names, Field.names(stored)));
        }
        Conversion conversion = new Conversion(stored, context.style(source.layout()));
        return rows.map(stored, batch -> conversion.apply(arranged(batch, positions), rejects));
    }

    /** @param positions in the batch of each of the source's columns; negative for one that is to be NULL */
    private Batch arranged(Batch batch, int[] positions) {
        List<Column> columns = new ArrayList<>();
        for (int at = 0; at < positions.length; at++) {
            Column column = positions[at] >= 0
                    ? batch.column(positions[at])
                    : new Column(stored.get(at).type(), batch.size());
            while (column.size() < batch.size()) {
                column.addNull();
            }
            columns.add(column);
        }
        return new Batch(stored, columns, batch.size(), batch.origin());
    }

    private Batch withFileName(Batch batch) {
        if (source.fileNameColumn() == null) {
            return batch;
        }
        StoredFile file = Objects.requireNonNull(outside);
        String name = file.place().written(file.path())
                + inside.element().name().substring(file.name().length());
        Column names = new Column(DataType.TEXT, batch.size());
        for (int row = 0; row < batch.size(); row++) {
            names.addText(name);
        }
        List<Column> columns = new ArrayList<>(batch.columns());
        columns.add(names);
        return new Batch(fields, columns, batch.size(), batch.origin());
    }
}
