package dev.pawl.spi.location;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/** A path with {@code *}, {@code **}, {@code ?}, brackets or braces in it, as sources and file waits take one. */
public final class FilePattern {
    private FilePattern() {}

    /**
     * The regular files that an absolute path names, in the order of their names. As in a shell, a pattern matches no
     * hidden file: those are how files that are still being written are named.
     *
     * @param most the search ends when it has found this many
     * @throws IllegalArgumentException if it is a pattern that nothing could match; the message is for users
     */
    public static List<Path> matching(Path pattern, int most) throws IOException {
        if (Files.isRegularFile(pattern)) {
            return List.of(pattern);
        }
        Path base = pattern;
        while (base.getParent() != null && !Files.isDirectory(base)) {
            base = base.getParent();
        }
        Path root = base;
        Path below = root.relativize(pattern);
        if (!isPattern(below.getName(0))) {
            return List.of();
        }
        Predicate<Path> matches = matcher(pattern.toString(), below);
        int depth = below.toString().contains("**") ? Integer.MAX_VALUE : below.getNameCount();
        try (Stream<Path> walk = Files.walk(root, depth, FileVisitOption.FOLLOW_LINKS)) {
            return walk.map(root::relativize)
                    .filter(matches)
                    .map(root::resolve)
                    .filter(Files::isRegularFile)
                    .limit(most)
                    .sorted()
                    .toList();
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    /** @param below the part of the pattern that the paths to be tested stand for */
    static Predicate<Path> matcher(String pattern, Path below) {
        if (isHidden(below)) {
            throw new IllegalArgumentException(
                    pattern + " names only hidden files, which no pattern matches; give a hidden file's whole name");
        }
        String glob = below.toString();
        if (glob.matches("(?s).*\\{([^}]*,)?(/|\\.\\./).*") && !glob.matches("(?s).*[^/]\\{.*")) {
            throw new IllegalArgumentException(
                    pattern + " has a choice that starts with / or .., which no pattern follows; use a file-list");
        }
        try {
            // Java's ** stands for at least one directory; a shell's also for none.
            PathMatcher deep = below.getFileSystem().getPathMatcher("glob:" + glob);
            PathMatcher flat = below.getFileSystem().getPathMatcher("glob:" + glob.replace("**/", ""));
            return file -> (deep.matches(file) || flat.matches(file)) && !isHidden(file);
        } catch (PatternSyntaxException e) {
            throw new IllegalArgumentException(pattern + " is not a file or a pattern: " + e.getDescription(), e);
        }
    }

    private static boolean isPattern(Path name) {
        return name.toString().matches("(?s).*[*?\\[{].*");
    }

    private static boolean isHidden(Path relative) {
        // Excel keeps such a file beside a workbook that is open.
        return ("/" + relative).contains("/.") || ("/" + relative).contains("/~$");
    }
}
