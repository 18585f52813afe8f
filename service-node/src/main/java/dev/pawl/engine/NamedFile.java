package dev.pawl.engine;

import dev.pawl.definition.ParameterFile;

/**
 * A parameter file that has been read.
 *
 * @param name for messages
 * @param confined a caller who may not deploy the folder has chosen it
 */
public record NamedFile(String name, ParameterFile content, boolean confined) {}
