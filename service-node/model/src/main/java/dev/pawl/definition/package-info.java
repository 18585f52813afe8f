/**
 * What users define: folders, workflows, tasks and sessions as immutable records, and the reading and validation of
 * their YAML and of parameter files. It knows the expression language, and nothing of runs, storage or the network.
 */
@NullMarked
package dev.pawl.definition;

import org.jspecify.annotations.NullMarked;
