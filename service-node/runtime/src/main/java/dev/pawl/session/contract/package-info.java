/**
 * What every database must do for Pawl, as checks that run real sessions in scratch tables. They serve {@code pawl
 * doctor} and the tests alike. It knows no one database: what is particular to one comes from its dialect.
 */
@NullMarked
package dev.pawl.session.contract;

import org.jspecify.annotations.NullMarked;
