package dev.pawl.powercenter.workflow;

import com.google.common.collect.Maps;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingGraph;
import dev.pawl.powercenter.mapping.YamlTree;
import dev.pawl.powercenter.sql.UniqueNames;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A folder's mappings and mapplets, each in a file of its own. A session keeps only what it says differently. Where its
 * settings change the steps, the mapping gets a second file.
 */
public final class MappingFiles {
    private static final List<String> QUERIES = List.of("macros", "steps", "checks", "rejects", "set");
    private static final String SOURCES = "sources";
    private static final String STEPS = "steps";

    private final UniqueNames names;
    private final Map<String, Map<String, Object>> files = new LinkedHashMap<>();
    /** The names of the files for each mapping or mapplet. */
    private final Map<String, List<String>> variants = new HashMap<>();

    public MappingFiles(UniqueNames names) {
        this.names = names;
    }

    public Map<String, Map<String, Object>> files() {
        return files;
    }

    /** Gives what stands for the session in its workflow. */
    Map<String, Object> share(MappingGraph graph, Map<String, Object> session) {
        graph.mapplets().forEach((instance, mapplet) -> shareMapplet(instance, mapplet, session));
        return use(graph.mapping().element(), session);
    }

    /** Its steps are named after its instance. They can be moved if no other step stands between them. */
    private void shareMapplet(String instance, Element mapplet, Map<String, Object> session) {
        String prefix = UniqueNames.plain(instance + ".");
        List<String> all = List.copyOf(section(session, STEPS).keySet());
        int last = IntStream.range(0, all.size())
                .filter(at -> all.get(at).startsWith(prefix))
                .max()
                .orElse(-1);
        int first = last + 1;
        while (first > 0
                && all.get(first - 1).startsWith(prefix)
                && !section(section(session, STEPS), all.get(first - 1)).containsKey("use")) {
            first--;
        }
        List<String> own = all.subList(first, last + 1);
        if (own.isEmpty() || all.contains(instance)) {
            return;
        }
        Map<String, Object> body = new LinkedHashMap<>();
        Map<String, Object> sources = taken(session, SOURCES, name -> name.startsWith(prefix));
        body.put(SOURCES, sources);
        Stream.of(STEPS, "checks", "rejects").forEach(key -> body.put(key, taken(session, key, own::contains)));
        body.values().removeIf(Map.of()::equals);
        Map<String, Object> use = use(mapplet, body);
        Map<String, Object> steps = new LinkedHashMap<>();
        all.forEach(name -> steps.put(
                own.contains(name) ? instance : name,
                own.contains(name) ? use : section(session, STEPS).get(name)));
        session.put(STEPS, steps);
        session.values().removeIf(Map.of()::equals);
    }

    private Map<String, Object> use(Element origin, Map<String, Object> body) {
        List<String> known = variants.computeIfAbsent(origin.tag() + origin.name(), none -> new ArrayList<>());
        String name = known.stream()
                .filter(each -> fits(Objects.requireNonNull(files.get(each)), body))
                .findFirst()
                .orElseGet(() -> {
                    String plain = UniqueNames.plain(origin.name());
                    String taken = names.take(known.isEmpty() && names.isTaken(plain) ? plain + "_mapping" : plain);
                    Map<String, Object> file =
                            YamlTree.map("mapping", taken, "description", YamlTree.description(origin));
                    file.putAll(body);
                    files.put(taken, file);
                    known.add(taken);
                    return taken;
                });
        Map<String, Object> use = YamlTree.map("use", name);
        use.putAll(difference(Objects.requireNonNull(files.get(name)), body, 2));
        return use;
    }

    /** Whether laying keys over the file can give this body. No key can be taken away so. */
    private static boolean fits(Map<String, Object> file, Map<String, Object> body) {
        Map<String, Object> shared = section(file, SOURCES);
        Map<String, Object> own = section(body, SOURCES);
        return file.keySet().stream().allMatch(key -> key.matches("mapping|description") || body.containsKey(key))
                && QUERIES.stream()
                        .allMatch(key -> List.copyOf(section(file, key).entrySet())
                                .equals(List.copyOf(section(body, key).entrySet())))
                && shared.keySet().equals(own.keySet())
                && shared.keySet().stream()
                        .allMatch(name -> section(shared, name)
                                .keySet()
                                .equals(section(own, name).keySet()));
    }

    /** @param depth how far down the sources' keys lie */
    private static Map<String, Object> difference(Map<String, Object> shared, Map<String, Object> own, int depth) {
        Map<String, Object> different = new LinkedHashMap<>();
        own.forEach((key, value) -> {
            // The order of a source's columns counts, and a map's equals ignores it.
            if (!value.toString().equals(String.valueOf(shared.get(key)))) {
                different.put(
                        key,
                        depth == 1 || (depth == 2 && key.equals(SOURCES))
                                ? difference(section(shared, key), section(own, key), depth - 1)
                                : value);
            }
        });
        return different;
    }

    private static Map<String, Object> taken(Map<String, Object> session, String key, Predicate<String> wanted) {
        Map<String, Object> taken = new LinkedHashMap<>(Maps.filterKeys(section(session, key), wanted::test));
        session.computeIfPresent(
                key,
                (unused, all) ->
                        new LinkedHashMap<>(Maps.filterKeys(section(session, key), name -> !wanted.test(name))));
        return taken;
    }

    @SuppressWarnings("unchecked")
    static Map<String, Object> section(Map<String, Object> tree, String key) {
        return tree.get(key) instanceof Map<?, ?> map ? (Map<String, Object>) map : Map.of();
    }
}
