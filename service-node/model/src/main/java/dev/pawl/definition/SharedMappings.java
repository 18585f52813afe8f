package dev.pawl.definition;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Writes the files that start with {@code mapping:} into the sessions that use them, whole or as steps. */
record SharedMappings(ReusableFiles files) {
    private static final int MOST_NESTED = 10;
    private static final String USE = "use";
    private static final String STEPS = "steps";
    private static final List<String> BY_NAME = List.of("sources", "macros", STEPS, "checks", "rejects", "set");

    Yaml writtenOut(Yaml session) {
        return session.isMap() ? session.holding(withSteps(keys(session, 0), 0)) : session;
    }

    /** Its own keys, laid over those of the mapping that it uses. */
    private Map<String, Yaml> keys(Yaml own, int depth) {
        Map<String, Yaml> written = byName(own);
        Map<String, Yaml> keys = used(written.remove(USE), depth);
        written.forEach((key, value) -> keys.merge(key, value, (shared, given) -> {
            if (!BY_NAME.contains(key)) {
                return given;
            }
            Map<String, Yaml> entries = byName(shared);
            byName(given)
                    .forEach((name, entry) -> entries.merge(
                            name, entry, key.equals("sources") ? SharedMappings::source : (first, second) -> second));
            return given.holding(entries);
        }));
        return keys;
    }

    /** The session's keys over the mapping's, unless it reads from another kind of place. */
    private static Yaml source(Yaml shared, Yaml own) {
        if (!shared.isMap() || !own.isMap()) {
            return own;
        }
        Map<String, Yaml> keys = byName(shared);
        if (byName(own).keySet().stream()
                .anyMatch(key -> SessionReader.ORIGINS.contains(key) && !keys.containsKey(key))) {
            return own;
        }
        keys.putAll(byName(own));
        return own.holding(keys);
    }

    private Map<String, Yaml> used(@Nullable Yaml name, int depth) {
        if (name != null && depth == MOST_NESTED) {
            name.error("mappings use each other in a cycle, or more than " + MOST_NESTED + " deep");
        }
        Map<String, Yaml> keys = Optional.ofNullable(name)
                .filter(given -> depth < MOST_NESTED)
                .flatMap(files::use)
                .map(file -> keys(file, depth + 1))
                .orElseGet(LinkedHashMap::new);
        keys.keySet().removeAll(List.of("mapping", "description"));
        return keys;
    }

    /** A step that uses a mapping gives way to that one's steps, and brings its other queries and its sources. */
    private Map<String, Yaml> withSteps(Map<String, Yaml> keys, int depth) {
        Yaml written = keys.get(STEPS);
        if (written == null || !written.isMap()) {
            return keys;
        }
        Map<String, Yaml> steps = new LinkedHashMap<>();
        for (Yaml step : written.entries()) {
            if (!step.isMap() || !byName(step).containsKey(USE)) {
                add(steps, step, step);
                continue;
            }
            withSteps(keys(step, depth), depth + 1).forEach((key, part) -> {
                if (!BY_NAME.contains(key)) {
                    step.error("a mapping that is used as a step has only " + String.join(", ", BY_NAME) + ", and no "
                            + key);
                    return;
                }
                Map<String, Yaml> entries = key.equals(STEPS)
                        ? steps
                        : keys.containsKey(key) ? byName(keys.get(key)) : new LinkedHashMap<>();
                // The session's own source or macro of that name is meant to stand in.
                part.entries().stream()
                        .filter(each -> !(key.matches("sources|macros") && entries.containsKey(each.key())))
                        .forEach(each -> add(entries, each, step));
                keys.put(key, part.holding(entries));
            });
        }
        keys.put(STEPS, written.holding(steps));
        return keys;
    }

    private static void add(Map<String, Yaml> entries, Yaml entry, Yaml cause) {
        Yaml other = entries.putIfAbsent(entry.key(), entry);
        if (other != null) {
            cause.error(entry.key() + " is both in " + other.place().file() + " and in "
                    + entry.place().file() + "; rename one");
        }
    }

    private static Map<String, Yaml> byName(Yaml map) {
        Map<String, Yaml> entries = new LinkedHashMap<>();
        map.entries().forEach(each -> entries.put(each.key(), each));
        return entries;
    }
}
