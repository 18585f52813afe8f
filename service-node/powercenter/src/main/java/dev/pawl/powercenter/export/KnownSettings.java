package dev.pawl.powercenter.export;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds the settings in an export that the importer neither honours nor knows to be harmless. The list is
 * known-settings.txt.
 */
public final class KnownSettings {
    private static final Set<String> NAMED = Set.of("ATTRIBUTE", "TABLEATTRIBUTE", "INITPROP");
    private static final Pattern OFF = Pattern.compile("(?i)|no|false|0|none|disabled");

    /** @param values those that are harmless; any, if it is honoured */
    record Rule(boolean honoured, Pattern names, Pattern values) {}

    static final List<Rule> RULES = read();

    private final Map<String, List<Rule>> byName = new HashMap<>();
    private final Map<Element, Set<String>> found = new IdentityHashMap<>();

    /** Each as NAME = VALUE. Tasks inside a workflow or a worklet are left out. */
    public Set<String> unknownIn(Element object) {
        return found.computeIfAbsent(object, top -> {
            Set<String> unknown = new LinkedHashSet<>();
            look(top, unknown);
            return unknown;
        });
    }

    private void look(Element element, Set<String> unknown) {
        if (NAMED.contains(element.tag())) {
            judge(element.name(), element.get("VALUE"), unknown);
            if (element.name().equals("Custom Properties")) {
                Splitter.on(';')
                        .trimResults()
                        .omitEmptyStrings()
                        .split(element.get("VALUE"))
                        .forEach(each -> judge(
                                each.replaceFirst("(?s)\\s*=.*", ""), each.replaceFirst("^[^=]*=\\s*", ""), unknown));
            }
        } else if (element.tag().equals("METADATAEXTENSION")) {
            // Those of users and of other tools are notes. A transformation's own are settings.
            if (element.get("VENDORNAME").equalsIgnoreCase("INFORMATICA")
                    && !element.get("DOMAINNAME").matches("(?i).*user.*")) {
                judge(element.name(), element.get("VALUE"), unknown);
            }
        } else {
            element.attributes().forEach(name -> judge(element.tag() + "." + name, element.get(name), unknown));
            element.children().stream()
                    .filter(child -> !child.tag().matches("SESSION|WORKLET|TASKINSTANCE|MAPPING")
                            && !(element.tag().equals("MAPPING") && child.tag().equals("TRANSFORMATION")))
                    .forEach(child -> look(child, unknown));
        }
    }

    private void judge(String name, String value, Set<String> unknown) {
        List<Rule> rules = byName.computeIfAbsent(
                name,
                absent -> RULES.stream()
                        .filter(rule -> rule.names().matcher(name).matches())
                        .toList());
        if (rules.isEmpty()
                ? !OFF.matcher(value.strip()).matches()
                : rules.stream()
                        .noneMatch(rule -> rule.values().matcher(value.strip()).matches())) {
            unknown.add(name + " = "
                    + (name.matches("(?i).*(password|secret|key).*")
                            ? "***"
                            : Ascii.truncate(value.strip().replaceAll("\\s+", " "), 60, "...")));
        }
    }

    private static List<Rule> read() {
        try {
            List<Rule> rules = new ArrayList<>();
            boolean honoured = false;
            for (String line : Resources.readLines(
                    Resources.getResource(KnownSettings.class, "known-settings.txt"), StandardCharsets.UTF_8)) {
                if (line.startsWith("# ")) {
                    honoured = line.startsWith("# Honoured");
                } else if (!line.isBlank()) {
                    for (String entry : Splitter.on("; ").trimResults().split(line)) {
                        String[] parts = entry.split(" = ", 2);
                        rules.add(new Rule(
                                honoured,
                                Pattern.compile("(?i)" + parts[0]),
                                Pattern.compile("(?is)" + (parts.length > 1 ? "|" + parts[1] : ".*"))));
                    }
                }
            }
            return rules;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
