/** What formats with a row on each line share: encodings, records, blank lines and the keys for those. */
@NullMarked
package dev.pawl.spi.text;

import org.jspecify.annotations.NullMarked;
