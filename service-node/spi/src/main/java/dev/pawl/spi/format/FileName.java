package dev.pawl.spi.format;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** What the name of a file says about its content. */
public final class FileName {
    private static final Pattern OPEN_END = Pattern.compile("[$*?\\[{]");

    private final boolean gzip;
    private final String stem;
    private final List<String> extensions;

    public FileName(String path) {
        String name = path.substring(path.lastIndexOf('/') + 1).toLowerCase(Locale.ROOT);
        gzip = name.endsWith(".gz");
        List<String> parts = Arrays.asList(name.replaceFirst("\\.gz$", "").split("\\.", -1));
        stem = parts.get(0);
        extensions = parts.subList(1, parts.size());
    }

    public boolean isGzip() {
        return gzip;
    }

    /** In lower case, with no dots, and without a last {@code .gz}. */
    public List<String> extensions() {
        return extensions;
    }

    /** The last of them; empty if there is none. */
    public String extension() {
        return extensions.isEmpty() ? "" : extensions.get(extensions.size() - 1);
    }

    /** Whether a parameter or a wildcard could still give it another extension. */
    public boolean isOpen() {
        return OPEN_END.matcher(extensions.isEmpty() ? stem : extension()).find();
    }
}
