package dev.pawl.engine;

import dev.pawl.definition.ParameterFile;

/** A parameter file that has been read, and its name for messages. */
public record NamedFile(String name, ParameterFile content) {}
