package dev.pawl.access;

import dev.pawl.api.NextSteps;
import dev.pawl.wire.Bounds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Where the paths of one folder's work may lead. A path is judged by where its links end, and a closed file is known by
 * its inode too, so that neither a hard link nor a second mount opens it.
 */
public final class Reach {
    private static final int LONGEST_PATH = 4096;
    private static final int MOST_LINKS = 40;

    /** Holds the environment and the open files of the node and its runners. */
    private static final String PROCESSES = "/proc";

    private final Path workDirectory;
    private final List<String> directories;
    private final List<Path> allowed;

    // Real paths and inodes.
    private final Set<Object> ofNode;
    private final Set<Object> passwords;

    public Reach(Path workDirectory, Bounds bounds) {
        this.workDirectory = workDirectory;
        directories = bounds.getDirectoriesList();
        allowed = Stream.concat(Stream.of(workDirectory), directories.stream().map(Path::of))
                .map(Reach::real)
                .toList();
        ofNode = identities(Stream.concat(bounds.getPrivatePathsList().stream(), Stream.of(PROCESSES)));
        passwords = identities(Stream.concat(
                bounds.getPasswordFilesList().stream(),
                bounds.getClaimedPasswordFilesMap().entrySet().stream()
                        .filter(claim -> isFileOf(Path.of(claim.getKey()), claim.getValue()))
                        .map(Map.Entry::getKey)));
    }

    /**
     * @param path absolute; it may be a pattern, and need not exist
     * @param confined a value in it comes from a caller who may not deploy the folder
     * @throws OutOfReach if it may not be read, written or looked for
     */
    public void check(Path path, boolean confined) {
        check(path, path, confined);
    }

    /** @param written what the user wrote to come to the file: a message names only that */
    public void check(Path written, Path file, boolean confined) {
        Path real = checkNotOfNode(written, file);
        if (isWithin(real, passwords)) {
            throw new OutOfReach(written + " leads to the password of a connection, which no task may reach");
        }
        if (confined && allowed.stream().noneMatch(real::startsWith)) {
            String options = Stream.concat(directories.stream(), Stream.of(directoryOf(real)))
                    .map(directory -> " --directory " + NextSteps.quoted(directory))
                    .collect(Collectors.joining());
            throw new OutOfReach(written + " leads out of the work directory " + workDirectory + ", by a value from a"
                    + " user who may not deploy the folder. To allow it, deploy the folder with" + options);
        }
    }

    public void checkPasswordFile(Path file) {
        checkNotOfNode(file, file);
    }

    private Path checkNotOfNode(Path written, Path file) {
        if (file.toString().length() > LONGEST_PATH) {
            throw new OutOfReach("a path has at most " + LONGEST_PATH + " characters");
        }
        Path real = real(file);
        if (isWithin(real, ofNode)) {
            throw new OutOfReach(
                    written + " leads to the node's own secrets, settings or storage, which no task may reach");
        }
        return real;
    }

    private static boolean isWithin(Path real, Set<Object> closed) {
        for (Path at = real; at != null && !closed.isEmpty(); at = at.getParent()) {
            if (closed.contains(at) || inode(at).filter(closed::contains).isPresent()) {
                return true;
            }
        }
        return false;
    }

    private static Set<Object> identities(Stream<String> paths) {
        Set<Object> identities = new HashSet<>();
        paths.map(Path::of).map(Reach::real).forEach(real -> {
            identities.add(real);
            inode(real).ifPresent(identities::add);
        });
        return identities;
    }

    private static boolean isFileOf(Path file, String user) {
        try {
            return Files.isRegularFile(file) && Files.getOwner(file).getName().equals(user);
        } catch (IOException absent) {
            return false;
        }
    }

    private static Optional<Object> inode(Path path) {
        try {
            return Optional.ofNullable(
                    Files.readAttributes(path, BasicFileAttributes.class).fileKey());
        } catch (IOException absent) {
            return Optional.empty();
        }
    }

    /** The directory of a file, or the one in which the search for a pattern begins. */
    private static String directoryOf(Path real) {
        return Files.isDirectory(real)
                ? real.toString()
                : Objects.toString(Path.of(real.toString().replaceFirst("(?s)[*?\\[{].*", "x"))
                        .getParent());
    }

    public static Path real(Path path) {
        return real(path, new int[] {MOST_LINKS});
    }

    /** Where the path leads, or would lead once it is made: a link counts although its end is missing. */
    private static Path real(Path path, int[] linksLeft) {
        try {
            return path.toRealPath();
        } catch (IOException absent) {
            Path parent = path.getParent();
            if (parent == null) {
                return path;
            }
            Path last = real(parent, linksLeft).resolve(path.getFileName()).normalize();
            try {
                Path end = last.resolveSibling(Files.readSymbolicLink(last));
                return linksLeft[0]-- > 0 ? real(end, linksLeft) : last;
            } catch (IOException noLink) {
                return last;
            }
        }
    }
}
