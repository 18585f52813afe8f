package dev.pawl.spi;

import org.jspecify.annotations.Nullable;

/**
 * Where a password is. At most one is given.
 *
 * @param variable of the node's environment
 * @param command a shell command that prints it
 */
public record PasswordSource(
        @Nullable String variable,
        @Nullable String file,
        @Nullable String command) {
    public static final PasswordSource NONE = new PasswordSource(null, null, null);
}
