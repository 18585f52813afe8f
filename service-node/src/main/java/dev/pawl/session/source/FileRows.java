package dev.pawl.session.source;

import dev.pawl.definition.Source;
import dev.pawl.session.context.Context;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.Column;
import dev.pawl.session.rows.Conversion;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.RejectSink;
import dev.pawl.session.rows.RowStream;
import dev.pawl.session.rows.SessionException;
import dev.pawl.wire.FileVersion;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows of a source's files, one after the other. But for optional ones, all have the same columns. */
public final class FileRows implements RowStream {
    private final Context context;
    private final Source.File source;
    private final List<Path> files;
    private final FileOpener opener;
    private final RejectSink rejects;
    private final List<FileVersion> read = new ArrayList<>();
    private final List<Field> stored;
    private final List<Field> fields;
    private final boolean hasShape;
    private @Nullable RowStream current;

    public FileRows(Context context, Source.File source, List<Path> files, Expected expected, RejectSink rejects)
            throws IOException {
        this(context, source, files, files, expected, rejects);
    }

    /**
     * @param files those to read
     * @param all those of the whole source, which decide its columns and their types together
     */
    public FileRows(
            Context context,
            Source.File source,
            List<Path> files,
            List<Path> all,
            Expected expected,
            RejectSink rejects)
            throws IOException {
        this.context = context;
        this.source = source;
        this.files = files;
        this.rejects = rejects;
        // A partition's files are held to the columns of the source's first, as they are without partitions.
        List<Path> model =
                all.stream().limit(1).filter(file -> !files.contains(file)).toList();
        this.opener = new FileOpener(
                context, source, Stream.concat(model.stream(), files.stream()).toList(), all, expected, rejects);
        List<Field> modelled = null;
        for (Path file : model) {
            try (RowStream rows = opener.open(file).orElse(null)) {
                modelled = rows == null ? null : rows.fields();
            }
        }
        RowStream first = openNext();
        hasShape = first != null;
        String nameColumn = source.fileNameColumn();
        stored = first != null
                ? opener.withOptional(modelled != null ? modelled : first.fields())
                : opener.assumedFields().stream()
                        .filter(field -> !field.name().equalsIgnoreCase(nameColumn))
                        .toList();
        current = first == null ? null : aligned(first);
        fields = new ArrayList<>(stored);
        if (nameColumn != null) {
            if (Field.names(stored).stream().anyMatch(nameColumn::equalsIgnoreCase)) {
                close();
                throw new SessionException("%s: the source has a column %s already; give file-name-column another name"
                        .formatted(source.place(), nameColumn));
            }
            fields.add(new Field(nameColumn, DataType.TEXT));
        }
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
        return Optional.of(opener.columnsFound()).filter(names -> !names.isEmpty());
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
        while (current != null) {
            Batch batch = current.next();
            if (batch != null) {
                return withFileName(batch);
            }
            current.close();
            current = null;
            if (!SourceFiles.isCurrent(read.get(read.size() - 1))) {
                throw new SessionException(
                        context.show(file()) + " changed while it was read; wait until it is complete");
            }
            RowStream following = openNext();
            current = following == null ? null : aligned(following);
        }
        return null;
    }

    @Override
    public void close() throws IOException {
        if (current != null) {
            current.close();
        }
    }

    private @Nullable RowStream openNext() throws IOException {
        while (read.size() < files.size()) {
            read.add(SourceFiles.version(files.get(read.size())));
            RowStream rows = opener.open(file()).orElse(null);
            if (rows != null) {
                return rows;
            }
        }
        return null;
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
                .anyMatch(at ->
                        positions[at] < 0 && !opener.isOptional(stored.get(at).name()));
        if (lacks || Arrays.stream(positions).filter(at -> at >= 0).distinct().count() < names.size()) {
            rows.close();
            throw new SessionException(("%s has the columns %s, but the files before it have %s; if a file may lack"
                            + " some, name those in optional-columns")
                    .formatted(context.show(file()), names, Field.names(stored)));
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
        String name = context.show(file());
        Column names = new Column(DataType.TEXT, batch.size());
        for (int row = 0; row < batch.size(); row++) {
            names.addText(name);
        }
        List<Column> columns = new ArrayList<>(batch.columns());
        columns.add(names);
        return new Batch(fields, columns, batch.size(), batch.origin());
    }

    private Path file() {
        return files.get(read.size() - 1);
    }
}
