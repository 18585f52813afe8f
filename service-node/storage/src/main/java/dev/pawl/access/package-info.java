/**
 * What users' work may reach on a host: which files, as which OS user, and with which secrets. It knows nothing of
 * workflows or of roles; the engine says what applies.
 */
@NullMarked
package dev.pawl.access;

import org.jspecify.annotations.NullMarked;
