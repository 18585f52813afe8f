package dev.pawl.session.trial;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import dev.pawl.definition.MappingCase.Cell;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.rows.ValueReader;
import dev.pawl.spi.rows.ValueWriter;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Compares a target's rows with those that a test expects, in any order, and in the columns that the test names. */
final class RowDifference {
    private static final int MOST_SHOWN = 10;

    private final ZoneId zone;
    private final List<Map<String, Cell>> expected;
    private final List<String> columns;
    private final List<DataType> types = new ArrayList<>();
    private final List<List<String>> found = new ArrayList<>();

    RowDifference(List<Map<String, Cell>> expected, ZoneId zone) {
        this.zone = zone;
        this.expected = expected;
        Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        columns = new ArrayList<>(expected.stream()
                .flatMap(row -> row.keySet().stream())
                .filter(seen::add)
                .toList());
    }

    /** Takes the rows of one of the targets that have the name. */
    void add(String target, RowStream rows) throws IOException {
        List<String> names = Field.names(rows.fields());
        if (columns.isEmpty()) {
            columns.addAll(names);
        }
        int[] positions =
                columns.stream().mapToInt(column -> Field.find(names, column)).toArray();
        types.clear();
        for (int at = 0; at < positions.length; at++) {
            if (positions[at] < 0) {
                throw new SessionException(
                        target + " gets no column " + columns.get(at) + "; it gets " + String.join(", ", names));
            }
            types.add(rows.fields().get(positions[at]).type());
        }
        for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
            for (int row = 0; row < batch.size(); row++) {
                List<String> values = new ArrayList<>();
                for (int position : positions) {
                    values.add(shown(batch.column(position), row));
                }
                found.add(values);
            }
        }
    }

    /** A line for each row that differs; none if all agree. */
    List<String> lines(String target) {
        Multiset<List<String>> extra = LinkedHashMultiset.create(found);
        List<List<String>> missing = expected.stream()
                .map(row -> IntStream.range(0, columns.size())
                        .mapToObj(at -> shown(GivenRows.text(row, columns.get(at)), types.get(at)))
                        .toList())
                .filter(row -> !extra.remove(row))
                .toList();
        if (missing.isEmpty() && extra.isEmpty()) {
            return List.of();
        }
        List<String> lines = new ArrayList<>(List.of("%s has %d rows, and %d are expected; %d are as expected"
                .formatted(target, found.size(), expected.size(), expected.size() - missing.size())));
        for (List<String> row : missing.subList(0, Math.min(missing.size(), MOST_SHOWN))) {
            Optional<List<String>> like = extra.stream()
                    .filter(other -> agreeing(row, other).size() * 2 >= row.size())
                    .max(Comparator.comparingInt(other -> agreeing(row, other).size()));
            like.ifPresent(extra::remove);
            lines.add(like.map(other -> "  differs:    " + described(row, agreeing(row, other)) + ": "
                            + IntStream.range(0, row.size())
                                    .filter(at -> !row.get(at).equals(other.get(at)))
                                    .mapToObj(at ->
                                            columns.get(at) + " is " + other.get(at) + ", expected " + row.get(at))
                                    .collect(Collectors.joining("; ")))
                    .orElse("  missing:    " + described(row, agreeing(row, row))));
        }
        extra.stream()
                .limit(MOST_SHOWN)
                .forEach(row -> lines.add("  unexpected: " + described(row, agreeing(row, row))));
        return lines;
    }

    private static List<Integer> agreeing(List<String> one, List<String> other) {
        return IntStream.range(0, one.size())
                .filter(at -> one.get(at).equals(other.get(at)))
                .boxed()
                .toList();
    }

    private String described(List<String> row, List<Integer> positions) {
        return positions.stream()
                .map(at -> columns.get(at) + ": " + row.get(at))
                .collect(Collectors.joining(", ", "{", "}"));
    }

    /** An expected value as one of the column would be shown; as it is written, if the column cannot hold it. */
    private String shown(@Nullable String text, DataType type) {
        if (text == null) {
            return "NULL";
        }
        try {
            Column column = new Column(
                    type.kind() == DataType.Kind.DECIMAL || type.kind() == DataType.Kind.INTEGER
                            ? DataType.NUMERIC
                            : type.anyLength(),
                    1);
            new ValueReader(TextStyle.in(zone)).read(text, column);
            return shown(column, 0);
        } catch (BadValue e) {
            return '"' + text + '"';
        }
    }

    private String shown(Column column, int row) {
        if (column.isNull(row)) {
            return "NULL";
        }
        String text = new ValueWriter(TextStyle.in(zone)).text(column, row);
        return column.type().kind() == DataType.Kind.DECIMAL
                ? new BigDecimal(text).stripTrailingZeros().toPlainString()
                : column.type().kind() == DataType.Kind.TEXT
                        ? '"' + text.replace("\\", "\\\\").replace("\n", "\\n") + '"'
                        : text;
    }
}
