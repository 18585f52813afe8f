/** The seam for reading a database's changes from its log. A capture knows no target. */
@NullMarked
package dev.pawl.spi.capture;

import org.jspecify.annotations.NullMarked;
