package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * Reads a VSAM source or a PowerExchange sequential file, by a copybook that is written from its definition. An item
 * that the mapping does not use is filler, so that a bad value in it costs no record.
 */
final class CobolInput {
    private final SessionDraft draft;
    private final MappingInstance source;
    private final List<String> lines = new ArrayList<>();
    private final Set<String> wanted = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

    CobolInput(SessionDraft draft, MappingInstance source) {
        this.draft = draft;
        this.source = source;
    }

    /**
     * Adds the file as a source, and begins a step that has these fields.
     *
     * @param occurs how often each occurs; 0 if it is in no table
     * @param values gets each field's value, or one for each occurrence
     */
    StepWriter read(
            MappingInstance reader,
            List<String> fields,
            Map<String, Integer> occurs,
            Map<String, List<Scalar>> values) {
        wanted.addAll(fields);
        Element layout = source.flatFile();
        List<Element> top = source.definition().ordered("SOURCEFIELD", "FIELDNUMBER");
        lines.add("01 PAWL-RECORD.");
        int length = items(top, 2, true);
        if (layout.number("SKIPROWS") > 0) {
            throw new Unconvertible("it skips the first records of a COBOL file");
        }
        Selection selection = new Selection(draft.context().operation());
        StepWriter step = new StepWriter(draft, reader, selection.rows(), Set.of());
        Map<String, String> columns = new LinkedHashMap<>(Map.of("_unused", "VARCHAR"));
        for (String name : wanted) {
            Element field = source.port(name);
            int count = occurs.getOrDefault(name, 0);
            List<Scalar> each = IntStream.rangeClosed(count < 2 ? 0 : 1, count < 2 ? 0 : count)
                    .mapToObj(at -> item(field).replace('-', '_') + (at == 0 ? "" : "_" + at))
                    .map(column -> {
                        columns.put(column, type(field).sql());
                        return selection.add(column.substring("F_".length()), value(Scalar.name(column), field));
                    })
                    .toList();
            each.forEach(step::show);
            values.put(name, each);
        }
        Map<String, Object> keys = new FileLocation(draft, source).input(reader);
        if (!layout.exists()) {
            draft.context()
                    .note("the data map of " + source.name()
                            + " is not in the export, so its records are taken to be fixed and in IBM037; check both");
        }
        keys.putAll(YamlTree.map(
                "format",
                "cobol",
                "encoding",
                layout.exists() ? FlatFile.encoding(layout.get("CODEPAGE")) : "IBM037",
                "record-format",
                layout.is("LINESEQUENTIAL") ? "lines" : null,
                "record-length",
                layout.is("LINESEQUENTIAL") ? null : length + layout.number("PADBYTES"),
                "binary-size",
                lines.stream().anyMatch(line -> line.contains(" COMP."))
                                && !source.definition().get("IBMCOMP").equals("NO")
                        ? "2-4-8"
                        : null,
                "null-character",
                layout.get("NULL_CHARACTER").isBlank()
                                || layout.get("NULLCHARTYPE").equals("BINARY")
                        ? null
                        : FlatFile.nullField(layout, 1),
                "copybook",
                String.join("\n", lines) + "\n"));
        step.startFrom(StepWriter.select(selection.items("row_number() OVER ()")) + "\nFROM "
                + draft.source(source.name() + "_source", keys, columns));
        return step;
    }

    /** PowerCenter keeps a text's blanks, which Pawl's reader drops. */
    private Scalar value(String column, Element field) {
        if (!type(field).is(PortType.Kind.TEXT)) {
            return Scalar.of(column, type(field)).cast(type(field));
        }
        int width = size(field);
        String text = "coalesce(" + column + ", '')";
        String padded = source.flatFile().is("STRIPTRAILINGBLANKS") ? text : "rpad(" + text + ", " + width + ", ' ')";
        return Scalar.of(
                !source.flatFile().exists()
                        ? padded
                        : "CASE WHEN " + text + " <> "
                                + Scalar.literal(FlatFile.nullField(source.flatFile(), width)
                                        .stripTrailing()) + " THEN " + padded + " END",
                PortType.text(width));
    }

    private static PortType type(Element field) {
        PortType type = PortType.of(field);
        return type.is(PortType.Kind.INTEGER) || type.is(PortType.Kind.DECIMAL) ? PortType.decimal(type.scale()) : type;
    }

    /** Writes the items of one level, and gives their length. Records at the top share their bytes. */
    private int items(List<Element> fields, int level, boolean top) {
        int length = 0;
        int last = 0;
        Element base = Element.NONE;
        for (Element field : fields) {
            boolean redefines = base.exists()
                    && (!(field.get("REDEFINES").isEmpty()
                                    || field.get("REDEFINES").equalsIgnoreCase(field.name()))
                            || (top && field.number("LEVEL") == 1));
            String offset = Attributes.of(field).get("base_fld_offset");
            if (!offset.isEmpty() && !offset.equals(Integer.toString(length))) {
                throw new Unconvertible("its field " + field.name() + " does not start where the one before it ends");
            }
            String head = "  ".repeat(level - 1)
                    + "%02d %s".formatted(level, item(field))
                    + (redefines ? " REDEFINES " + item(base) : "")
                    + (field.number("OCCURS") > 1 ? " OCCURS " + field.number("OCCURS") : "");
            int size;
            if (field.first("SOURCEFIELD").exists()) {
                lines.add(head + ".");
                size = items(field.ordered("SOURCEFIELD", "FIELDNUMBER"), level + 1, false);
            } else {
                size = size(field);
                lines.add(head + " " + (wanted.contains(field.name()) ? picture(field) : "PIC X(" + size + ")") + ".");
            }
            if (redefines) {
                draft.context()
                        .note("where the bytes of " + source.name()
                                + " do not fit a redefined item, its ports are NULL; give the source"
                                + " redefines: to have such records rejected");
            }
            size *= Math.max(1, field.number("OCCURS"));
            length += redefines ? Math.max(0, size - last) : size;
            last = redefines ? Math.max(size, last) : size;
            base = redefines ? base : field;
        }
        return length;
    }

    /** A name that COBOL allows and does not reserve. */
    private static String item(Element field) {
        return "F-" + field.name().replaceAll("[^A-Za-z0-9]", "-").replaceFirst("-$", "-X");
    }

    private static int size(Element field) {
        int digits = field.number("PRECISION");
        return field.number("PHYSICALLENGTH") > 0
                ? field.number("PHYSICALLENGTH")
                : field.get("DATATYPE").endsWith("PACKED") ? digits / 2 + 1 : digits;
    }

    private static String picture(Element field) {
        String type = field.get("DATATYPE");
        if (PortType.of(field).is(PortType.Kind.TEXT)) {
            return "PIC X(" + size(field) + ")";
        }
        if (type.matches("U?(ZONED|PACKED)")) {
            int scale = field.number("SCALE");
            int whole = field.number("PRECISION") - scale;
            return "PIC " + (type.startsWith("U") ? "" : "S") + (whole > 0 ? "9(" + whole + ")" : "")
                    + (scale > 0 ? "V9(" + scale + ")" : "") + (type.endsWith("PACKED") ? " COMP-3" : "");
        }
        String usage = field.get("USAGE");
        String flags = field.get("USAGE_FLAGS");
        String picture = field.get("PICTURETEXT");
        if (!usage.matches("|DISPLAY|COMP(-[1235])?")
                || !(picture.matches("[SVP9()\\d]+") || usage.matches("COMP-[12]"))) {
            throw new Unconvertible("its field " + field.name() + " has the picture " + picture + " " + usage
                    + ", which is not converted");
        }
        boolean separate = picture.startsWith("S") && size(field) > field.number("PRECISION");
        boolean leading = picture.startsWith("S") && !flags.isEmpty() && !flags.contains("TRAILING");
        return usage.matches("COMP-[12]")
                ? usage
                : "PIC " + picture
                        + (usage.startsWith("COMP")
                                ? " " + usage
                                : leading || separate
                                        ? " SIGN " + (leading ? "LEADING" : "TRAILING") + (separate ? " SEPARATE" : "")
                                        : "");
    }
}
