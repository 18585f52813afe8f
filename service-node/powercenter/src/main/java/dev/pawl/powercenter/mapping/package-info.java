/** Turns a mapping and its session into sources, steps and targets. It knows no task graph. */
@NullMarked
package dev.pawl.powercenter.mapping;

import org.jspecify.annotations.NullMarked;
