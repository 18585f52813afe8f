package dev.pawl.spi;

import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The values that were given for connectors' keys, by the keys' names. */
public record Options(Map<String, Object> values) {
    public static final Options NONE = new Options(Map.of());

    /** A name has one key, and so the value is what that key's reader gave. */
    @SuppressWarnings("unchecked")
    public <T> Optional<T> get(Key<T> key) {
        return Optional.ofNullable((T) values.get(key.name()));
    }

    /** Whether the key has a value that asks for something. */
    public <T> boolean asks(Key<T> key) {
        return get(key).filter(key.neutral().negate()).isPresent();
    }

    public <T> Options with(Key<T> key, T value) {
        Map<String, Object> more = new TreeMap<>(values);
        more.put(key.name(), value);
        return new Options(Collections.unmodifiableMap(more));
    }
}
