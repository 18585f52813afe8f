package dev.pawl.spi;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A key of the YAML, declared once. Reading, validation and the JSON Schema all come from this.
 *
 * @param schema the JSON Schema of its values, as maps, lists and scalars
 * @param reader gives a value that can be compared with {@code equals}
 * @param neutral the values that ask for nothing, so that a format which lacks the key need not refuse them
 */
public record Key<T>(
        String name, String description, Map<String, Object> schema, Function<Given, T> reader, Predicate<T> neutral) {
    public static Key<String> text(String name, String description) {
        return of(name, description, "type", List.of("string", "number", "boolean"), Given::text);
    }

    public static Key<SecretFile> secretFile(String name, String description) {
        return text(name, description).readBy(given -> new SecretFile(given.text()));
    }

    public static Key<Boolean> flag(String name, String description) {
        return of(name, description, "type", "boolean", Given::flag);
    }

    public static Key<Integer> number(String name, String description, int least, int most) {
        return new Key<>(
                name,
                description,
                Map.of("type", "integer", "minimum", least, "maximum", most),
                given -> given.integer(least, most),
                value -> false);
    }

    public static Key<String> word(String name, String description, String... words) {
        return of(name, description, "enum", List.of(words), given -> given.oneOf(List.of(words)));
    }

    /** Its words are the constants' names in lower case, with hyphens. */
    public static <E extends Enum<E>> Key<E> choice(String name, String description, Class<E> type) {
        List<String> words = Stream.of(type.getEnumConstants())
                .map(each -> each.name().toLowerCase(Locale.ROOT).replace('_', '-'))
                .toList();
        return of(
                name, description, "enum", words, given -> type.getEnumConstants()[words.indexOf(given.oneOf(words))]);
    }

    public static Key<Map<String, String>> settings(String name, String description) {
        return of(name, description, "type", "object", Given::settings);
    }

    /** The same key, with its own way to read and check a value. */
    public <U> Key<U> readBy(Function<Given, U> own) {
        return new Key<>(name, description, schema, own, value -> false);
    }

    /** Has a fault in the value reported, where only its text is kept. */
    @SuppressWarnings("ReturnValueIgnored")
    public void check(Given value) {
        reader.apply(value);
    }

    public Key<T> neutralIf(Predicate<T> asksNothing) {
        return new Key<>(name, description, schema, reader, asksNothing);
    }

    private static <T> Key<T> of(
            String name, String description, String keyword, Object allowed, Function<Given, T> reader) {
        return new Key<>(name, description, Map.of(keyword, allowed), reader, value -> false);
    }
}
