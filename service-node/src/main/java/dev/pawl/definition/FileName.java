package dev.pawl.definition;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/** What the name of a file says about its content. */
public final class FileName {
    private static final Map<String, Layout.Format> FORMATS = Map.of(
            "csv", Layout.Format.CSV,
            "tsv", Layout.Format.CSV,
            "json", Layout.Format.JSON,
            "jsonl", Layout.Format.JSON,
            "ndjson", Layout.Format.JSON,
            "parquet", Layout.Format.PARQUET);
    private static final Pattern OPEN_END = Pattern.compile("[$*?\\[{]");

    private final boolean gzip;
    private final String stem;
    private final List<String> extensions;

    FileName(String path) {
        String name = path.substring(path.lastIndexOf('/') + 1).toLowerCase(Locale.ROOT);
        gzip = name.endsWith(".gz");
        List<String> parts = Arrays.asList(name.replaceFirst("\\.gz$", "").split("\\.", -1));
        stem = parts.get(0);
        extensions = parts.subList(1, parts.size());
    }

    public static FileName of(Path file) {
        return new FileName(file.toString());
    }

    public boolean isGzip() {
        return gzip;
    }

    /** Whether a JSON file has one object on each line. */
    public boolean isJsonLines() {
        return extension().equals("jsonl") || extension().equals("ndjson");
    }

    /** Of a CSV file whose layout names none. */
    public String usualDelimiter() {
        return extension().equals("tsv") ? "\t" : ",";
    }

    public Layout.Format format(Layout layout) {
        return Objects.requireNonNullElse(layout.format(), namedFormat().orElse(Layout.Format.CSV));
    }

    Optional<Layout.Format> namedFormat() {
        return Optional.ofNullable(FORMATS.get(extension()));
    }

    /** In lower case, with no dots, and without a last {@code .gz}. */
    List<String> extensions() {
        return extensions;
    }

    /** The last of them; empty if there is none. */
    String extension() {
        return extensions.isEmpty() ? "" : extensions.get(extensions.size() - 1);
    }

    /** Whether a parameter or a wildcard could still give it another extension. */
    boolean isOpen() {
        return OPEN_END.matcher(extensions.isEmpty() ? stem : extension()).find();
    }
}
