/** Calls a database, a web server or a counter for one row of a step. It knows no mapping. */
@NullMarked
package dev.pawl.session.call;

import org.jspecify.annotations.NullMarked;
