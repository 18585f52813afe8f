package dev.pawl.spi.rows;

import dev.pawl.spi.ErrorClass;
import dev.pawl.spi.SessionException;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a format has read, held to what it says of them. A slip in a connector would otherwise shift or change
 * values with no sign.
 */
public record CheckedRows(RowStream rows, String format, String file) implements RowStream {
    @Override
    public List<Field> fields() {
        return rows.fields();
    }

    @Override
    public @Nullable Batch next() throws IOException {
        Batch batch = rows.next();
        if (batch == null) {
            return null;
        }
        if (!batch.fields().equals(fields()) || batch.columns().size() != fields().size()) {
            throw fault("a batch has the columns " + batch.fields() + ", and its stream " + fields());
        }
        for (int at = 0; at < fields().size(); at++) {
            Column column = batch.column(at);
            String fault = column.size() != batch.size()
                    ? "has " + column.size() + " values for " + batch.size() + " rows"
                    : column.type().equals(fields().get(at).type()) ? column.whyUnsound() : "is a " + column.type();
            if (!fault.isEmpty()) {
                throw fault("the column " + fields().get(at).name() + " " + fault);
            }
        }
        return batch;
    }

    @Override
    public void close() throws IOException {
        rows.close();
    }

    private SessionException fault(String what) {
        return new SessionException(
                ErrorClass.INTERNAL, "a fault in the reader of format " + format + ", at " + file + ": " + what);
    }
}
