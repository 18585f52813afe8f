package dev.pawl.engine;

import dev.pawl.definition.ParameterLines;

/**
 * A parameter file that has been read.
 *
 * @param name for messages
 * @param confined a caller who may not deploy the folder has chosen it
 */
public record NamedFile(String name, ParameterLines content, boolean confined) {}
