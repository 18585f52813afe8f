/**
 * The importer: PowerCenter's repository exports in, Pawl folders and a report out. What it cannot translate faithfully
 * it marks so that validation fails. It opens no database, and nothing at run time uses it.
 */
@NullMarked
package dev.pawl.powercenter;

import org.jspecify.annotations.NullMarked;
