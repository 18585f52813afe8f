/** PowerCenter's XML exports, as elements and graphs. It converts nothing. */
@NullMarked
package dev.pawl.powercenter.export;

import org.jspecify.annotations.NullMarked;
