package dev.pawl.hub;

import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The types and operations of protocol.txt. */
final class Protocol {
    static final String NAMESPACE = "http://www.informatica.com/wsh";

    record Member(String name, String type, boolean nillable, boolean repeats) {}

    /** @param service empty for one that both have */
    record Type(String service, String name, List<Member> members, List<String> words) {}

    record Method(String service, String name, String request, String reply) {
        /** That of its request. Its reply's ends in Return. */
        String element() {
            return Character.toUpperCase(name.charAt(0)) + name.substring(1);
        }
    }

    static final Protocol ALL = new Protocol();

    final Map<String, Type> types = new LinkedHashMap<>();
    final Map<String, Method> methods = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    private Protocol() {
        String service = "";
        for (String line : text().replace("\n ", " ")
                .lines()
                .filter(each -> !each.isEmpty() && !each.startsWith("#"))
                .toList()) {
            List<String> words = List.of(line.split(" +"));
            List<String> rest = words.subList(2, words.size());
            String name = words.get(1);
            switch (words.get(0)) {
                case "service" -> service = name;
                case "call" -> methods.put(name, new Method(service, name, rest.get(0), rest.get(1)));
                case "enum" -> types.put(name, new Type(service, name, List.of(), rest));
                default ->
                    types.put(
                            name,
                            new Type(
                                    service,
                                    name,
                                    rest.stream().map(Protocol::member).toList(),
                                    List.of()));
            }
        }
    }

    private static Member member(String word) {
        String[] parts = word.replaceFirst("[!*]$", "").split(":", 2);
        return new Member(
                parts[0], parts.length > 1 ? parts[1] : "string", !word.matches(".*[!*]"), word.endsWith("*"));
    }

    private static String text() {
        try {
            return Resources.toString(Resources.getResource(Protocol.class, "protocol.txt"), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
