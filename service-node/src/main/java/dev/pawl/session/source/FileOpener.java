package dev.pawl.session.source;

import dev.pawl.definition.FileName;
import dev.pawl.definition.FileRules;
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
import dev.pawl.session.rows.TextStyle;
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
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Opens the files of one source, and works out the columns of each. */
final class FileOpener {
    private static final String BY_POSITION = ", or name all by position with header: false, skip-rows: 1 and columns";

    private final Context context;
    private final Source.File source;
    private final Layout layout;
    private final List<Path> files;
    private final List<Path> all;
    private final Set<Layout.Format> formats;
    private final List<Field> declared;
    private final Expected expected;
    private final RejectSink rejects;
    private final Set<String> found = new LinkedHashSet<>();
    private @Nullable JsonKeys jsonKeys;
    private @Nullable List<Field> storedTypes;

    /**
     * @param files those that will be opened
     * @param all those of the whole source
     */
    FileOpener(
            Context context,
            Source.File source,
            List<Path> files,
            List<Path> all,
            Expected expected,
            RejectSink rejects) {
        this.context = context;
        this.source = source;
        this.layout = source.layout();
        this.files = files;
        this.all = all;
        this.declared = Context.fields(layout.columns(), source.place());
        this.expected = expected;
        this.rejects = rejects;
        this.formats = all.stream()
                .map(file -> FileName.of(file).format(source.layout()))
                .collect(Collectors.toSet());
        if (formats.size() == 1) {
            FileRules.ofSource(context.show(all.get(0)), layout).stream()
                    .findFirst()
                    .ifPresent(fault -> {
                        throw new SessionException(source.place() + ": " + fault);
                    });
        }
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
    List<Field> withOptional(List<Field> own) throws IOException {
        List<Field> fields = new ArrayList<>(own);
        List<String> taken = Field.names(expected.copiedTo());
        for (String name : source.optionalColumns()) {
            if (Field.find(Field.names(fields), name) < 0 && (taken.isEmpty() || Field.find(taken, name) >= 0)) {
                fields.add(typed(expected.field(name, declared)));
            }
        }
        return fields;
    }

    /** Empty for a file that may have no rows, has none, and does not show its columns. */
    Optional<RowStream> open(Path file) throws IOException {
        String name = context.show(file);
        FileRules.ofName(name, layout).ifPresent(fault -> {
            throw new SessionException(source.place() + ": " + fault);
        });
        Layout.Format format = format(file);
        if (format == Layout.Format.PARQUET) {
            return Files.size(file) == 0 ? nothing(name) : Optional.of(parquet(file));
        }
        TextInput in = TextInput.open(file, name, layout);
        Optional<RowStream> rows = Optional.empty();
        try {
            byte[] start = in.peek(2);
            if (format != Layout.Format.JSON && start.length > 1 && (start[0] == 0 || start[1] == 0)) {
                throw new SessionException(name + " is not UTF-8 text; set encoding, such as UTF-16LE");
            }
            rows = format == Layout.Format.CSV
                    ? csv(in, file, name)
                    : format == Layout.Format.FIXED ? Optional.of(fixed(in, name)) : json(in, file, name);
            return rows;
        } finally {
            if (rows.isEmpty()) {
                in.close();
            }
        }
    }

    private Layout.Format format(Path file) {
        return FileName.of(file).format(layout);
    }

    private boolean mayBeEmpty() {
        return source.allowEmpty() || layout.takesAnything();
    }

    private Optional<RowStream> nothing(String name) {
        if (!mayBeEmpty()) {
            throw TextTable.empty(name);
        }
        return Optional.empty();
    }

    private Optional<RowStream> csv(TextInput in, Path file, String name) throws IOException {
        if (layout.format() == null) {
            Signatures.requireDelimited(in.peek(Signatures.BYTES), name);
        }
        CsvShape.Hints hints = new CsvShape.Hints(
                name,
                layout,
                FileName.of(file).usualDelimiter(),
                expected.names(declared),
                assumedFields().size());
        CsvShape shape = CsvShape.of(in.peek(CsvShape.SAMPLE_BYTES), hints);
        CsvRecords records = new CsvRecords(in.text(), name, shape.delimiter(), layout.quote());
        boolean hasHead = records.skipLines(shape.skippedLines());
        if (!hints.isHeaded()) {
            return headless(records, name, shape.width(), hasHead);
        }
        do {
            if (!records.next()) {
                return nothing(name);
            }
        } while (records.isBlank());
        if (!records.ended && !mayBeEmpty()) {
            throw TextTable.empty(name);
        }
        if (shape.skippedLines() > 0 && layout.skipRows() == null) {
            context.log("Took line " + records.line + " of " + name + " as its first; skip-rows overrides that");
        }
        Layout.EmptyRows emptyRows =
                layout.emptyRows() == null && shape.isSheet() ? Layout.EmptyRows.SKIP : layout.emptyRows();
        TextTable table = new TextTable(
                name, records.fields(), named(header(records, name), name, BY_POSITION), layout, emptyRows, false);
        return Optional.of(
                Files.size(file) >= ParallelCsv.FROM_BYTES
                        ? new ParallelCsv(records, (block, sink) -> new TextRows(block, table, context, sink), rejects)
                        : new TextRows(records, table, context, rejects));
    }

    /** @param width of the first row in the sample, for a file that starts with an empty line */
    private Optional<RowStream> headless(CsvRecords records, String name, int width, boolean hasHead)
            throws IOException {
        boolean any = records.next();
        if (any) {
            records.hold();
        }
        List<Field> fields = positional(any && !(records.isBlank() && records.isBareLine()) ? records.count : width);
        if (!fields.isEmpty()) {
            return Optional.of(byPosition(records, name, fields, hasHead));
        }
        while (records.next()) {
            if (!records.isBlank()) {
                throw new SessionException("%s has no row in its first %d KiB to count its columns by; set columns"
                        .formatted(name, CsvShape.SAMPLE_BYTES >> 10));
            }
        }
        return nothing(name);
    }

    /** @param hasHead whether the lines above the rows were there, which shows that the file was written */
    private RowStream byPosition(Records records, String name, List<Field> fields, boolean hasHead) {
        TextTable table = new TextTable(name, List.of(), fields, layout, layout.emptyRows(), !hasHead && !mayBeEmpty());
        return new TextRows(records, table, context, rejects);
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

    private List<Field> named(List<String> names, String file, String otherWay) {
        List<Field> fields =
                names.stream().map(name -> expected.field(name, declared)).toList();
        Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Field field : fields) {
            if (!seen.add(field.name())) {
                throw new SessionException(
                        "%s has two columns named %s; rename one%s".formatted(file, field.name(), otherWay));
            }
        }
        for (Field field : declared) {
            if (!fields.contains(field) && !isOptional(field.name())) {
                throw new SessionException(("%s has no column %s; it has %s. If it has no header, set header: false;"
                                + " if a title stands above that, set skip-rows;"
                                + " if the column may be missing, set optional-columns: [%2$s]")
                        .formatted(file, field.name(), String.join(", ", names)));
            }
        }
        found.addAll(Field.names(fields));
        return fields;
    }

    private RowStream fixed(TextInput in, String name) throws IOException {
        CsvRecords lines = CsvRecords.lines(in.text(), name);
        boolean hasHead = lines.skipLines(
                Objects.requireNonNullElse(layout.skipRows(), 0) + (Boolean.TRUE.equals(layout.header()) ? 1 : 0));
        return byPosition(new FixedRecords(lines, name, layout, in.charset()), name, declared, hasHead);
    }

    private Optional<RowStream> json(TextInput in, Path file, String name) throws IOException {
        JsonKeys keys = jsonKeys();
        if (keys.isAllowedEmpty(file)) {
            return Optional.empty();
        }
        List<String> names = keys.names();
        Map<String, Integer> positions = new LinkedHashMap<>();
        names.forEach(key -> positions.put(key, positions.size()));
        List<Field> fields = keys.anyRowIsWellFormed() ? named(names, name, "") : assumedFields();
        if (keys.anyRowIsWellFormed() && withOptional(fields).isEmpty()) {
            throw new SessionException(name + " has rows, but none has a key; name their columns in optional-columns");
        }
        JsonRecords records = new JsonRecords(in.text(), name, FileName.of(file).isJsonLines(), positions);
        records.pointGroupsDigits = ".".equals(layout.thousandsSeparator());
        return Optional.of(
                new TextRows(records, new TextTable(name, List.of(), fields, layout, null, false), context, rejects));
    }

    private JsonKeys jsonKeys() throws IOException {
        if (jsonKeys == null) {
            JsonKeys keys = new JsonKeys(context, source);
            for (Path each : files) {
                if (format(each) == Layout.Format.JSON) {
                    keys.lookAt(each);
                }
            }
            keys.requireAlike();
            jsonKeys = keys;
        }
        return jsonKeys;
    }

    private RowStream parquet(Path file) throws IOException {
        RowStream stored = ParquetFiles.read(context, file);
        try {
            List<Field> fields = new ArrayList<>();
            for (Field field : stored.fields()) {
                fields.add(isMixed() ? asInText(field, file) : typed(field));
            }
            for (Field field : declared) {
                int position = Field.find(Field.names(fields), field.name());
                if (position >= 0) {
                    fields.set(position, field);
                } else if (!isOptional(field.name())) {
                    throw new SessionException(
                            source.place() + ": " + context.show(file) + " has no column " + field.name());
                }
            }
            found.addAll(Field.names(fields));
            Conversion conversion = new Conversion(fields, context.style(layout));
            return stored.map(fields, (Batch batch) -> conversion.apply(batch, rejects));
        } catch (IOException | RuntimeException e) {
            stored.close();
            throw e;
        }
    }

    private boolean isMixed() {
        return formats.size() > 1;
    }

    /** Beside text files, a Parquet column has the type that theirs has. */
    private Field asInText(Field stored, Path file) {
        Field field = expected.field(stored.name(), declared);
        boolean styled = !context.style(layout).equals(TextStyle.in(context.zone()));
        if (styled && field.type().equals(DataType.TEXT) && !stored.type().isBytes() && !declared.contains(field)) {
            throw new SessionException(
                    "%s is %s in %s, but text in the source's other files; give it one type in columns"
                            .formatted(stored.name(), stored.type(), context.show(file)));
        }
        return field;
    }

    /** With the type that it has in all the source's files together, where those are Parquet. */
    private Field typed(Field field) throws IOException {
        if (storedTypes == null) {
            List<Path> stored = formats.equals(Set.of(Layout.Format.PARQUET)) && all.size() > 1
                    ? all.stream().filter(file -> file.toFile().length() > 0).toList()
                    : List.of();
            storedTypes = stored.isEmpty() ? List.of() : StoredTypes.common(context, stored, declared);
        }
        int position = Field.find(Field.names(storedTypes), field.name());
        return position < 0
                ? field
                : new Field(field.name(), storedTypes.get(position).type());
    }
}
