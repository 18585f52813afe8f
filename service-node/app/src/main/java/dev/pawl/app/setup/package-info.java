/** The commands that set a cluster up, back it up and restore it. */
@NullMarked
package dev.pawl.app.setup;

import org.jspecify.annotations.NullMarked;
