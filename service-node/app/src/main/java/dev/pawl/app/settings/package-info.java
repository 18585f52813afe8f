/** A node's settings, and what each of its parts is told by them. */
@NullMarked
package dev.pawl.app.settings;

import org.jspecify.annotations.NullMarked;
