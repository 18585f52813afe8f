package dev.pawl.definition;

import org.jspecify.annotations.Nullable;

/**
 * Where something is written. All places are equal: a definition that holds one stays the same definition when its
 * text only moves.
 */
public record Place(String file, int line) {
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Place;
    }

    @Override
    public int hashCode() {
        return 0;
    }

    @Override
    public String toString() {
        return file + ":" + line;
    }
}
