/** The {@code pawl} command: it parses, calls the client and prints. The node adds its own commands to it. */
@NullMarked
package dev.pawl.client.cli;

import org.jspecify.annotations.NullMarked;
