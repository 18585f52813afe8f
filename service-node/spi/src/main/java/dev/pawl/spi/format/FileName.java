package dev.pawl.spi.format;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** What the name of a file says about its content. */
public final class FileName {
    private static final Pattern OPEN_END = Pattern.compile("[$*?\\[{]");

    private final String name;
    private final List<Wrapper> wrappers = new ArrayList<>();
    private final List<String> parts;

    public FileName(String path) {
        name = path.substring(path.lastIndexOf('/') + 1);
        parts = new ArrayList<>(List.of(name.toLowerCase(Locale.ROOT).split("\\.", -1)));
        // People also give .asc to plain text.
        while (Wrapper.of(extension()).isPresent() && !(extension().equals("asc") && parts.size() < 3)) {
            wrappers.add(Wrapper.of(parts.remove(parts.size() - 1)).orElseThrow());
        }
    }

    /** The outermost first. */
    public List<Wrapper> wrappers() {
        return Collections.unmodifiableList(wrappers);
    }

    /** The name of what is inside the outermost wrapper. */
    public FileName inner() {
        return new FileName(name.substring(0, name.lastIndexOf('.')));
    }

    /** In lower case, with no dots, and without those of the wrappers. */
    public List<String> extensions() {
        return parts.subList(1, parts.size());
    }

    /** The last of them; empty if there is none. */
    public String extension() {
        return parts.size() < 2 ? "" : parts.get(parts.size() - 1);
    }

    /** Whether a parameter or a wildcard could still give it another extension. */
    public boolean isOpen() {
        return OPEN_END.matcher(parts.get(parts.size() - 1)).find();
    }

    /** Without a directory. */
    @Override
    public String toString() {
        return name;
    }
}
