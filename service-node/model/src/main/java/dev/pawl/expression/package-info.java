/**
 * The expression language of link conditions, decisions and assignments, which is PowerCenter's: one grammar, one tree,
 * one function catalogue and the interpreter. It knows no other package, and reads no clock, file or environment.
 */
@NullMarked
package dev.pawl.expression;

import org.jspecify.annotations.NullMarked;
