/** XML documents, with a row for each element at a path. */
@NullMarked
package dev.pawl.connectors.xml;

import org.jspecify.annotations.NullMarked;
