package dev.pawl.powercenter.export;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** An element of an export. An attribute that is missing reads as empty, which is what PowerCenter means by it. */
public final class Element {
    public static final Element NONE = new Element("", new String[0], List.of());

    /** These differ between two exports of one object. */
    private static final Set<String> INCIDENTAL = Set.of("VERSIONNUMBER", "OBJECTVERSION", "CRCVALUE", "UUID");

    private final String tag;
    /** Names and values in turn. A large export has millions, and a map for each element would not fit. */
    private final String[] attributes;

    private final List<Element> children;

    Element(String tag, String[] attributes, List<Element> children) {
        this.tag = tag;
        this.attributes = attributes;
        this.children = children;
    }

    /** The names of those that have a value. */
    public List<String> attributes() {
        return IntStream.range(0, attributes.length / 2)
                .mapToObj(i -> attributes[2 * i])
                .toList();
    }

    /** A copy with these attributes as the other element has them. */
    Element with(Element other, String... names) {
        return new Element(
                tag,
                Stream.concat(Stream.of(names).flatMap(name -> Stream.of(name, other.get(name))), Stream.of(attributes))
                        .toArray(String[]::new),
                children);
    }

    /** It, and all that is in it. */
    public Stream<Element> descendants() {
        return Stream.concat(Stream.of(this), children.stream().flatMap(Element::descendants));
    }

    public String tag() {
        return tag;
    }

    public String get(String attribute) {
        for (int i = 0; i < attributes.length; i += 2) {
            if (attributes[i].equals(attribute)) {
                return attributes[i + 1];
            }
        }
        return "";
    }

    public String name() {
        return get("NAME");
    }

    public boolean is(String attribute) {
        return get(attribute).equalsIgnoreCase("YES");
    }

    public int number(String attribute) {
        String digits = get(attribute).strip();
        return digits.matches("-?\\d{1,10}") ? (int) Math.min(Integer.MAX_VALUE, Long.parseLong(digits)) : 0;
    }

    public List<Element> children() {
        return children;
    }

    public List<Element> all(String childTag) {
        return children.stream().filter(child -> child.tag.equals(childTag)).toList();
    }

    /** The children with this tag, in the order of one of their numbers. */
    public List<Element> ordered(String childTag, String attribute) {
        return all(childTag).stream()
                .sorted(Comparator.comparingInt(child -> child.number(attribute)))
                .toList();
    }

    /** The first child with this tag, or else {@link #NONE}. */
    public Element first(String childTag) {
        return children.stream()
                .filter(child -> child.tag.equals(childTag))
                .findFirst()
                .orElse(NONE);
    }

    public Optional<Element> named(String childTag, String name) {
        return children.stream()
                .filter(child -> child.tag.equals(childTag) && child.name().equalsIgnoreCase(name))
                .findFirst();
    }

    public boolean exists() {
        return !tag.isEmpty();
    }

    /** The same for two exports of one object, whose children PowerCenter lists in any order. */
    long digest() {
        long sum = tag.hashCode();
        for (int i = 0; i < attributes.length; i += 2) {
            sum += INCIDENTAL.contains(attributes[i])
                    ? 0
                    : mix(((long) attributes[i].hashCode() << 32) + attributes[i + 1].hashCode());
        }
        for (Element child : children) {
            sum += child.digest();
        }
        return mix(sum);
    }

    private static long mix(long value) {
        return Long.rotateLeft(value * 0x9E3779B97F4A7C15L, 29) * 0xBF58476D1CE4E5B9L;
    }
}
