/** What every connector has, and what it may ask of a session. This module knows nothing else of Pawl. */
@NullMarked
package dev.pawl.spi;

import org.jspecify.annotations.NullMarked;
