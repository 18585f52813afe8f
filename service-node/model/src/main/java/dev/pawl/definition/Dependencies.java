package dev.pawl.definition;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The calls and waits between workflows, which are named FOLDER/WORKFLOW here. */
public final class Dependencies {
    /** A task that starts another workflow, or waits for it. */
    public record Dependency(String from, String to, TaskDefinition task) {
        public boolean isCall() {
            return task.kind() == Body.Kind.CALL;
        }

        public String folder() {
            return to.substring(0, to.indexOf('/'));
        }

        /** A wait for another day can be for the waiting workflow itself. */
        private boolean blocks() {
            return task.body().expressions().isEmpty();
        }
    }

    private final ListMultimap<String, Dependency> byWorkflow =
            MultimapBuilder.treeKeys().arrayListValues().build();

    public static String fullName(String folder, String written) {
        return written.contains("/") ? written : folder + "/" + written;
    }

    public Dependencies add(String name, Folder folder) {
        folder.workflows()
                .values()
                .forEach(workflow -> new VariableUses(workflow)
                        .tasks()
                        .forEach(task -> task.body().otherWorkflow().ifPresent(other -> {
                            String from = name + "/" + workflow.name();
                            byWorkflow.put(from, new Dependency(from, fullName(name, other), task));
                        })));
        return this;
    }

    public Collection<Dependency> all() {
        return byWorkflow.values();
    }

    /** An error for each task of the folder that leads back to its own workflow. */
    public List<DefinitionFault> cycles(String folder) {
        Set<String> reported = new HashSet<>();
        Map<String, Map<String, String>> searches = new HashMap<>();
        List<DefinitionFault> faults = new ArrayList<>();
        for (Dependency first : all()) {
            if (first.from().startsWith(folder + "/") && first.blocks() && !reported.contains(first.from())) {
                Map<String, String> reachedFrom = searches.computeIfAbsent(first.to(), this::search);
                if (reachedFrom.containsKey(first.from())) {
                    Deque<String> cycle = new ArrayDeque<>();
                    for (String at = first.from(); !at.isEmpty(); at = reachedFrom.getOrDefault(at, "")) {
                        cycle.push(at);
                    }
                    reported.addAll(cycle);
                    faults.add(DefinitionFault.error(
                            first.task().place(),
                            "these workflows call or wait for each other in a cycle: " + first.from() + ", "
                                    + String.join(", ", cycle) + "; remove one call or wait"));
                }
            }
        }
        return faults;
    }

    private Map<String, String> search(String start) {
        Map<String, String> reachedFrom = new HashMap<>(Map.of(start, ""));
        for (Deque<String> left = new ArrayDeque<>(List.of(start)); !left.isEmpty(); ) {
            for (Dependency next : byWorkflow.get(left.remove())) {
                if (next.blocks() && reachedFrom.putIfAbsent(next.to(), next.from()) == null) {
                    left.add(next.to());
                }
            }
        }
        return reachedFrom;
    }
}
