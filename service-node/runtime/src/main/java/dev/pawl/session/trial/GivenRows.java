package dev.pawl.session.trial;

import com.google.common.collect.ImmutableMap;
import dev.pawl.definition.MappingCase;
import dev.pawl.definition.MappingCase.Cell;
import dev.pawl.definition.Source;
import dev.pawl.definition.Wrapping;
import dev.pawl.expression.Template;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.source.Sources;
import dev.pawl.spi.Options;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.format.Expected;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.rows.ValueReader;
import dev.pawl.spi.rows.ValueWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes a source's table of a test's rows. A column has the type that the test or the source declares. Any other is
 * text if the source is a delimited file, as it would be in a run, and otherwise of the type that its values look like.
 *
 * @param files finds a file that the test names
 */
record GivenRows(SessionContext context, UnaryOperator<String> files) {
    private static final Map<Pattern, DataType> FORMS = ImmutableMap.of(
            Pattern.compile("0|-?[1-9]\\d{0,8}"), DataType.INTEGER,
            Pattern.compile("0|-?[1-9]\\d{0,17}"), DataType.BIGINT,
            Pattern.compile("-?(0|[1-9]\\d{0,17})(\\.\\d{1,18})?"), DataType.NUMERIC,
            Pattern.compile("true|false"), DataType.BOOLEAN,
            Pattern.compile("\\d{4}-\\d\\d-\\d\\d"), DataType.DATE,
            Pattern.compile("\\d{4}-\\d\\d-\\d\\d([ T]\\d\\d:\\d\\d[:.\\d]*)?"), DataType.TIMESTAMP,
            Pattern.compile("\\d{4}-\\d\\d-\\d\\d[ T]\\d\\d:\\d\\d[:.\\d]*(Z|[+-][\\d:]+)"), DataType.TIMESTAMPTZ);

    /** @param mentioned the columns that the SQL names */
    RowStream of(Source source, MappingCase.Rows given, List<String> mentioned, RejectSink rejects) throws IOException {
        Source.File own = source instanceof Source.File file ? file : null;
        if (own != null && given.file() != null) {
            return open(own.layout(), own.fileNameColumn(), source.name(), given, mentioned, rejects);
        }
        List<Map<String, Cell>> rows = cells(given);
        Map<String, Field> fields = new LinkedHashMap<>();
        DeclaredColumn.fields(
                        Stream.concat(source.columns().stream(), given.columns().stream())
                                .toList(),
                        given.place())
                .forEach(field -> fields.put(fold(field.name()), field));
        boolean text = own != null
                && context.connectors()
                        .format(new FileName(own.path().text()), own.layout())
                        .isDefault();
        rows.stream()
                .flatMap(row -> row.keySet().stream())
                .forEach(name -> fields.computeIfAbsent(
                        fold(name), absent -> new Field(name, text ? DataType.TEXT : typeOf(rows, name))));
        if (fields.isEmpty()) {
            throw new SessionException(given.place() + ": no row shows the columns of " + source.name()
                    + "; give them, as in {rows: [], columns: {id: integer}}");
        }
        return typed(List.copyOf(fields.values()), rows, source.name(), given);
    }

    /** A file's values are as its format spells them. */
    List<Map<String, Cell>> cells(MappingCase.Rows given) throws IOException {
        if (given.file() == null) {
            return given.rows();
        }
        List<Map<String, Cell>> cells = new ArrayList<>();
        try (RowStream rows = open(
                new Layout(null, List.of(), Options.NONE), null, given.file(), given, List.of(), RejectSink.NONE)) {
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                for (int row = 0; row < batch.size(); row++) {
                    Map<String, Cell> values = new LinkedHashMap<>();
                    for (int at = 0; at < rows.fields().size(); at++) {
                        values.put(
                                rows.fields().get(at).name(),
                                new Cell(
                                        batch.column(at).isNull(row)
                                                ? null
                                                : ValueWriter.PLAIN.text(batch.column(at), row),
                                        false));
                    }
                    cells.add(values);
                }
            }
        }
        return cells;
    }

    static @Nullable String text(Map<String, Cell> row, String column) {
        return cell(row, column).map(Cell::text).orElse(null);
    }

    private RowStream open(
            Layout layout,
            @Nullable String nameColumn,
            String name,
            MappingCase.Rows given,
            List<String> mentioned,
            RejectSink rejects)
            throws IOException {
        Template path = Template.literal(files.apply(Objects.requireNonNull(given.file())));
        return Sources.open(
                context,
                new Source.File(
                        name,
                        null,
                        path,
                        false,
                        layout,
                        Wrapping.NONE,
                        null,
                        false,
                        nameColumn,
                        List.of(),
                        given.place()),
                new Expected(List.of(), mentioned),
                rejects);
    }

    private RowStream typed(List<Field> fields, List<Map<String, Cell>> rows, String source, MappingCase.Rows given) {
        ValueReader reader = new ValueReader(TextStyle.in(context.zone()));
        List<Batch> batches = new ArrayList<>();
        Batch.Builder batch = new Batch.Builder(fields);
        for (int row = 0; row < rows.size(); row++) {
            for (int at = 0; at < fields.size(); at++) {
                String text = text(rows.get(row), fields.get(at).name());
                try {
                    if (text == null) {
                        batch.column(at).addNull();
                    } else {
                        reader.read(text, batch.column(at));
                    }
                } catch (BadValue e) {
                    throw new SessionException(given.place() + ": row " + (row + 1) + " of " + source + ": "
                            + e.about(fields.get(at).name(), String.valueOf(text)));
                }
            }
            batch.endRow(row + 1, 0);
            if (batch.isFull() || row == rows.size() - 1) {
                batches.add(batch.build(source + ", row "));
            }
        }
        return RowStream.of(fields, batches);
    }

    private static DataType typeOf(List<Map<String, Cell>> rows, String column) {
        List<Cell> cells = rows.stream()
                .flatMap(row -> cell(row, column).stream())
                .filter(cell -> cell.text() != null)
                .toList();
        return FORMS.entrySet().stream()
                .filter(form -> !cells.isEmpty()
                        && cells.stream()
                                .allMatch(cell -> !cell.quoted()
                                        && form.getKey().matcher(cell.text()).matches()))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(DataType.TEXT);
    }

    private static Optional<Cell> cell(Map<String, Cell> row, String column) {
        return row.entrySet().stream()
                .filter(each -> each.getKey().equalsIgnoreCase(column))
                .map(Map.Entry::getValue)
                .findFirst();
    }

    private static String fold(String name) {
        return name.toLowerCase(Locale.ROOT);
    }
}
