/**
 * Writes rows to tables and files. A {@link dev.pawl.session.target.Loader} commits rows with their checkpoint,
 * behind the fence that keeps other attempts out.
 */
@NullMarked
package dev.pawl.session.target;

import org.jspecify.annotations.NullMarked;
