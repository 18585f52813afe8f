package dev.pawl.connectors.xml;

import dev.pawl.spi.Key;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.FormatWriter;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.format.StyleKeys;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.text.TextLayout;
import java.util.List;
import java.util.Map;

/**
 * XML with a row for each element at a path. A column is a child or attribute of its name, or has a path of its own.
 */
public final class Xml implements Format {
    static final Key<String> ROWS = Key.text("rows", "The elements that are rows, such as /orders/order.");
    static final Key<Map<String, String>> NAMESPACES =
            Key.settings("namespaces", "The URI of each prefix in the paths; xmlns for names that have none.");
    static final Key<String> PATH = Key.text("path", "In XML, from the row: customer/name, @id or ../@date.");
    static final Key<Boolean> REPEATS = Key.flag(
                    "repeats", "In XML, whether the column is a JSON array of all that it finds.")
            .neutralIf(repeats -> !repeats);

    @Override
    public String name() {
        return "xml";
    }

    @Override
    public String title() {
        return "XML";
    }

    @Override
    public List<String> extensions() {
        return List.of("xml");
    }

    @Override
    public List<Key<?>> sourceKeys() {
        return List.of(ROWS, NAMESPACES, TextLayout.ENCODING, TextLayout.NULL_TEXT);
    }

    @Override
    public List<Key<?>> targetKeys() {
        return List.of(ROWS, NAMESPACES, TextLayout.ENCODING, StyleKeys.DATE_FORMAT);
    }

    @Override
    public List<Key<?>> columnKeys() {
        return List.of(PATH, REPEATS);
    }

    @Override
    public List<String> faults(String path, Layout layout, boolean written) {
        try {
            XmlPaths paths = new XmlPaths(layout, written);
            layout.columns().forEach(column -> column.options().get(PATH).ifPresent(paths::ofColumn));
            return written
                            && layout.columns().stream()
                                    .anyMatch(column -> column.options().asks(REPEATS))
                    ? List.of("repeats is for sources; to write repeating children, make them the rows, and give"
                            + " the other columns a path that starts with ..")
                    : List.of();
        } catch (IllegalArgumentException e) {
            return List.of(String.valueOf(e.getMessage()));
        }
    }

    @Override
    public boolean appends() {
        return false;
    }

    @Override
    public FormatReader reader(SourceSpec source) {
        return new XmlReader(source);
    }

    @Override
    public FormatWriter writer(TargetSpec target, List<Field> fields) {
        return new XmlWriter(target, fields);
    }
}
