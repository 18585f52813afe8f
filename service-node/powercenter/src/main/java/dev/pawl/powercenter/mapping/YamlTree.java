package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Element;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Present;
import org.snakeyaml.engine.v2.api.lowlevel.Serialize;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.common.ScalarStyle;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;

/** YAML as maps, lists and scalars, and its text: short things on one line, and SQL in blocks. */
public final class YamlTree {
    /** Stands for YAML's null, since {@link #map} leaves Java's out. */
    public static final Object NULL = Tag.NULL;

    private static final int ONE_LINE = 80;
    private static final DumpSettings SETTINGS = DumpSettings.builder()
            .setSplitLines(false)
            .setWidth(120)
            .setIndicatorIndent(2)
            .setIndentWithIndicator(true)
            .build();

    private YamlTree() {}

    /** Keys and values in turn. A value that is null or an empty collection is left out. */
    public static Map<String, Object> map(@Nullable Object... entries) {
        Map<String, Object> map = new LinkedHashMap<>();
        for (int i = 0; i < entries.length; i += 2) {
            Object value = entries[i + 1];
            if (value != null && !value.equals(List.of()) && !value.equals(Map.of())) {
                map.put(String.valueOf(entries[i]), value);
            }
        }
        return map;
    }

    /** Puts entries at the top. A key that the map has already keeps its value. */
    public static void prepend(Map<String, Object> map, Map<String, Object> entries) {
        Map<String, Object> own = new LinkedHashMap<>(map);
        map.clear();
        map.putAll(entries);
        map.putAll(own);
    }

    /** Null for an empty text, which {@link #map} then leaves out. */
    public static @Nullable String unlessEmpty(String text) {
        return text.isBlank() ? null : text.strip();
    }

    /** In lines that fit a screen; null if it has none. */
    public static @Nullable String description(Element object) {
        return unlessEmpty(object.get("DESCRIPTION")
                .lines()
                .flatMap(line -> line.isBlank() ? Stream.of("") : SqlLayout.prose(line.replace('\t', ' ')))
                .collect(Collectors.joining("\n")));
    }

    public static String text(Map<String, Object> tree) {
        return new Present(SETTINGS)
                .emitToString(new Serialize(SETTINGS).serializeOne(node(tree)).iterator());
    }

    private static Node node(Object value) {
        if (value instanceof Map<?, ?> map) {
            List<NodeTuple> entries = map.entrySet().stream()
                    .map(each -> new NodeTuple(node(each.getKey()), node(each.getValue())))
                    .toList();
            return new MappingNode(
                    Tag.MAP,
                    entries,
                    style(map, entries.stream().map(NodeTuple::getValueNode).toList()));
        }
        if (value instanceof List<?> list) {
            List<Node> items = list.stream().map(YamlTree::node).toList();
            return new SequenceNode(Tag.SEQ, items, style(list, items));
        }
        return scalar(value);
    }

    private static FlowStyle style(Object collection, List<Node> values) {
        boolean simple = values.stream()
                .allMatch(each ->
                        each instanceof ScalarNode scalar && !scalar.getValue().matches("(?s).*\\s.*"));
        return simple && collection.toString().length() <= ONE_LINE ? FlowStyle.FLOW : FlowStyle.BLOCK;
    }

    private static Node scalar(Object value) {
        if (value.equals(NULL)) {
            return new ScalarNode(Tag.NULL, "null", ScalarStyle.PLAIN);
        }
        if (!(value instanceof String text)) {
            return new ScalarNode(value instanceof Boolean ? Tag.BOOL : Tag.INT, value.toString(), ScalarStyle.PLAIN);
        }
        if (text.contains("\n")) {
            // A block cannot hold a carriage return or a blank at the end of a line.
            return new ScalarNode(Tag.STR, text.replaceAll("[ \\t\\r]++\\n", "\n"), ScalarStyle.LITERAL);
        }
        return new ScalarNode(
                Tag.STR, text, text.isEmpty() || text.equals("~") ? ScalarStyle.DOUBLE_QUOTED : ScalarStyle.PLAIN);
    }
}
