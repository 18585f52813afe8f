/**
 * What every part of a session is given: its folder, its values, its limits and its log; and how it rides out a lost
 * connection.
 */
@NullMarked
package dev.pawl.session.context;

import org.jspecify.annotations.NullMarked;
