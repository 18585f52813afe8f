package dev.pawl.access;

import dev.pawl.wire.Bounds;

/**
 * A file, or a pattern, that a node itself is to look at for a folder.
 *
 * @param path absolute
 * @param confined a value in it comes from a caller who may not deploy the folder
 * @param osUser empty for the node's own
 */
public record UserPath(String path, boolean confined, String osUser, String workDirectory, Bounds bounds) {
    /** Another file, on the same terms. */
    public UserPath at(String other) {
        return new UserPath(other, confined, osUser, workDirectory, bounds);
    }
}
