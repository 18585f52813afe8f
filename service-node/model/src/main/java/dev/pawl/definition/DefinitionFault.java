package dev.pawl.definition;

import dev.pawl.spi.Place;

/**
 * Something wrong in a definition.
 *
 * @param line from 1; 0 when the fault is the whole file's
 * @param message the cause and the likely mend
 * @param warning true when the definition can be used all the same
 */
public record DefinitionFault(String file, int line, String message, boolean warning) {
    public static DefinitionFault error(Place place, String message) {
        return new DefinitionFault(place.file(), place.line(), message, false);
    }

    public static DefinitionFault warning(Place place, String message) {
        return new DefinitionFault(place.file(), place.line(), message, true);
    }

    @Override
    public String toString() {
        return file + (line > 0 ? ":" + line : "") + (warning ? ": warning: " : ": ") + message;
    }
}
