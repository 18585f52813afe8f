package dev.pawl.powercenter.export;

import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The named attributes of an object. Those laid on later override, as a session's override its mapping's. */
public final class Attributes {
    private final Map<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    public static Attributes of(Element... elements) {
        Attributes settings = new Attributes();
        Arrays.stream(elements).forEach(settings::lay);
        return settings;
    }

    void lay(Element element) {
        element.all("CONNECTIONREFERENCE").forEach(this::lay);
        for (Element child : element.children()) {
            if (child.tag().equals("ATTRIBUTE")
                    || child.tag().equals("TABLEATTRIBUTE")
                    || child.tag().equals("METADATAEXTENSION")
                    || child.tag().equals("FIELDATTRIBUTE")
                    || child.tag().equals("TRANSFORMFIELDATTR")
                    || child.tag().equals("INITPROP")) {
                values.put(child.name(), child.get("VALUE"));
            }
        }
    }

    public boolean has(String name) {
        return values.containsKey(name);
    }

    /** Without blanks around it; empty when it is missing. */
    public String get(String name) {
        return values.getOrDefault(name, "").strip();
    }

    public boolean is(String name) {
        return get(name).equalsIgnoreCase("YES") || get(name).equalsIgnoreCase("TRUE");
    }

    /** The first value whose name matches, in any letter case. Adapters spell the same setting in several ways. */
    public String like(String names) {
        return values.keySet().stream()
                .filter(name -> name.matches("(?i)" + names))
                .map(this::get)
                .filter(value -> !value.isEmpty())
                .findFirst()
                .orElse("");
    }

    /** One of a session's custom properties, or empty. */
    public String property(String name) {
        return Stream.of(get("Custom Properties").split(";"))
                .map(each -> each.split("=", 2))
                .filter(pair -> pair.length == 2 && pair[0].strip().equalsIgnoreCase(name))
                .map(pair -> pair[1].strip())
                .findFirst()
                .orElse("");
    }

    /** For a switch that is on unless it is switched off. */
    public boolean isOff(String name) {
        return get(name).equalsIgnoreCase("NO");
    }

    /** Whether a choice holds this word, in any letter case. */
    public boolean says(String name, String word) {
        return get(name).toLowerCase(Locale.ROOT).contains(word);
    }

    public long number(String name, long otherwise) {
        try {
            return get(name).isEmpty() ? otherwise : Long.parseLong(get(name));
        } catch (NumberFormatException e) {
            throw new Unconvertible(name + " is " + get(name) + ", and must be a fixed number");
        }
    }

    /** Refuses these if they have a text or are switched on. */
    public void refuse(String... names) {
        for (String name : names) {
            if (!get(name).isEmpty() && !isOff(name)) {
                throw new Unconvertible("Pawl has nothing like the setting \"" + name + "\"");
            }
        }
    }
}
