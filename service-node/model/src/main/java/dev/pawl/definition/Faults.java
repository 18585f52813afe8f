package dev.pawl.definition;

import dev.pawl.expression.Spelling;
import dev.pawl.spi.Place;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Collects faults. One that is found twice, as in a worklet that is used twice, is kept once. */
final class Faults {
    static final int MAX_FAULTS = 1_000;

    private final Set<DefinitionFault> found = new LinkedHashSet<>();

    void error(Place place, String message) {
        add(DefinitionFault.error(place, message));
    }

    void warning(Place place, String message) {
        add(DefinitionFault.warning(place, message));
    }

    /** Reports a name that is not among those known, with the one that was probably meant. */
    void unknown(Place place, String message, String name, Collection<String> known) {
        if (!isFull()) {
            error(place, message + Spelling.hint(name, known));
        }
    }

    void add(DefinitionFault fault) {
        if (fault.warning() ? found.size() < MAX_FAULTS / 2 : !isFull()) {
            found.add(fault);
        }
    }

    private boolean isFull() {
        return found.size() >= MAX_FAULTS;
    }

    List<DefinitionFault> sorted() {
        return found.stream()
                .sorted(Comparator.comparing(DefinitionFault::file).thenComparingInt(DefinitionFault::line))
                .toList();
    }
}
