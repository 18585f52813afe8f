/** The numbers that must not be mixed up, each as a type of its own. */
@NullMarked
package dev.pawl.ids;

import org.jspecify.annotations.NullMarked;
