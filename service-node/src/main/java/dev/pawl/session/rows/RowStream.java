package dev.pawl.session.rows;

import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Batches that are read once, in order, by one thread at a time. */
public interface RowStream extends AutoCloseable {
    List<Field> fields();

    /** Null after the last. A batch may be empty. */
    @Nullable
    Batch next() throws IOException;

    @Override
    default void close() throws IOException {}

    static RowStream of(List<Field> fields, List<Batch> batches) {
        Iterator<Batch> each = batches.iterator();
        return new RowStream() {
            @Override
            public List<Field> fields() {
                return fields;
            }

            @Override
            public @Nullable Batch next() {
                return each.hasNext() ? each.next() : null;
            }
        };
    }
}
