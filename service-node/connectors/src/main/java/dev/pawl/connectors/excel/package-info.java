/** Excel workbooks, as .xlsx files. */
@NullMarked
package dev.pawl.connectors.excel;

import org.jspecify.annotations.NullMarked;
