package dev.pawl.definition;

import java.util.Locale;

/** How names are compared and spelled. */
final class Names {
    private Names() {}

    /** The same text for names that differ only in letter case. */
    static String fold(String name) {
        return name.toLowerCase(Locale.ROOT);
    }

    /** A constant as YAML spells it: BY_INSTANCE is by-instance. */
    static String key(Enum<?> constant) {
        return fold(constant.name()).replace('_', '-');
    }
}
