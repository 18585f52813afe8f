/** Finds, opens, stages and publishes files, whatever their location and format. It knows no checkpoint. */
@NullMarked
package dev.pawl.session.file;

import org.jspecify.annotations.NullMarked;
