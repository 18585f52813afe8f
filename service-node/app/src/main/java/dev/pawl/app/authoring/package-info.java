/** The commands for writing workflows, which need no cluster. */
@NullMarked
package dev.pawl.app.authoring;

import org.jspecify.annotations.NullMarked;
