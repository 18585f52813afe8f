package dev.pawl.spi.rows;

import java.io.Closeable;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Batches that are read once, in order, by one thread at a time. */
public interface RowStream extends Closeable {
    List<Field> fields();

    /** Null after the last. A batch may be empty. */
    @Nullable
    Batch next() throws IOException;

    @Override
    default void close() throws IOException {}

    /** These rows, each batch changed into one with the given fields. Closing it closes this. */
    default RowStream map(List<Field> changed, UnaryOperator<Batch> change) {
        RowStream source = this;
        return new RowStream() {
            @Override
            public List<Field> fields() {
                return changed;
            }

            @Override
            public @Nullable Batch next() throws IOException {
                Batch batch = source.next();
                return batch == null ? null : change.apply(batch);
            }

            @Override
            public void close() throws IOException {
                source.close();
            }
        };
    }

    /** These rows, after batches that were taken from them. Closing it closes nothing. */
    default RowStream after(List<Batch> taken) {
        RowStream first = of(fields(), taken);
        RowStream rest = this;
        return new RowStream() {
            @Override
            public List<Field> fields() {
                return rest.fields();
            }

            @Override
            public @Nullable Batch next() throws IOException {
                Batch batch = first.next();
                return batch != null ? batch : rest.next();
            }
        };
    }

    /** Reads what is left, for the sake of what reading does: counting and rejecting. */
    default void drain() throws IOException {
        Batch batch;
        do {
            batch = next();
        } while (batch != null);
    }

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
