package dev.pawl.definition;

import dev.pawl.spi.Place;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import org.jspecify.annotations.Nullable;

/**
 * A declared {@code $$NAME}: a parameter, which is fixed for a run, or a variable, which may be assigned.
 *
 * @param defaultValue null only for a parameter that is required; a variable with none has its type's initial value
 * @param persistent a variable whose value is saved, for each instance, when a run succeeds
 * @param savedWithTask {@code persistent: task}: it is also saved as soon as a task that set it succeeds
 * @param secret a parameter whose value is stored encrypted and never shown
 */
public record Variable(
        String name,
        ValueType type,
        @Nullable Value defaultValue,
        boolean parameter,
        boolean persistent,
        boolean savedWithTask,
        boolean secret,
        String description,
        Place place) {}
