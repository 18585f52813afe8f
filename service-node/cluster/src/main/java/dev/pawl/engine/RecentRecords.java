package dev.pawl.engine;

import com.google.protobuf.MessageLite;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Records of workflows by a name, of which each workflow keeps only the most recently written. */
final class RecentRecords<V extends MessageLite> {
    private static final int MOST = 10_000;

    private final Map<String, Map<String, V>> byWorkflow = new TreeMap<>();

    Optional<V> find(String workflow, String name) {
        return Optional.ofNullable(byWorkflow.getOrDefault(workflow, Map.of()).get(name));
    }

    /** The workflow's oldest, if it has too many. */
    Optional<V> surplus(String workflow) {
        Map<String, V> records = byWorkflow.getOrDefault(workflow, Map.of());
        return records.size() > MOST ? records.values().stream().findFirst() : Optional.empty();
    }

    Stream<V> all() {
        return byWorkflow.values().stream().flatMap(records -> records.values().stream());
    }

    /** Gives how much more memory it takes. */
    long put(String workflow, String name, @Nullable V next) {
        Map<String, V> records = byWorkflow.computeIfAbsent(workflow, none -> new LinkedHashMap<>());
        V previous = records.remove(name);
        if (next != null) {
            records.put(name, next);
        }
        return MemoryBudget.bytesOf(next) - MemoryBudget.bytesOf(previous);
    }
}
