/** What each kind of connector must do, as checks for its tests. They need no test framework. */
@NullMarked
package dev.pawl.spi.contract;

import org.jspecify.annotations.NullMarked;
