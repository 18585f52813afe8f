/** The seam for message brokers. A stream knows no mapping and no other target. */
@NullMarked
package dev.pawl.spi.stream;

import org.jspecify.annotations.NullMarked;
