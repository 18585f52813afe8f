package dev.pawl.session.source;

import dev.pawl.definition.Layout;
import dev.pawl.definition.Source;
import dev.pawl.session.context.Context;
import dev.pawl.session.mapping.ParquetFiles;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.Conversion;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.RejectSink;
import dev.pawl.session.rows.RowStream;
import dev.pawl.session.rows.SessionException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Opens the files of one source, and works out the columns of each. */
final class FileOpener {
    private final Context context;
    private final Source.File source;
    private final Layout layout;
    private final List<Path> files;
    private final List<Field> declared;
    private final Expected expected;
    private final RejectSink rejects;
    private final Set<String> found = new LinkedHashSet<>();
    private @Nullable List<String> jsonKeys;

    FileOpener(Context context, Source.File source, List<Path> files, Expected expected, RejectSink rejects) {
        this.context = context;
        this.source = source;
        this.layout = source.layout();
        this.files = files;
        this.declared = Context.fields(layout.columns(), source.place());
        this.expected = expected;
        this.rejects = rejects;
    }

    /** The columns of a source that has no file to show them. */
    List<Field> assumedFields() {
        return declared.isEmpty() ? expected.copiedTo() : declared;
    }

    /** The columns that the files opened so far have named. */
    List<String> columnsFound() {
        return List.copyOf(found);
    }

    boolean isOptional(String column) {
        return Field.find(source.optionalColumns(), column) >= 0;
    }

    /** A file's columns, and after them the optional ones that it lacks, unless the table it is copied to does too. */
    List<Field> withOptional(List<Field> own) {
        List<Field> fields = new ArrayList<>(own);
        List<String> taken = Field.names(expected.copiedTo());
        for (String name : source.optionalColumns()) {
            if (Field.find(Field.names(fields), name) < 0 && (taken.isEmpty() || Field.find(taken, name) >= 0)) {
                fields.add(expected.field(name, declared));
            }
        }
        return fields;
    }

    /** Empty for a file with nothing in it, not even a header. */
    Optional<RowStream> open(Path file) throws IOException {
        Layout.Format format = TextInput.format(layout, file);
        if (format == Layout.Format.PARQUET) {
            return Optional.of(parquet(file));
        }
        BufferedInputStream in = TextInput.open(file, layout);
        Optional<RowStream> rows = Optional.empty();
        try {
            String name = context.show(file);
            rows = format == Layout.Format.CSV
                    ? csv(in, name, Files.size(file))
                    : Optional.of(format == Layout.Format.FIXED ? fixed(in, name) : json(in, file));
            return rows;
        } finally {
            if (rows.isEmpty()) {
                in.close();
            }
        }
    }

    private Optional<RowStream> csv(BufferedInputStream in, String name, long size) throws IOException {
        in.mark(CsvShape.SAMPLE_BYTES);
        byte[] sample = in.readNBytes(CsvShape.SAMPLE_BYTES);
        in.reset();
        if (sample.length > 1 && (sample[0] == 0 || sample[1] == 0)) {
            throw new SessionException(name + " is not UTF-8 text; set encoding, such as UTF-16LE");
        }
        if (sample.length > 3 && sample[0] == 'P' && sample[1] == 'K' && sample[2] == 3) {
            throw new SessionException(name + " is a zip archive or an Excel workbook; unpack it, or save it as CSV");
        }
        CsvShape shape = CsvShape.of(sample, layout, expected.names(declared));
        CsvRecords records = new CsvRecords(in, name, shape.delimiter(), layout.quote());
        records.skipLines(shape.skippedLines());
        do {
            if (!records.next()) {
                return Optional.empty();
            }
        } while (records.isBlankFrom(0));
        if (shape.skippedLines() > 0 && layout.skipRows() == null) {
            context.log("Took line " + records.line + " of " + name + " as its first; skip-rows overrides that");
        }
        boolean headed = !Boolean.FALSE.equals(layout.header());
        List<Field> fields = headed ? named(header(records, name), name) : positional(records.count);
        if (headed && size >= ParallelCsv.FROM_BYTES) {
            return Optional.of(new ParallelCsv(
                    records,
                    (block, sink) -> new TextRows(block, false, name, fields, layout, context, sink),
                    rejects));
        }
        return Optional.of(new TextRows(records, !headed, name, fields, layout, context, rejects));
    }

    private static List<String> header(CsvRecords records, String name) {
        if (records.fault != null) {
            throw new SessionException(name + ":" + records.line + ": the header is malformed: " + records.fault);
        }
        List<String> names = new ArrayList<>(records.fields());
        while (names.size() > 1 && names.get(names.size() - 1).isBlank()) {
            names.remove(names.size() - 1);
        }
        return IntStream.range(0, names.size())
                .mapToObj(at -> names.get(at).isBlank()
                        ? "column" + (at + 1)
                        : names.get(at).replace('\u00A0', ' ').strip())
                .toList();
    }

    private List<Field> positional(int count) {
        if (!declared.isEmpty()) {
            return declared;
        }
        if (!expected.copiedTo().isEmpty()) {
            return expected.copiedTo();
        }
        return IntStream.rangeClosed(1, count)
                .mapToObj(number -> new Field("column" + number, DataType.TEXT))
                .toList();
    }

    private List<Field> named(List<String> names, String file) {
        List<Field> fields =
                names.stream().map(name -> expected.field(name, declared)).toList();
        Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Field field : fields) {
            if (!seen.add(field.name())) {
                throw new SessionException(("%s has two columns named %s; rename one, or name all by position with"
                                + " header: false, skip-rows: 1 and columns")
                        .formatted(file, field.name()));
            }
        }
        for (Field field : declared) {
            if (!fields.contains(field) && !isOptional(field.name())) {
                throw new SessionException(("%s has no column %s; it has %s. If it has no header, set header: false;"
                                + " if the column may be missing, set optional-columns: [%2$s]")
                        .formatted(file, field.name(), String.join(", ", names)));
            }
        }
        found.addAll(Field.names(fields));
        return fields;
    }

    private RowStream fixed(BufferedInputStream in, String name) throws IOException {
        CsvRecords lines = CsvRecords.lines(in, name);
        lines.skipLines(
                Objects.requireNonNullElse(layout.skipRows(), 0) + (Boolean.TRUE.equals(layout.header()) ? 1 : 0));
        return new TextRows(new FixedRecords(lines, layout), false, name, declared, layout, context, rejects);
    }

    private RowStream json(BufferedInputStream in, Path file) throws IOException {
        if (jsonKeys == null) {
            JsonKeys keys = new JsonKeys(context, source);
            for (Path each : files) {
                if (TextInput.format(layout, each) == Layout.Format.JSON) {
                    keys.lookAt(each);
                }
            }
            keys.requireAlike();
            jsonKeys = keys.names();
        }
        String name = context.show(file);
        Map<String, Integer> positions = new LinkedHashMap<>();
        jsonKeys.forEach(key -> positions.put(key, positions.size()));
        List<Field> fields = jsonKeys.isEmpty() ? assumedFields() : named(jsonKeys, name);
        Records records = new JsonRecords(in, name, TextInput.isJsonLines(file), positions);
        return new TextRows(records, false, name, fields, layout, context, rejects);
    }

    private RowStream parquet(Path file) throws IOException {
        RowStream stored = ParquetFiles.read(context, file);
        List<Field> fields = new ArrayList<>(stored.fields());
        for (Field field : declared) {
            int position = Field.find(Field.names(fields), field.name());
            if (position >= 0) {
                fields.set(position, field);
            } else if (!isOptional(field.name())) {
                stored.close();
                throw new SessionException(
                        source.place() + ": " + context.show(file) + " has no column " + field.name());
            }
        }
        found.addAll(Field.names(fields));
        Conversion conversion = new Conversion(fields, context.style(layout));
        return stored.map(fields, (Batch batch) -> conversion.apply(batch, rejects));
    }
}
