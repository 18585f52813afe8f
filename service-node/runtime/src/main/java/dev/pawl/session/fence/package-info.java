/** The rows of the recovery tables, by which a target refuses an attempt that has been replaced. */
@NullMarked
package dev.pawl.session.fence;

import org.jspecify.annotations.NullMarked;
