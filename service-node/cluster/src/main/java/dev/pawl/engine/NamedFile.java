package dev.pawl.engine;

import dev.pawl.definition.ParameterLines;
import dev.pawl.wire.Binding;
import java.util.List;

/**
 * A parameter file that has been read.
 *
 * @param name for messages
 * @param confined a caller who may not deploy the folder has chosen it
 * @param overruled the values that come before its own
 */
public record NamedFile(String name, ParameterLines content, boolean confined, List<Binding> overruled) {
    public NamedFile(String name, ParameterLines content, boolean confined) {
        this(name, content, confined, List.of());
    }

    NamedFile without(List<Binding> values) {
        return new NamedFile(name, content, confined, values);
    }
}
