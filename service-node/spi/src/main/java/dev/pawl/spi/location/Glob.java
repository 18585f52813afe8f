package dev.pawl.spi.location;

import dev.pawl.spi.SessionException;
import java.nio.file.Path;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A path on a location, taken apart for a search: as {@link FilePattern}, for files that are not on this host.
 *
 * @param directory the part before the first name with a wildcard; empty, or with a slash at its end
 * @param below the rest; empty if the path is no pattern
 */
public record Glob(String directory, String below) {
    private static final Pattern WILDCARD = Pattern.compile("[*?\\[{]");

    public static Glob of(String pattern) {
        Matcher wildcard = WILDCARD.matcher(pattern);
        int split = wildcard.find() ? pattern.lastIndexOf('/', wildcard.start()) + 1 : pattern.length();
        return new Glob(pattern.substring(0, split), pattern.substring(split));
    }

    /** What all paths that it matches start with. */
    public String prefix() {
        return directory + WILDCARD.split(below, 2)[0];
    }

    /** How many names below the directory a match can be. */
    public int depth() {
        return below.contains("**") ? Integer.MAX_VALUE : below.split("/").length;
    }

    /** Takes whole paths. */
    public Predicate<String> matcher() {
        try {
            Predicate<Path> relative = FilePattern.matcher(directory + below, Path.of(below));
            return path -> path.startsWith(directory)
                    && !path.endsWith("/")
                    && relative.test(Path.of(path.substring(directory.length())));
        } catch (IllegalArgumentException e) {
            throw new SessionException(String.valueOf(e.getMessage()));
        }
    }
}
