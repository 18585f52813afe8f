/** The seam for file formats. A format does not know where its bytes are, or how they are packed. */
@NullMarked
package dev.pawl.spi.format;

import org.jspecify.annotations.NullMarked;
