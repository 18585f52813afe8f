package dev.pawl.powercenter;

import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** The named attributes of an object. Those laid on later override, as a session's override its mapping's. */
final class Settings {
    private final Map<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    static Settings of(Element... elements) {
        Settings settings = new Settings();
        Arrays.stream(elements).forEach(settings::lay);
        return settings;
    }

    void lay(Element element) {
        for (Element child : element.children()) {
            if (child.tag().equals("ATTRIBUTE")
                    || child.tag().equals("TABLEATTRIBUTE")
                    || child.tag().equals("METADATAEXTENSION")) {
                values.put(child.name(), child.get("VALUE"));
            }
        }
    }

    boolean has(String name) {
        return values.containsKey(name);
    }

    /** Without blanks around it; empty when it is missing. */
    String get(String name) {
        return values.getOrDefault(name, "").strip();
    }

    boolean is(String name) {
        return get(name).equalsIgnoreCase("YES") || get(name).equalsIgnoreCase("TRUE");
    }

    /** For a switch that is on unless it is switched off. */
    boolean isOff(String name) {
        return get(name).equalsIgnoreCase("NO");
    }

    /** Whether a choice holds this word, in any letter case. */
    boolean says(String name, String word) {
        return get(name).toLowerCase(Locale.ROOT).contains(word);
    }

    long number(String name, long otherwise) {
        try {
            return get(name).isEmpty() ? otherwise : Long.parseLong(get(name));
        } catch (NumberFormatException e) {
            throw new Unconvertible(name + " is " + get(name) + ", and must be a fixed number");
        }
    }

    /** Refuses these if they have a text or are switched on. */
    void refuse(String... names) {
        for (String name : names) {
            if (!get(name).isEmpty() && !isOff(name)) {
                throw new Unconvertible("Pawl has nothing like the setting \"" + name + "\"");
            }
        }
    }
}
