package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * Reads a flat file as PowerCenter does: by position, whatever its header says. Every column comes in as text and is
 * converted in SQL, so that a bad value skips its row only if the mapping uses that column.
 */
final class FileInput {
    private static final int IS_FILE_NAME = 4_096;
    private static final String LINE = "_line";
    static final int MAX_LINE = 1_000_000;

    private final SessionDraft draft;
    private final MappingInstance node;
    private final FlatFile file;

    FileInput(SessionDraft draft, MappingInstance node) {
        this.draft = draft;
        this.node = node;
        this.file = new FlatFile(node);
    }

    /**
     * Adds the file as a source, and begins a step in which these ports have its values.
     *
     * @param layout all the file's fields
     * @param fields the field that each port reads
     */
    StepWriter read(MappingInstance reader, List<Element> layout, List<Element> ports, UnaryOperator<Element> fields) {
        Selection selection = new Selection(draft.context().operation());
        StepWriter step = new StepWriter(draft, reader, selection.rows(), Set.of());
        for (Element port : ports) {
            Element field = fields.apply(port);
            PortType declared = step.convert().port(field);
            Scalar raw = Scalar.of(Scalar.name(field.name()), PortType.TEXT);
            step.convert().failures().at(field.name());
            Scalar value = declared.is(PortType.Kind.TEXT)
                    ? selection.add(port.name(), step.convert().to(text(raw, field), declared))
                    : parse(
                            step,
                            selection.add(
                                    field.name() + "_text",
                                    Scalar.call(PortType.TEXT, "nullif", "trim(" + marked(raw, field) + ")", "''")),
                            field);
            step.input(port, step.convert().to(value, step.convert().port(port)));
        }
        String source = draft.source(node.name() + (reader.equals(node) ? "_source" : ""), source(reader, layout));
        step.startFrom(StepWriter.select(selection.items("row_number() OVER ()")) + "\nFROM "
                + (file.isDelimited() && !file.isPlain() ? split(source, layout) : source));
        return step;
    }

    /** The fields of a file that is read as whole lines. */
    private String split(String source, List<Element> layout) {
        List<String> items = new ArrayList<>(List.of("*"));
        for (Element field : layout) {
            if (field.number("FIELDPROPERTY") != IS_FILE_NAME) {
                items.add("_fields[" + items.size() + "] AS " + Scalar.name(field.name()));
            }
        }
        return StepWriter.nested(StepWriter.select(items) + "\nFROM "
                + StepWriter.nested(
                        StepWriter.select(List.of("*", file.split(LINE) + " AS _fields")) + "\nFROM " + source));
    }

    /** In a fixed-width file, a field that holds only the null character is NULL. */
    private Scalar marked(Scalar raw, Element field) {
        if (file.isDelimited() || field.number("FIELDPROPERTY") == IS_FILE_NAME) {
            return raw;
        }
        String mark = file.nullField(file.width(field));
        return Scalar.of(
                "CASE WHEN rtrim(" + raw + ") <> " + Scalar.literal(mark.stripTrailing()) + " THEN " + raw + " END",
                PortType.text(file.width(field)));
    }

    private Scalar text(Scalar raw, Element field) {
        Scalar text = marked(raw, field);
        if (!file.isDelimited() && node.flatFile().is("STRIPTRAILINGBLANKS")) {
            return Scalar.call(text.type(), "rtrim", text);
        }
        return Scalar.call(text.type(), "nullif", text, "''");
    }

    private Scalar parse(StepWriter step, Scalar text, Element field) {
        Conversions convert = step.convert();
        step.show(text);
        if (PortType.of(field).is(PortType.Kind.TIME)) {
            return convert.parse(text, file.dateFormat(field));
        }
        String digits = text.sql();
        if (!file.thousandsSeparator().isEmpty()) {
            digits = "replace(" + digits + ", " + Scalar.literal(file.thousandsSeparator()) + ", '')";
        }
        if (!file.decimalSeparator().equals(".")) {
            digits = "replace(" + digits + ", ',', '.')";
        }
        PortType type = convert.port(field);
        Scalar number = Scalar.of("TRY_CAST(" + digits + " AS " + type.sql() + ")", type);
        convert.failures()
                .add(
                        text + " IS NOT NULL AND "
                                + (type.is(PortType.Kind.DOUBLE)
                                        ? "isfinite(" + number + ") IS NOT TRUE"
                                        : number + " IS NULL"),
                        "not a number that fits");
        return number;
    }

    private Map<String, Object> source(MappingInstance reader, List<Element> layout) {
        Element format = node.flatFile();
        Map<String, Object> source = new FileLocation(draft, node).input(reader);
        Map<String, Object> columns = new LinkedHashMap<>();
        int offset = 0;
        for (Element field : layout) {
            if (field.number("FIELDPROPERTY") == IS_FILE_NAME) {
                source.put("file-name-column", field.name());
            } else if (file.isDelimited()) {
                columns.put(field.name(), "text");
            } else {
                if (!field.get("OFFSET").isEmpty() && field.number("OFFSET") != offset) {
                    throw new Unconvertible(
                            "its field " + field.name() + " does not start where the one before it ends");
                }
                columns.put(field.name(), YamlTree.map("width", file.width(field)));
                offset += file.width(field);
            }
        }
        if (file.isDelimited() && !file.isPlain()) {
            columns = YamlTree.map(LINE, YamlTree.map("width", MAX_LINE));
        }
        if (file.isDelimited() && file.isPlain()) {
            source.putAll(YamlTree.map(
                    "format",
                    "csv",
                    "delimiter",
                    file.delimiter(),
                    "quote",
                    file.quote().isEmpty() ? "none" : file.quote(),
                    "multi-line",
                    file.quote().isEmpty()
                                    || draft.context()
                                            .settings()
                                            .property("MatchQuotesPastEndOfLine")
                                            .matches("(?i)yes|true|1")
                            ? null
                            : false));
        } else {
            source.putAll(YamlTree.map(
                    "format",
                    "fixed",
                    "trim",
                    false,
                    "record-length",
                    file.isDelimited() || format.is("LINESEQUENTIAL") ? null : offset + format.number("PADBYTES")));
        }
        source.putAll(YamlTree.map(
                "encoding",
                file.encoding(),
                "header",
                false,
                "skip-rows",
                format.number("SKIPROWS"),
                "ragged",
                file.isDelimited() || format.is("LINESEQUENTIAL") ? true : null,
                "empty-rows",
                layout.size() == 1 && (file.isDelimited() || format.is("LINESEQUENTIAL")) ? "keep" : null,
                "columns",
                columns));
        return source;
    }
}
