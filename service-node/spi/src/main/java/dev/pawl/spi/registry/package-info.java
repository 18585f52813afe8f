/** Finds the connectors of a process. It knows them only by their interfaces. */
@NullMarked
package dev.pawl.spi.registry;

import org.jspecify.annotations.NullMarked;
