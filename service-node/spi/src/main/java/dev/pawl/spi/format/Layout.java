package dev.pawl.spi.format;

import dev.pawl.spi.Key;
import dev.pawl.spi.Options;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How the rows of a file are written, as far as its source or target says.
 *
 * @param format null where the file's name is to tell
 * @param columns empty when none are declared
 * @param kind null unless the file has several kinds of record */
public record Layout(
        @Nullable String format,
        List<DeclaredColumn> columns,
        Options options,
        @Nullable RecordKind kind) {
    public Layout(@Nullable String format, List<DeclaredColumn> columns, Options options) {
        this(format, columns, options, null);
    }

    public <T> Optional<T> get(Key<T> key) {
        return options.get(key);
    }
}
