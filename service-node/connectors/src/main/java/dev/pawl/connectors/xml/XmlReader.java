package dev.pawl.connectors.xml;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.text.Records;
import dev.pawl.spi.text.TextLayout;
import dev.pawl.spi.text.TextRows;
import dev.pawl.spi.text.TextTable;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the XML files of a source. It first looks at their rows, until it knows the columns. */
final class XmlReader implements FormatReader {
    private static final int SAMPLE_ROWS = 2000;

    /**
     * @param path null for the child or attribute of its name
     * @param repeats whether it is a JSON array
     */
    record XmlColumn(Field field, XmlPaths.@Nullable ColumnPath path, boolean repeats) {}

    private final SourceSpec source;
    private final XmlPaths paths;
    private final Map<String, XmlPaths.ColumnPath> ownPaths = new LinkedHashMap<>();
    private final Set<String> wantedAbove = new HashSet<>();
    /** For the column of a child's attribute, the child's. */
    private final Map<String, String> owners = new HashMap<>();

    private final Set<String> repeating = new HashSet<>();
    /** By their names, as the session spells them. */
    private final Map<String, Field> found = new LinkedHashMap<>();

    private final Map<String, Field> spellings = new HashMap<>();

    private @Nullable List<XmlColumn> columns;
    private boolean anyRow;

    XmlReader(SourceSpec source) {
        this.source = source;
        this.paths = new XmlPaths(source.layout(), false);
        for (DeclaredColumn column : source.layout().columns()) {
            column.options().get(Xml.PATH).map(paths::ofColumn).ifPresent(path -> ownPaths.put(column.name(), path));
            if (column.options().asks(Xml.REPEATS)) {
                repeating.add(column.name());
            }
        }
        ownPaths.values().stream()
                .filter(path -> path.up() > 0 && !path.steps().get(0).attribute())
                .forEach(path -> wantedAbove.add(path.steps().get(0).name()));
    }

    @Override
    public Optional<RowStream> open(InputFile file) throws IOException {
        if (columns == null) {
            columns = discover();
        }
        if (isEmpty(file) || (!anyRow && columns.isEmpty())) {
            return Optional.empty();
        }
        List<Field> fields = columns.stream().map(XmlColumn::field).toList();
        XmlRecords records = new XmlRecords(
                new RowElements(source, file, paths, wantedAbove),
                columns,
                source.columns().declared().isEmpty(),
                file.name());
        return Optional.of(new TextRows(
                records,
                new TextTable(file.name(), List.of(), fields, new TextLayout(source.layout()), null, false, false),
                source,
                source.rejects()));
    }

    private boolean isEmpty(InputFile file) throws IOException {
        if (file.size() == 0 && !source.allowsEmpty()) {
            throw file.empty();
        }
        return file.size() == 0;
    }

    private List<XmlColumn> discover() throws IOException {
        List<Field> declared = source.columns().declared();
        List<String> awaited = source.columns().likelyNames().stream()
                .filter(source.columns()::isTyped)
                .toList();
        long rows = 0;
        boolean enough = false;
        for (Iterator<InputFile> files = source.all().iterator(); files.hasNext() && !enough; ) {
            InputFile file = files.next();
            try (RowElements elements = isEmpty(file) ? null : new RowElements(source, file, paths, wantedAbove)) {
                for (XmlNode row = elements == null ? null : elements.next();
                        row != null && elements != null;
                        row = enough ? null : elements.next()) {
                    lookAt(row, elements, file);
                    if (++rows % SAMPLE_ROWS == 0) {
                        source.host().checkStop();
                        enough = !awaited.isEmpty()
                                && awaited.stream()
                                        .allMatch(name -> Field.find(List.copyOf(found.keySet()), name) >= 0);
                    }
                }
            }
        }
        anyRow = rows > 0;
        if (!anyRow) {
            return source.columns().assumed().stream()
                    .map(field -> new XmlColumn(field, null, false))
                    .toList();
        }
        found.keySet().removeIf(name -> repeating.contains(owners.get(name)));
        requireColumns();
        List<String> likely = source.columns().likelyNames();
        List<Field> fields = Stream.concat(
                        declared.stream(),
                        found.values().stream()
                                .filter(field -> !declared.contains(field)
                                        && (declared.isEmpty()
                                                || Field.find(likely, field.name()) >= 0
                                                || likely.stream().anyMatch(field.name()::equalsIgnoreCase))))
                .toList();
        source.columns().note(fields);
        return fields.stream()
                .map(field -> new XmlColumn(field, ownPaths.get(field.name()), repeating.contains(field.name())))
                .toList();
    }

    private void lookAt(XmlNode row, RowElements elements, InputFile file) throws IOException {
        Set<String> inRow = new HashSet<>();
        for (XmlNode child : row.children) {
            if (child.isNamedValue()) {
                Field field = spellings.computeIfAbsent(child.name, this::field);
                if (!ownPaths.containsKey(field.name())) {
                    found.putIfAbsent(field.name(), field);
                }
                if (source.columns().declared().isEmpty() && !child.hasElements()) {
                    noteAttributes(child);
                }
                boolean structured = !child.children.isEmpty() && !child.isText();
                if (structured
                        && !inRow.add(field.name())
                        && !source.columns().declared().contains(field)) {
                    repeating.add(field.name());
                }
            }
        }
        if (row.isText() && source.columns().declared().isEmpty()) {

            ownPaths.put(field(row.name).name(), new XmlPaths.ColumnPath(0, List.of()));
        }
        for (Map.Entry<String, XmlPaths.ColumnPath> own : ownPaths.entrySet()) {
            if (!found.containsKey(own.getKey())
                    && !elements.find(row, own.getValue()).isEmpty()) {
                found.put(own.getKey(), source.columns().field(own.getKey()));
            }
        }
        if (spellings.size() > Records.MAX_FIELDS) {
            throw new SessionException("the rows of %s have more than the limit of %d different children"
                    .formatted(file.name(), Records.MAX_FIELDS));
        }
    }

    /** Such as the currency of an amount. */
    private void noteAttributes(XmlNode child) {
        for (XmlNode attribute : child.children) {
            if (attribute.isNamedValue() && ownPaths.size() < Records.MAX_FIELDS) {
                String name = source.columns()
                        .field(child.name + "_" + attribute.name)
                        .name();
                ownPaths.putIfAbsent(
                        name,
                        new XmlPaths.ColumnPath(
                                0,
                                List.of(XmlPaths.Step.named(child.name), XmlPaths.Step.named("@" + attribute.name))));
                owners.put(name, field(child.name).name());
            }
        }
    }

    /** Names that differ only in their spelling are one column. */
    private Field field(String written) {
        Field field = source.columns().field(written);
        return spellings.values().stream()
                .filter(other -> Field.looseName(other.name()).equals(Field.looseName(field.name()))
                        && !source.columns().isTyped(written))
                .findFirst()
                .orElse(field);
    }

    private void requireColumns() {
        String files = source.all().get(0).name() + (source.all().size() > 1 ? " or the other files" : "");
        String have = spellings.isEmpty()
                ? "nothing"
                : spellings.keySet().stream().sorted().limit(50).collect(Collectors.joining(", "));
        for (Field field : source.columns().declared()) {
            if (!found.containsKey(field.name())
                    && !source.columns().isOptional(field.name())
                    && !repeating.contains(field.name())) {
                throw new SessionException(
                        ("no row of %s has a value for %s; the rows have %s in them. Mend the column's name"
                                        + " or path, or if it may be missing, set optional-columns: [%2$s]")
                                .formatted(files, field.name(), have));
            }
        }
        if (found.isEmpty() && source.columns().declared().isEmpty()) {
            throw new SessionException(
                    "the rows of " + files + " have no child or attribute; mend rows, or declare the columns");
        }
    }
}
