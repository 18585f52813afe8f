/** Compression, zip and PGP, between a location's bytes and a format's. It knows neither. */
@NullMarked
package dev.pawl.session.wrapper;

import org.jspecify.annotations.NullMarked;
