package dev.pawl.definition;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** A folder's reusable worklets, or its mappings. Each use is paid for from the folder's budget. */
final class ReusableFiles {

    private final String kind;
    private final Map<String, Yaml> files;
    private final Set<String> used = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final Budget budget;

    /** @param kind the key that the files start with */
    ReusableFiles(String kind, Map<String, Yaml> files, Budget budget) {
        this.kind = kind;
        this.files = files;
        this.budget = budget;
    }

    /** The file that this value names. */
    Optional<Yaml> use(Yaml name) {
        Yaml file = files.get(name.text());
        if (file == null) {
            name.unknown(
                    "no file in the folder starts with '" + kind + ": " + name.text() + "'",
                    name.text(),
                    files.keySet());
        }
        used.add(name.text());
        if (budget.isExceeded()) {
            return Optional.empty();
        }
        if (file != null && !budget.spend(file.cost())) {
            name.error(Budget.EXCEEDED);
            return Optional.empty();
        }
        return Optional.ofNullable(file);
    }

    List<Yaml> unused() {
        return files.entrySet().stream()
                .filter(file -> !used.contains(file.getKey()))
                .map(Map.Entry::getValue)
                .toList();
    }
}
