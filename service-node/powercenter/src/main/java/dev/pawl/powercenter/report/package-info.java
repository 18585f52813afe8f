/** What an import converted, and what it could not. */
@NullMarked
package dev.pawl.powercenter.report;

import org.jspecify.annotations.NullMarked;
