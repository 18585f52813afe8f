package dev.pawl.connectors.xml;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.ByteSink;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.text.Records;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The values that a file's rows have for the columns. */
final class XmlRecords extends Records {
    private static final int MOST_NAMES = 100_000;

    private final RowElements elements;
    private final List<XmlReader.XmlColumn> columns;
    private final boolean takesAll;
    private final String file;
    /** Of the columns. One that has a path has a name here that no element can have. */
    private final List<String> names;

    private final Map<String, Integer> positions = new HashMap<>();
    private final List<List<XmlNode>> matches;
    private final ByteSink values = new ByteSink();
    private @Nullable XmlNode row;

    /** @param takesAll whether every child of a row must have a column */
    XmlRecords(RowElements elements, List<XmlReader.XmlColumn> columns, boolean takesAll, String file) {
        this.elements = elements;
        this.columns = columns;
        this.takesAll = takesAll;
        this.file = file;
        this.names = columns.stream()
                .map(column -> column.path() == null ? column.field().name() : "/")
                .toList();
        this.matches = Stream.<List<XmlNode>>generate(ArrayList::new)
                .limit(columns.size())
                .toList();
    }

    @Override
    public boolean next() throws IOException {
        XmlNode element = elements.next();
        row = element;
        if (element == null) {
            return false;
        }
        line = elements.line();
        fault = null;
        count = 0;
        values.truncate(0);
        matches.forEach(List::clear);
        for (XmlNode child : element.children) {
            int position = child.isNamedValue() ? position(child.name) : -1;
            if (position >= 0) {
                matches.get(position).add(child);
            }
        }
        for (int position = 0; position < columns.size(); position++) {
            XmlReader.XmlColumn column = columns.get(position);
            String value = value(
                    column, column.path() == null ? matches.get(position) : elements.find(element, column.path()));
            int start = values.size();
            if (value != null) {
                values.put(spelled(value, column.field().type()));
            }
            add(start, values.size(), value != null);
        }
        bytes = values.array();
        return true;
    }

    @Override
    public boolean isKeyed() {
        return true;
    }

    @Override
    public boolean isBlank() {
        return false;
    }

    @Override
    public String text() {
        return Objects.requireNonNull(row).json().toString();
    }

    @Override
    public void close() throws IOException {
        elements.close();
    }

    /** XML Schema lets a date name its zone. */
    private static String spelled(String value, DataType type) {
        String text = type.isBytes() ? value : value.strip();
        return type.kind() == DataType.Kind.DATE && text.length() > 10
                ? text.replaceFirst("^(\\d{4}-\\d\\d-\\d\\d)(Z|[+-]\\d\\d:\\d\\d)$", "$1")
                : text;
    }

    private int position(String name) {
        Integer known = positions.get(name);
        if (known != null) {
            return known;
        }
        int position = Field.find(names, name);
        if (position < 0 && takesAll) {
            throw new SessionException(
                    ("%s:%d: this row has %s, for which the table has no column; to leave it out, declare"
                                    + " the columns that are wanted")
                            .formatted(file, line, name));
        } else if (positions.size() < MOST_NAMES) {
            positions.put(name, position);
        }
        return position;
    }

    private @Nullable String value(XmlReader.XmlColumn column, List<XmlNode> nodes) {
        if (column.repeats()) {
            return XmlNode.array(nodes).toString();
        } else if (nodes.size() > 1) {
            fault = ("it has %d values for %s%s. Give the column a path to one, or repeats: true for a JSON"
                            + " array; or make those elements the rows")
                    .formatted(
                            nodes.size(),
                            column.field().name(),
                            nodes.get(0).attribute ? ", of which one is an attribute" : "");
        }
        return nodes.isEmpty() ? null : nodes.get(0).value();
    }
}
