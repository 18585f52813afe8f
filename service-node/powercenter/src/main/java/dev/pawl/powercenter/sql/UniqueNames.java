package dev.pawl.powercenter.sql;

import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Hands out names that differ from each other in more than letter case. */
public final class UniqueNames {
    private final Set<String> taken = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

    public UniqueNames(String... reserved) {
        taken.addAll(List.of(reserved));
    }

    /** The name with an underscore for whatever a task's or a file's name may not hold. */
    public static String plain(String name) {
        String plain = name.replaceAll("[^\\p{L}\\p{N}_-]|^-", "_");
        return plain.isEmpty() ? "_" : plain.substring(0, Math.min(plain.length(), 160));
    }

    public List<String> all() {
        return List.copyOf(taken);
    }

    public boolean isTaken(String name) {
        return taken.contains(name);
    }

    public String take(String wanted) {
        String name = wanted;
        for (int number = 2; !taken.add(name); number++) {
            name = wanted + "_" + number;
        }
        return name;
    }
}
