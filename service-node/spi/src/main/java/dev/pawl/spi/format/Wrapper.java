package dev.pawl.spi.format;

import com.google.common.collect.ImmutableList;
import java.util.Optional;
import java.util.stream.Stream;

/** What may lie around a file's rows, as an extension of its name says. */
public enum Wrapper {
    GZIP("gzip", "gz"),
    BZIP2("bzip2", "bz2"),
    ZSTD("Zstandard", "zst"),
    ZIP("zip", "zip"),
    PGP("PGP", "pgp", "gpg", "asc");

    private final String title;
    private final ImmutableList<String> extensions;

    Wrapper(String title, String... extensions) {
        this.title = title;
        this.extensions = ImmutableList.copyOf(extensions);
    }

    public String title() {
        return title;
    }

    static Optional<Wrapper> of(String extension) {
        return Stream.of(values())
                .filter(each -> each.extensions.contains(extension))
                .findFirst();
    }
}
