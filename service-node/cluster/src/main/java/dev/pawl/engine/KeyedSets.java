package dev.pawl.engine;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Members under keys. A key goes with its last member, so the size follows what is live. */
final class KeyedSets<K, V> {
    private final Map<K, Set<V>> members = new LinkedHashMap<>();

    void set(K key, V member, boolean present) {
        if (present) {
            members.computeIfAbsent(key, absent -> new LinkedHashSet<>()).add(member);
        } else {
            members.computeIfPresent(key, (same, set) -> set.remove(member) && set.isEmpty() ? null : set);
        }
    }

    /** A copy, which stays whole while the caller changes the state. */
    List<V> get(K key) {
        return List.copyOf(members.getOrDefault(key, Set.of()));
    }

    Optional<V> first(K key) {
        return members.getOrDefault(key, Set.of()).stream().findFirst();
    }

    int count(K key) {
        return members.getOrDefault(key, Set.of()).size();
    }

    /** The first member of each key. */
    List<V> firsts() {
        return members.values().stream().map(set -> set.iterator().next()).toList();
    }

    List<V> all() {
        return members.values().stream().flatMap(Set::stream).toList();
    }

    boolean isEmpty() {
        return members.isEmpty();
    }
}
