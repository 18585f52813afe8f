package dev.pawl.session.file;

import dev.pawl.definition.FileRules;
import dev.pawl.definition.Source;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.mapping.DuckDb;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.format.Expected;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.SourceColumns;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/** Opens the files of one source, each by its format. */
final class FileOpener {
    private final SessionContext context;
    private final Source.File source;
    private final SourceColumns columns;
    private final Map<Format, FormatReader> readers = new HashMap<>();

    /**
     * @param files those that will be opened
     * @param all those of the whole source
     */
    FileOpener(
            SessionContext context,
            Source.File source,
            List<StoredFile> files,
            List<StoredFile> all,
            Expected expected,
            RejectSink rejects) {
        this.context = context;
        this.source = source;
        this.columns = new SourceColumns(
                DeclaredColumn.fields(source.columns(), source.place()), source.optionalColumns(), expected);
        Map<Format, List<InputFile>> whole = byFormat(all);
        Map<Format, List<InputFile>> own = byFormat(files);
        if (whole.size() == 1) {
            new FileRules(context.connectors())
                    .ofSource(all.get(0).place().written(all.get(0).path()), source.layout())
                    .forEach(this::refuse);
        }
        whole.forEach((format, ofFormat) -> readers.put(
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
                        DuckDb.forFormats(context)))));
    }

    SourceColumns columns() {
        return columns;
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
    Optional<RowStream> open(StoredFile file) throws IOException {
        new FileRules(context.connectors()).ofName(file.name(), source.layout()).ifPresent(this::refuse);
        return Objects.requireNonNull(readers.get(format(file))).open(file);
    }

    private Map<Format, List<InputFile>> byFormat(List<? extends InputFile> files) {
        return files.stream().collect(Collectors.groupingBy(this::format));
    }

    private Format format(InputFile file) {
        return context.connectors().format(file.fileName(), source.layout());
    }

    private void refuse(String fault) {
        throw new SessionException(source.place() + ": " + fault);
    }
}
