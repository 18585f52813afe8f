package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.DateSql;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.RowFailures;
import dev.pawl.powercenter.sql.Scalar;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Writes a flat file as PowerCenter does. SQL makes each field's text, so the file's writer changes nothing. */
final class FileOutput {
    private static final String FILE = "_file";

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

        StepWriter step = pipeline.open(node, node.ports(), Optional.empty(), (each, field, value) -> value);
        Combining.requireInserts(step);
        boolean header = settings.says("Header Options", "field names");
        List<String> items = new ArrayList<>();
        StringBuilder title = new StringBuilder();
        MappingContext context = pipeline.draft().context();
        String hash = context.settings().property("RemoveOutputHeaderHash").matches("(?i)yes|true|1") ? "" : "#";
        Map<Boolean, List<Element>> fields =
                node.ports().stream().collect(Collectors.partitioningBy(field -> field.is("ISFILENAMEFIELD")));
        for (Element field : fields.getOrDefault(false, List.of())) {
            step.convert().failures().at(field.name());
            Scalar text = text(step.convert(), step.port(field.name()), field);
            String name = (header && items.isEmpty() ? hash : "") + field.name();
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
            items = new ArrayList<>(List.of("concat(\n" + String.join(",\n", items) + ") AS "
                    + Scalar.name(header ? title.toString() : "line")));
        }
        Optional<Element> naming = fields.getOrDefault(true, List.of()).stream()
                .filter(field -> node.input(field).isPresent())
                .findFirst();
        FileLocation location = new FileLocation(pipeline.draft(), node);
        Map<String, Object> target = naming.isPresent() ? location.outputDirectory() : location.output();
        String clauses = naming.isPresent() ? nameFiles(step, naming.get(), items) : "";
        target.putAll(YamlTree.map(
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
                "line-end",
                settings.says("Line Endings", "cr") || settings.says("Line Endings", "windows") ? "crlf" : null,
                "append",
                settings.is("Append if Exists") ? true : null,
                "create",
                settings.like("Create .*Directory.*").equalsIgnoreCase("YES") ? true : null,
                "file-name-column",
                naming.isPresent() ? FILE : null,
                "first-lines",
                settings.says("Header Options", "command") ? headerLines(location) : null,
                "sql",
                step.target(items, clauses)));
        if (settings.is("Append if Exists") && (header || settings.says("Header Options", "command"))) {
            context.note("the header of " + node.name()
                    + " is written only when its file is new; PowerCenter repeats it in each run");
        }
        if (!settings.get("Footer Command").isEmpty()) {
            location.addFooter(target);
        }
        return target;
    }

    /**
     * Each transaction goes to the file that its first row names, and replaces what an earlier one wrote there.
     *
     * @return the clause that leaves those earlier rows out
     */
    private String nameFiles(StepWriter step, Element field, List<String> items) {
        step.settle();
        String transaction = step.rows().transaction();
        Scalar name = step.keep(
                FILE,
                Scalar.of(
                        "first_value(" + step.convert().text(step.port(field.name())) + ") "
                                + step.window(transaction.isEmpty() ? List.of() : List.of(transaction)),
                        PortType.TEXT));
        step.convert()
                .failures()
                .abort(
                        "NOT regexp_full_match(coalesce(" + name + ", ''), '[^./][^/]*')",
                        "a file name for " + node.name() + " is empty, starts with a dot or has a directory");
        items.add(Scalar.alias(name.sql(), FILE));
        return transaction.isEmpty() || settings.is("Append if Exists")
                ? ""
                : "QUALIFY %1$s = max(%1$s) OVER (PARTITION BY %2$s)".formatted(transaction, name);
    }

    private String headerLines(FileLocation location) {
        return "FROM "
                + pipeline.draft()
                        .source(
                                node.name() + "_header",
                                YamlTree.map(
                                        "file",
                                        location.outputOf("Header Command", "header"),
                                        "format",
                                        "fixed",
                                        "trim",
                                        false,
                                        "encoding",
                                        file.encoding(),
                                        "header",
                                        false,
                                        "ragged",
                                        true,
                                        "allow-empty",
                                        true,
                                        "empty-rows",
                                        "keep",
                                        "columns",
                                        YamlTree.map("line", YamlTree.map("width", FileInput.MAX_LINE))));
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
