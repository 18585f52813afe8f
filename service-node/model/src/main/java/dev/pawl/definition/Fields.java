package dev.pawl.definition;

import dev.pawl.spi.Key;
import dev.pawl.spi.Options;
import dev.pawl.spi.Place;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A YAML map with fixed keys. A key is known by being asked for, so a reader asks for all of its keys every time. */
final class Fields {
    private final String what;
    private final Yaml map;
    private final Map<String, Yaml> entries;
    private final boolean malformed;
    private final Set<String> known = new LinkedHashSet<>();
    private final List<String> lacking = new ArrayList<>();

    Fields(String what, Yaml map, Map<String, Yaml> entries, boolean malformed) {
        this.what = what;
        this.map = map;
        this.entries = entries;
        this.malformed = malformed;
    }

    Place place() {
        return map.place();
    }

    void error(String message) {
        map.error(message);
    }

    /** Looks without making the key known. */
    boolean has(String key) {
        return entries.containsKey(key);
    }

    Optional<Yaml> find(String key) {
        known.add(key);
        return Optional.ofNullable(entries.get(key));
    }

    /** A key that is not offered to users: it is read only to explain why it is wrong. */
    void refuse(String key, Function<Yaml, String> reason) {
        if (has(key)) {
            find(key).ifPresent(value -> value.error(reason.apply(value)));
        }
    }

    Yaml require(String key) {
        return oneOf(key);
    }

    /**
     * The value of whichever of these keys is given. Exactly one must be; otherwise it is a stand-in with the first.
     */
    Yaml oneOf(String... keys) {
        List<Yaml> given = new ArrayList<>(1);
        for (String key : keys) {
            find(key).ifPresent(given::add);
        }
        if (given.isEmpty()) {
            lacking.add(what + " needs " + (keys.length > 1 ? "one of " : "") + String.join(", ", keys));
            return map.missing(keys[0]);
        }
        if (given.size() > 1) {
            given.get(1)
                    .error(what + " takes either " + given.get(0).key() + " or "
                            + given.get(1).key() + ", not both");
        }
        return given.get(0);
    }

    /** Empty if it has none. */
    String description() {
        return Objects.requireNonNullElse(text("description"), "").strip();
    }

    @Nullable
    String text(String key) {
        return find(key).map(Yaml::text).orElse(null);
    }

    boolean flag(String key, boolean otherwise) {
        return find(key).map(Yaml::flag).orElse(otherwise);
    }

    <E extends Enum<E>> E choice(String key, E otherwise) {
        return find(key)
                .map(value -> value.choice(otherwise.getDeclaringClass()))
                .orElse(otherwise);
    }

    <T> List<T> list(String key, Function<Yaml, T> reader) {
        return find(key).map(Yaml::items).orElse(List.of()).stream().map(reader).toList();
    }

    <T> List<T> entries(String key, Function<Yaml, T> reader) {
        return find(key).map(Yaml::entries).orElse(List.of()).stream()
                .map(reader)
                .toList();
    }

    /** The values of connectors' keys. */
    Options options(List<Key<?>> keys) {
        Options options = Options.NONE;
        for (Key<?> key : keys) {
            options = with(options, key);
        }
        return options;
    }

    private <T> Options with(Options options, Key<T> key) {
        return find(key.name())
                .map(value -> options.with(key, key.reader().apply(value)))
                .orElse(options);
    }

    /** Reads a nested map whose keys are all optional, whether it is there or not. */
    <T> T section(String key, Function<Fields, T> reader) {
        return find(key).orElseGet(() -> map.missing(key)).fields(key, reader);
    }

    /** A missing key is reported only when no key is unknown: a misspelling is one fault, not two. */
    void finish() {
        boolean explained = malformed;
        for (Yaml entry : entries.values()) {
            if (!known.contains(entry.key())) {
                explained = true;
                if (entry.isNull() && entry.place().line() == place().line()) {
                    entry.error(what + " has a key with no value; inside { }, put quotes around a value with a comma");
                } else {
                    entry.unknown(what + " has no key " + entry.key(), entry.key(), known);
                }
            }
        }
        if (!explained) {
            lacking.forEach(map::error);
        }
    }
}
