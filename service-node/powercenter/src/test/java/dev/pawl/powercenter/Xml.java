package dev.pawl.powercenter;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Builds the elements of a test's export. */
public final class Xml {
    private final String tag;
    private final Map<String, String> attributes = new LinkedHashMap<>();
    private final List<Xml> children = new ArrayList<>();

    /** Each attribute is NAME=value. One that starts with @ is a named setting inside the element. */
    Xml(String tag, String... attributes) {
        this.tag = tag;
        with(attributes);
    }

    Xml with(String... more) {
        for (String attribute : more) {
            String[] parts = attribute.split("=", 2);
            if (attribute.startsWith("@")) {
                String kind = tag.matches("TRANSFORMATION|INSTANCE|SOURCE|TARGET") ? "TABLEATTRIBUTE" : "ATTRIBUTE";
                add(new Xml(kind, "NAME=" + parts[0].substring(1), "VALUE=" + parts[1]));
            } else {
                attributes.put(parts[0], parts[1]);
            }
        }
        return this;
    }

    Xml add(Xml... more) {
        children.addAll(List.of(more));
        return this;
    }

    String get(String attribute) {
        return attributes.getOrDefault(attribute, "");
    }

    public static String export(String folder, List<Xml> objects) {
        return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!DOCTYPE POWERMART SYSTEM \"powrmart.dtd\">\n"
                + new Xml("POWERMART")
                        .add(new Xml("REPOSITORY", "NAME=repository")
                                .add(new Xml("FOLDER", "NAME=" + folder).add(objects.toArray(Xml[]::new))));
    }

    @Override
    public String toString() {
        StringBuilder text = new StringBuilder("<" + tag);
        attributes.forEach((name, value) -> text.append(" " + name + " =\""
                + value.replace("&", "&amp;")
                        .replace("<", "&lt;")
                        .replace("\"", "&quot;")
                        .replace("\n", "&#xD;&#xA;") + "\""));
        return text + ">\n" + children.stream().map(Xml::toString).collect(Collectors.joining()) + "</" + tag + ">\n";
    }
}
