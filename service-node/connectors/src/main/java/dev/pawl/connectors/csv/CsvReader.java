package dev.pawl.connectors.csv;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.SourceColumns;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.text.DelimitedRecords;
import dev.pawl.spi.text.KindRecords;
import dev.pawl.spi.text.ParallelRows;
import dev.pawl.spi.text.Records;
import dev.pawl.spi.text.Signatures;
import dev.pawl.spi.text.TextInput;
import dev.pawl.spi.text.TextLayout;
import dev.pawl.spi.text.TextRows;
import dev.pawl.spi.text.TextTable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Finds a CSV file's shape and header, and then reads its rows. */
final class CsvReader implements FormatReader {
    private static final String BY_POSITION = ", or name all by position with header: false, skip-rows: 1 and columns";

    private static final Pattern ANY_DELIMITER = Pattern.compile("[,;\t|]");

    private final SourceSpec source;
    private final TextLayout layout;
    private final boolean hasDelimiter;

    CsvReader(SourceSpec source) {
        this.source = source;
        this.layout = new TextLayout(source.layout());
        this.hasDelimiter = source.layout().get(Csv.DELIMITER).isPresent();
    }

    @Override
    public Optional<RowStream> open(InputFile file) throws IOException {
        return TextInput.parse(file, source.layout(), in -> rows(in, file));
    }

    private Optional<RowStream> rows(TextInput in, InputFile file) throws IOException {
        String name = file.name();
        in.requireNarrow(name);
        if (source.layout().format() == null) {
            Signatures.requireDelimited(in.peek(Signatures.BYTES), name);
        }
        if (source.layout().kind() != null) {
            return Optional.of(ofKind(in, file));
        }
        CsvShape.Hints hints = new CsvShape.Hints(
                name,
                layout,
                Csv.usualDelimiter(file.fileName()),
                source.columns().likelyNames(),
                source.columns().assumed().size());
        CsvShape shape = CsvShape.of(in.peek(CsvShape.SAMPLE_BYTES), hints);
        DelimitedRecords records = new DelimitedRecords(in.text(), name, shape.delimiter(), Csv.quote(source.layout()))
                .multiLine(source.layout().get(Csv.MULTI_LINE).orElse(true));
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
            throw InputFile.empty(name);
        }
        if (shape.skippedLines() > 0 && layout.skipRows() == null) {
            source.host().log("Took line " + records.line + " of " + name + " as its first; skip-rows overrides that");
        }
        TextLayout.EmptyRows emptyRows =
                layout.emptyRows() == null && shape.isSheet() ? TextLayout.EmptyRows.SKIP : layout.emptyRows();
        TextTable table = new TextTable(
                name,
                records.fields(),
                source.columns().named(header(records, name), name, BY_POSITION),
                layout,
                emptyRows,
                false,
                hasDelimiter);
        return Optional.of(
                file.size() >= ParallelRows.FROM_BYTES
                        ? new ParallelRows(
                                records, (block, sink) -> new TextRows(block, table, source, sink), source.rejects())
                        : new TextRows(records, table, source, source.rejects()));
    }

    /** @param width of the first row in the sample, for a file that starts with an empty line */
    private Optional<RowStream> headless(DelimitedRecords records, String name, int width, boolean hasHead)
            throws IOException {
        boolean any = records.next();
        if (any) {
            records.hold();
        }
        List<Field> fields = source.columns()
                .positional(any && !(records.isBlank() && records.isBareLine()) ? records.count : width);
        if (!fields.isEmpty()) {
            return Optional.of(new TextRows(
                    records,
                    TextTable.byPosition(source, name, fields, hasHead, hasDelimiter),
                    source,
                    source.rejects()));
        }
        while (records.next()) {
            if (!records.isBlank()) {
                throw new SessionException("%s has no row in its first %d KiB to count its columns by; set columns"
                        .formatted(name, CsvShape.SAMPLE_BYTES >> 10));
            }
        }
        return nothing(name);
    }

    /**
     * Kinds differ in their numbers of fields, so the delimiter is the one that ends the first record's first field.
     */
    private RowStream ofKind(TextInput in, InputFile file) throws IOException {
        int skipped = Objects.requireNonNullElse(layout.skipRows(), 0) + (Boolean.TRUE.equals(layout.header()) ? 1 : 0);
        String delimiter = source.layout()
                .get(Csv.DELIMITER)
                .orElse(new String(in.peek(CsvShape.SAMPLE_BYTES), StandardCharsets.UTF_8)
                        .lines()
                        .skip(skipped)
                        .flatMap(line -> ANY_DELIMITER.matcher(line).results())
                        .map(MatchResult::group)
                        .findFirst()
                        .orElse(Csv.usualDelimiter(file.fileName())));
        DelimitedRecords all = new DelimitedRecords(in.text(), file.name(), delimiter, Csv.quote(source.layout()))
                .multiLine(source.layout().get(Csv.MULTI_LINE).orElse(true));
        all.skipLines(skipped);
        List<Field> fields = source.columns().declared();
        Records records = new KindRecords(all, source, file.name(), true, record -> fit(record, fields.size()));
        return new TextRows(
                records, TextTable.byPosition(source, file.name(), fields, true, true), source, source.rejects());
    }

    private KindRecords.Fit fit(Records record, int columns) {
        if (layout.ragged() != TextLayout.Ragged.NONE || (record.count > columns && record.isBlankFrom(columns))) {
            return KindRecords.Fit.EITHER;
        }
        if (record.count == columns) {
            return KindRecords.Fit.WITH_PREFIX;
        }
        return record.count > columns && record.isBlankFrom(columns + 1)
                ? KindRecords.Fit.WITHOUT_PREFIX
                : KindRecords.Fit.NEITHER;
    }

    private static List<String> header(DelimitedRecords records, String name) {
        if (records.fault != null) {
            throw new SessionException(name + ":" + records.line + ": the header is malformed: " + records.fault);
        }
        List<String> names = new ArrayList<>(records.fields());
        while (names.size() > 1 && names.get(names.size() - 1).isBlank()) {
            names.remove(names.size() - 1);
        }
        return IntStream.range(0, names.size())
                .mapToObj(at -> SourceColumns.nameAt(
                        at, names.get(at).replace('\u00A0', ' ').strip()))
                .toList();
    }

    private boolean mayBeEmpty() {
        return source.allowsEmpty() || layout.takesAnything();
    }

    private Optional<RowStream> nothing(String name) {
        if (!mayBeEmpty()) {
            throw InputFile.empty(name);
        }
        return Optional.empty();
    }
}
