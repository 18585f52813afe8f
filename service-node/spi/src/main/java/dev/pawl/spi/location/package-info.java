/** The seam for places that hold files. A location does not know what is in them. */
@NullMarked
package dev.pawl.spi.location;

import org.jspecify.annotations.NullMarked;
