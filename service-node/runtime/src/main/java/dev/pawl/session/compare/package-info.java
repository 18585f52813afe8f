/** Holds two sets of rows against each other. It does not know where they come from. */
package dev.pawl.session.compare;
