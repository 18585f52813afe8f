package dev.pawl.spi.format;

import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import java.io.IOException;
import java.util.Optional;

/** Opens the files of one source, one after the other. */
public interface FormatReader {
    /** Empty for a file that may have no rows, has none, and does not show its columns. */
    Optional<RowStream> open(InputFile file) throws IOException;

    /** An optional column that a file lacks, with the type that the source's other files give it. */
    default Field typed(Field absent) throws IOException {
        return absent;
    }
}
