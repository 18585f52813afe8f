/** What nodes and clients both say about the API's messages. It knows no network. */
@NullMarked
package dev.pawl.api;

import org.jspecify.annotations.NullMarked;
