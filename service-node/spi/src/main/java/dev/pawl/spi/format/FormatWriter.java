package dev.pawl.spi.format;

import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.RowStream;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Writes whole files, of rows that have the columns it was made for. */
public interface FormatWriter {
    /** Whether any row can have a {@link #fault}. */
    default boolean mayRefuse() {
        return false;
    }

    /** Why the file cannot hold the row, which then is a reject; empty if it can. */
    default String fault(Batch batch, int row) {
        return "";
    }

    /** @param before for an append, the file as it is now, whose rows come first */
    void write(@Nullable InputFile before, RowStream rows, OutputFile file) throws IOException;

    /** For a session that had no input to show even the columns. */
    default void writeNothing(OutputFile file) throws IOException {
        file.open().close();
    }
}
