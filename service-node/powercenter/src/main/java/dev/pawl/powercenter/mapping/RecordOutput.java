package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Writes a PowerExchange sequential file of characters and zoned numbers, as lines. */
record RecordOutput(Pipeline pipeline, MappingInstance node) {
    Map<String, Object> target() {
        StepWriter step = pipeline.open(node, node.ports(), Optional.empty(), (each, field, value) -> value);
        Combining.requireInserts(step);
        List<String> parts = new ArrayList<>();
        int end = 0;
        for (Element field : node.ports()) {
            long offset = Attributes.of(field).number("base_fld_offset", end);
            if (offset < end) {
                throw new Unconvertible("its field " + field.name() + " shares its bytes with another");
            }
            if (offset > end) {
                parts.add("repeat(' ', " + (offset - end) + ")");
            }
            step.convert().failures().at(field.name());
            parts.add(text(step, field));
            end = (int) offset + field.number("PRECISION");
        }
        pipeline.draft()
                .context()
                .note("the data map of " + node.name()
                        + " is not in the export. It is written as Latin-1 lines, with NULL as blanks or"
                        + " zeros, and a sign as {A-I or }J-R in the last digit; compare a file");
        Map<String, Object> target = new FileLocation(pipeline.draft(), node).output();
        target.putAll(YamlTree.map(
                "format",
                "fixed",
                "encoding",
                "ISO-8859-1",
                "header",
                false,
                "columns",
                YamlTree.map("line", YamlTree.map("width", end)),
                "sql",
                step.target(List.of("concat(\n" + String.join(",\n", parts) + ") AS line"), "")));
        return target;
    }

    private static String text(StepWriter step, Element field) {
        Conversions convert = step.convert();
        int width = field.number("PRECISION");
        String type = field.get("DATATYPE");
        if (type.equals("CHAR")) {
            return "rpad(coalesce(" + convert.to(step.port(field.name()), PortType.text(width)) + ", ''), " + width
                    + ", ' ')";
        }
        if (!type.matches("U?ZONED")) {
            throw new Unconvertible("its field " + field.name() + " is " + type
                    + ", and only characters and zoned numbers are written");
        }
        Scalar number = step.keep(
                field.name(),
                convert.to(step.port(field.name()), new PortType(PortType.Kind.DECIMAL, width, field.number("SCALE"))));
        String digits = "right(repeat('0', %1$d) || replace(CAST(abs(coalesce(%2$s, 0)) AS VARCHAR), '.', ''), %1$d)"
                .formatted(width, number);
        if (type.equals("ZONED")) {
            return "pc_zoned(" + digits + ", " + number + " < 0)";
        }
        convert.failures().add(number + " < 0", "negative, and its field has no sign");
        return digits;
    }
}
