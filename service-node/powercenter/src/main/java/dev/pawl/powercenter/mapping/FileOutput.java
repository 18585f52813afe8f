package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.DateSql;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.RowFailures;
import dev.pawl.powercenter.sql.Scalar;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Writes a flat file as PowerCenter does. SQL makes each field's text, so the file's writer changes nothing. */
final class FileOutput {
    private final Pipeline pipeline;
    private final MappingInstance node;
    private final Attributes settings;
    private final FlatFile file;

    FileOutput(Pipeline pipeline, MappingInstance node) {
        this.pipeline = pipeline;
        this.node = node;
        this.settings = node.settings();
        this.file = new FlatFile(node);
    }

    Map<String, Object> target() {
        settings.refuse("Header Command", "Footer Command");
        if (settings.says("Output Type", "command")
                || node.ports().stream().anyMatch(field -> field.is("ISFILENAMEFIELD"))) {
            throw new Unconvertible("it writes to a command, or to files that its rows name");
        }
        StepWriter step = pipeline.open(node, node.ports(), Optional.empty(), (each, field, value) -> value);
        Combining.requireInserts(step);
        boolean header = settings.says("Header Options", "field names");
        List<String> items = new ArrayList<>();
        StringBuilder title = new StringBuilder();
        for (Element field : node.ports()) {
            step.convert().failures().at(field.name());
            Scalar text = text(step.convert(), step.port(field.name()), field);
            String name = (header && items.isEmpty() ? "#" : "") + field.name();
            if (file.isDelimited()) {
                boolean quoted = !file.quote().isEmpty() && PortType.of(field).is(PortType.Kind.TEXT);
                String quote = Scalar.literal(file.quote());
                items.add(Scalar.alias(
                        quoted ? quote + " || " + text.operand() + " || " + quote : text.sql(), Scalar.name(name)));
            } else {
                items.add(padded(step.convert().failures(), text, field));
                title.append((name + " ".repeat(file.width(field))), 0, file.width(field));
            }
        }
        if (!file.isDelimited()) {
            items = List.of("concat(\n" + String.join(",\n", items) + ") AS "
                    + Scalar.name(header ? title.toString() : "line"));
        }
        String name = settings.get("Output filename");
        MappingContext context = pipeline.draft().context();
        return YamlTree.map(
                "file",
                context.path(
                        settings.get("Output file directory"),
                        name.isEmpty() ? node.name().toLowerCase(Locale.ROOT) + ".out" : name),
                "format",
                "csv",
                "delimiter",
                file.isDelimited() ? file.delimiter() : null,
                "quote",
                "none",
                "encoding",
                file.encoding(),
                "header",
                header,
                "append",
                settings.is("Append if Exists") ? true : null,
                "sql",
                step.select(items, "", "ORDER BY " + RowSet.ORDER));
    }

    /** A number is rounded to its field's scale, and a string is cut to its field's precision. */
    private Scalar text(Conversions convert, Scalar value, Element field) {
        PortType type = PortType.of(field);
        if (value.type().is(PortType.Kind.NULL) || !(type.isNumber() || type.is(PortType.Kind.TIME))) {
            return convert.to(value, type.is(PortType.Kind.TEXT) ? type : PortType.TEXT);
        }
        if (type.is(PortType.Kind.TIME)) {
            return DateSql.format(convert.time(value), file.dateFormat(field));
        }
        int scale = field.number("SCALE");
        boolean asItIs =
                scale == 0 && (type.is(PortType.Kind.DOUBLE) || value.type().is(PortType.Kind.INTEGER));
        Scalar text = convert.text(asItIs ? convert.number(value) : TargetWriter.number(convert, value, scale));
        if (!file.thousandsSeparator().isEmpty()) {
            return Scalar.call(
                    PortType.TEXT,
                    "pc_grouped",
                    text,
                    Scalar.literal(file.thousandsSeparator()),
                    Scalar.literal(file.decimalSeparator()));
        }
        return file.decimalSeparator().equals(".") ? text : Scalar.call(PortType.TEXT, "replace", text, "'.'", "','");
    }

    private String padded(RowFailures failures, Scalar text, Element field) {
        int width = file.width(field);
        boolean number = PortType.of(field).isNumber();
        if (number) {
            failures.add("length(" + text + ") > " + width, "wider than its field");
        }
        String nothing = Scalar.literal(file.nullField(width));
        return number
                ? "coalesce(lpad(" + text + ", " + width + ", ' '), rpad(" + nothing + ", " + width + ", ' '))"
                : "rpad(coalesce(" + text + ", " + nothing + "), " + width + ", ' ')";
    }
}
