package dev.pawl.definition;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** A folder's reusable worklets, and the budget of tasks that bounds their expansion. */
final class Worklets {
    static final int MAX_TASKS_IN_FOLDER = 500_000;

    private final Map<String, Yaml> files;
    private final Set<String> used = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private int tasks;

    Worklets(Map<String, Yaml> files) {
        this.files = files;
    }

    /** The file of the worklet that this value names. */
    Optional<Yaml> use(Yaml name) {
        Yaml file = files.get(name.text());
        if (file == null) {
            name.unknown(
                    "no file in the folder starts with 'worklet: " + name.text() + "'", name.text(), files.keySet());
        }
        used.add(name.text());
        return Optional.ofNullable(file);
    }

    List<Yaml> unused() {
        return files.entrySet().stream()
                .filter(file -> !used.contains(file.getKey()))
                .map(Map.Entry::getValue)
                .toList();
    }

    /** Counts a task, and says whether the folder has room for it. */
    boolean admit() {
        return ++tasks <= MAX_TASKS_IN_FOLDER;
    }
}
