package dev.pawl.connectors.xml;

import com.ctc.wstx.stax.WstxOutputFactory;
import com.google.common.base.CharMatcher;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.FormatWriter;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.OutputFile;
import dev.pawl.spi.format.StyleKeys;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.ValueWriter;
import dev.pawl.spi.text.TextLayout;
import java.io.BufferedOutputStream;
import java.io.CharConversionException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;
import org.jspecify.annotations.Nullable;

/**
 * Writes an element for each row, in which NULLs are left out. Rows that follow each other, and agree in the columns of
 * an element above them, share that element.
 */
final class XmlWriter implements FormatWriter {
    private static final CharMatcher FORBIDDEN = CharMatcher.inRange('\0', '\u001F')
            .and(CharMatcher.noneOf("\t\r\n"))
            .or(CharMatcher.anyOf("\uFFFE\uFFFF"))
            .precomputed();

    /** An element or attribute that is to be written. */
    private static final class Shape {
        private final XmlPaths.Step step;
        private final Map<XmlPaths.Step, Shape> children = new LinkedHashMap<>();
        /** The columns in it, at any depth. */
        private final List<Integer> columns = new ArrayList<>();

        private int column = -1;

        Shape(XmlPaths.Step step) {
            this.step = step;
        }
    }

    private final TargetSpec target;
    private final List<Field> fields;
    /** From the root down to the row. */
    private final List<Shape> levels;

    private final ValueWriter values;

    XmlWriter(TargetSpec target, List<Field> fields) {
        this.target = target;
        this.fields = fields;
        this.values = new ValueWriter(target.style());
        XmlPaths paths = new XmlPaths(target.layout(), true);
        levels = paths.rows().stream().map(Shape::new).toList();
        for (int position = 0; position < fields.size(); position++) {
            String name = fields.get(position).name();
            Optional<String> given = target.layout().columns().stream()
                    .filter(column -> column.name().equals(name))
                    .flatMap(column -> column.options().get(Xml.PATH).stream())
                    .findFirst();
            if (given.isEmpty() && !name.matches(XmlPaths.NAME)) {
                throw new SessionException("%s: no element can be named \"%s\"; rename the column, or give it a path"
                        .formatted(target.place(), name));
            }
            place(position, paths.ofColumn(given.orElse(name)));
        }
    }

    @Override
    public boolean mayRefuse() {
        return true;
    }

    @Override
    public String fault(Batch batch, int row) {
        for (int at = 0; at < fields.size(); at++) {
            Column column = batch.column(at);
            if (column.type().kind() == DataType.Kind.TEXT
                    && !column.isNull(row)
                    && FORBIDDEN.matchesAnyOf(column.text(row))) {
                return fields.get(at).name() + " has a control character, which XML cannot hold";
            }
        }
        return "";
    }

    @Override
    public void write(@Nullable InputFile before, RowStream rows, OutputFile file) throws IOException {
        WstxOutputFactory factory = new WstxOutputFactory();
        factory.getConfig().doSupportNamespaces(false);
        String encoding = new TextLayout(target.layout()).charset().name();
        try (OutputStream out = new BufferedOutputStream(file.open(), 64 << 10)) {
            XMLStreamWriter xml = factory.createXMLStreamWriter(out, encoding);
            xml.writeStartDocument(encoding, "1.0");
            @Nullable String[] last = null;
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                for (int row = 0; row < batch.size(); row++) {
                    @Nullable String[] texts = texts(batch, row);
                    writeRow(xml, last, texts);
                    last = texts;
                }
            }
            if (last == null) {
                start(xml, 0, new String[fields.size()]);
            }
            end(xml, last == null ? 1 : levels.size() - 1, 0);
            xml.writeCharacters("\n");
            xml.flush();
        } catch (XMLStreamException e) {
            if (e.getCause() instanceof IOException cause && !(cause instanceof CharConversionException)) {
                throw cause;
            }
            throw new SessionException(target.name() + " cannot be written as XML: " + e.getMessage());
        }
    }

    @Override
    public void writeNothing(OutputFile file) throws IOException {
        write(null, RowStream.of(fields, List.of()), file);
    }

    private void place(int position, XmlPaths.ColumnPath path) {
        Shape shape = levels.get(levels.size() - 1 - path.up());
        shape.columns.add(position);
        for (XmlPaths.Step step : path.steps()) {
            shape = shape.children.computeIfAbsent(step, Shape::new);
            shape.columns.add(position);
        }
        if (shape.column >= 0) {
            throw new SessionException("%s: the columns %s and %s have the same path"
                    .formatted(
                            target.place(),
                            fields.get(shape.column).name(),
                            fields.get(position).name()));
        }
        shape.column = position;
    }

    private void writeRow(XMLStreamWriter xml, @Nullable String @Nullable [] last, @Nullable String[] row)
            throws XMLStreamException {
        int shared = 0;
        if (last != null) {
            while (shared < levels.size() - 1
                    && levels.get(shared).columns.stream().allMatch(at -> Objects.equals(last[at], row[at]))) {
                shared++;
            }
            if (shared == 0) {
                throw new SessionException(
                        target.place() + ": the rows differ in a column of the root, of which a document has only one");
            }
            end(xml, levels.size() - 1, shared);
        }
        for (int level = shared; level < levels.size(); level++) {
            start(xml, level, row);
        }
        xml.writeEndElement();
    }

    private void start(XMLStreamWriter xml, int level, @Nullable String[] row) throws XMLStreamException {
        xml.writeCharacters("\n" + "  ".repeat(level));
        Shape shape = levels.get(level);
        xml.writeStartElement(shape.step.prefix() + shape.step.name());
        if (level == 0) {
            for (Map.Entry<String, String> namespace :
                    new TreeMap<>(target.layout().get(Xml.NAMESPACES).orElse(Map.of())).entrySet()) {
                xml.writeAttribute(
                        namespace.getKey().equals(XmlPaths.DEFAULT_NAMESPACE) ? "xmlns" : "xmlns:" + namespace.getKey(),
                        namespace.getValue());
            }
        }
        fill(xml, shape, row);
    }

    /** Ends the open elements, until so many are left. */
    private static void end(XMLStreamWriter xml, int open, int left) throws XMLStreamException {
        for (int level = open - 1; level >= left; level--) {
            xml.writeCharacters("\n" + "  ".repeat(level));
            xml.writeEndElement();
        }
    }

    private static void fill(XMLStreamWriter xml, Shape shape, @Nullable String[] row) throws XMLStreamException {
        if (shape.step.test() != null) {
            xml.writeAttribute(shape.step.test().name(), shape.step.value());
        }
        for (Shape child : shape.children.values()) {
            if (child.step.attribute() && row[child.column] != null) {
                xml.writeAttribute(child.step.prefix() + child.step.name(), row[child.column]);
            }
        }
        if (shape.column >= 0 && row[shape.column] != null) {
            xml.writeCharacters(row[shape.column]);
        }
        for (Shape child : shape.children.values()) {
            if (!child.step.attribute() && hasValue(child, row)) {
                xml.writeStartElement(
                        child.step.prefix().isEmpty() ? child.step.name() : child.step.prefix() + child.step.name());
                fill(xml, child, row);
                xml.writeEndElement();
            }
        }
    }

    private static boolean hasValue(Shape shape, @Nullable String[] row) {
        for (int column : shape.columns) {
            if (row[column] != null) {
                return true;
            }
        }
        return false;
    }

    private @Nullable String[] texts(Batch batch, int row) {
        @Nullable String[] texts = new String[fields.size()];
        for (int at = 0; at < texts.length; at++) {
            Column column = batch.column(at);
            DataType.Kind kind = column.type().kind();
            if (!column.isNull(row)) {
                String text = values.text(column, row);
                boolean isSchemaTime = (kind == DataType.Kind.TIMESTAMP || kind == DataType.Kind.TIMESTAMPTZ)
                        && target.layout().get(StyleKeys.DATE_FORMAT).isEmpty();
                texts[at] = isSchemaTime ? text.replaceFirst(" ", "T") : text;
            }
        }
        return texts;
    }
}
