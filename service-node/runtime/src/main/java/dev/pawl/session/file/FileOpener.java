package dev.pawl.session.file;

import com.google.common.collect.Iterables;
import com.google.common.io.Closer;
import dev.pawl.definition.FileRules;
import dev.pawl.definition.Source;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.mapping.DuckDb;
import dev.pawl.session.wrapper.Contents;
import dev.pawl.session.wrapper.PgpKeys;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.format.Expected;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.SourceColumns;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.rows.CheckedRows;
import dev.pawl.spi.rows.Conversion;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/** Opens the files of one source, each by its format and through its wrappers. */
final class FileOpener implements Closeable {
    private final SessionContext context;
    private final Source.File source;
    private final SourceColumns columns;
    private final Map<StoredFile, Contents> contents = new LinkedHashMap<>();
    private final Map<Format, FormatReader> readers = new HashMap<>();
    private final RejectSink rejects;

    FileOpener(SessionContext context, Source.File source, Expected expected, RejectSink rejects) {
        this.rejects = rejects;
        this.context = context;
        this.source = source;
        this.columns = new SourceColumns(
                DeclaredColumn.fields(source.columns(), source.place()), source.optionalColumns(), expected);
    }

    /**
     * @param files those that will be opened
     * @param all those of the whole source
     */
    void prepare(List<StoredFile> files, List<StoredFile> all) throws IOException {
        PgpKeys keys = new PgpKeys(context, source.wrapping(), source.place());
        for (StoredFile file : Iterables.concat(files, all)) {
            if (!contents.containsKey(file)) {
                contents.put(file, new Contents(context, file, source.wrapping(), keys));
            }
        }
        Map<Format, List<InputFile>> whole = byFormat(all);
        Map<Format, List<InputFile>> own = byFormat(files);
        FileRules rules = new FileRules(context.connectors());
        if (whole.size() == 1) {
            rules.ofSource(all.get(0).place().written(all.get(0).path()), source)
                    .forEach(this::refuse);
        }
        whole.forEach((format, ofFormat) -> {
            rules.ofFormat(ofFormat.get(0).name(), format, source.layout(), false)
                    .forEach(this::refuse);
            readers.put(
                    format,
                    format.reader(new SourceSpec(
                            context,
                            source.place(),
                            source.layout(),
                            columns,
                            own.getOrDefault(format, List.of()),
                            ofFormat,
                            whole.size() > 1,
                            source.allowEmpty(),
                            rejects,
                            DuckDb.forFormats(context))));
        });
    }

    SourceColumns columns() {
        return columns;
    }

    Contents contents(StoredFile file) {
        return Objects.requireNonNull(contents.get(file));
    }

    /** A file's columns, and after them the optional ones that it lacks. */
    List<Field> withOptional(List<Field> own) throws IOException {
        List<Field> fields = new ArrayList<>(own);
        for (Field absent : columns.lackedBy(own)) {
            fields.add(readers.size() == 1 ? readers.values().iterator().next().typed(absent) : absent);
        }
        return fields;
    }

    /** Empty for a file that may have no rows, has none, and does not show its columns. */
    Optional<RowStream> open(InputFile file) throws IOException {
        new FileRules(context.connectors())
                .ofName(file.name(), file.fileName(), source.layout())
                .ifPresent(this::refuse);
        Optional<RowStream> rows =
                Objects.requireNonNull(readers.get(format(file))).open(file);
        return rows.isEmpty()
                ? rows
                : Optional.of(
                        asDeclared(new CheckedRows(rows.get(), format(file).name(), file.name()), file));
    }

    @Override
    public void close() throws IOException {
        try (Closer all = Closer.create()) {
            contents.values().forEach(all::register);
        }
    }

    /** A format that stores its columns' types need not know of those that the source declares. */
    private RowStream asDeclared(RowStream rows, InputFile file) throws IOException {
        List<String> names = Field.names(rows.fields());
        List<Field> fields = new ArrayList<>(rows.fields());
        for (Field declared : columns.declared()) {
            int at = Field.find(names, declared.name());
            if (at >= 0) {
                fields.set(at, declared);
            } else if (!columns.isOptional(declared.name())) {
                rows.close();
                throw new SessionException("%s has no column %s; it has %s"
                        .formatted(file.name(), declared.name(), String.join(", ", names)));
            }
        }
        if (fields.equals(rows.fields())) {
            return rows;
        }
        Conversion conversion = new Conversion(fields, context.style(source.layout()));
        return rows.map(fields, batch -> conversion.apply(batch, rejects));
    }

    private Map<Format, List<InputFile>> byFormat(List<StoredFile> files) {
        return files.stream()
                .flatMap(file -> contents(file).files().stream())
                .collect(Collectors.groupingBy(this::format));
    }

    private Format format(InputFile file) {
        return context.connectors().format(file.fileName(), source.layout());
    }

    private void refuse(String fault) {
        throw new SessionException(source.place() + ": " + fault);
    }
}
