/** Records that a COBOL copybook describes. */
@NullMarked
package dev.pawl.connectors.cobol;

import org.jspecify.annotations.NullMarked;
