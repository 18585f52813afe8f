/**
 * Crash points, and ways to turn a protection off. The product has neither: a test's processes get a Java agent that
 * puts patched classes in place of the real ones.
 */
package dev.pawl.faults;
