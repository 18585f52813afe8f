/** The checks of pawl doctor. They change nothing but their own scratch files and tables. */
@NullMarked
package dev.pawl.app.doctor;

import org.jspecify.annotations.NullMarked;
