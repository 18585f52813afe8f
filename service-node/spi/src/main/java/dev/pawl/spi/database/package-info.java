/** The seam for databases: their types, bulk paths and errors. A dialect knows no fence and no checkpoint. */
@NullMarked
package dev.pawl.spi.database;

import org.jspecify.annotations.NullMarked;
