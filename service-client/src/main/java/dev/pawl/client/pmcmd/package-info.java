/**
 * A stand-in for PowerCenter's {@code pmcmd}. Wrapper scripts read its exit codes and its text, so labels, brackets and
 * the positions of words are part of the interface.
 */
@NullMarked
package dev.pawl.client.pmcmd;

import org.jspecify.annotations.NullMarked;
