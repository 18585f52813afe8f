package dev.pawl.connectors.json;

import dev.pawl.spi.Key;
import dev.pawl.spi.format.FileName;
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
import java.util.Optional;

/** JSON: an array of objects, or one object on each line. */
public final class JsonFiles implements Format {
    @Override
    public String name() {
        return "json";
    }

    @Override
    public String title() {
        return "JSON";
    }

    @Override
    public List<String> extensions() {
        return List.of("json", "jsonl", "ndjson");
    }

    @Override
    public List<Key<?>> sourceKeys() {
        return List.of(TextLayout.ENCODING, TextLayout.NULL_TEXT);
    }

    @Override
    public List<Key<?>> targetKeys() {
        return List.of(TextLayout.ENCODING, TextLayout.LINE_END, StyleKeys.DATE_FORMAT);
    }

    @Override
    public Optional<String> whyCannotGrow(FileName name, Layout layout) {
        return isByLine(name) || name.isOpen()
                ? new TextLayout(layout).whyCannotGrow()
                : Optional.of("only a name that ends in .jsonl allows for JSON");
    }

    @Override
    public FormatReader reader(SourceSpec source) {
        return new JsonReader(source);
    }

    @Override
    public FormatWriter writer(TargetSpec target, List<Field> fields) {
        return new JsonWriter(target, fields);
    }

    static boolean isByLine(FileName name) {
        return name.extension().equals("jsonl") || name.extension().equals("ndjson");
    }
}
