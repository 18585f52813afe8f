package dev.pawl.session.mapping;

import dev.pawl.session.context.Context;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.RowStream;
import dev.pawl.session.rows.SessionException;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parquet, read and written by a DuckDB of its own, which runs no user's SQL and so need not be confined. */
public final class ParquetFiles {
    private static final byte[] MARK = {'P', 'A', 'R', '1'};

    private ParquetFiles() {}

    /** Looks into many files, with one DuckDB for all. */
    public static final class Survey implements Closeable {
        private final Context context;
        private final Engine engine;

        public Survey(Context context) throws IOException {
            this.context = context;
            this.engine = engine(context);
        }

        public List<Field> fields(Path file) throws IOException {
            requireFooter(context, file);
            return engine.describe(context.show(file), scan(file));
        }

        /** Whether the column is anything but NULL in some row. */
        public boolean hasValue(Path file, String column) throws IOException {
            String sql = "SELECT 1 FROM (%s) WHERE %s IS NOT NULL LIMIT 1".formatted(scan(file), Engine.quote(column));
            try (RowStream rows = engine.query(context.show(file), sql, "")) {
                Batch batch = rows.next();
                return batch != null && batch.size() > 0;
            }
        }

        @Override
        public void close() throws IOException {
            engine.close();
        }
    }

    public static RowStream read(Context context, Path file) throws IOException {
        requireFooter(context, file);
        Engine engine = engine(context);
        try {
            RowStream rows = engine.query(context.show(file), scan(file), context.show(file) + ", row ");
            return new RowStream() {
                @Override
                public List<Field> fields() {
                    return rows.fields();
                }

                @Override
                public @Nullable Batch next() throws IOException {
                    return rows.next();
                }

                @Override
                public void close() throws IOException {
                    try (engine) {
                        rows.close();
                    }
                }
            };
        } catch (IOException | RuntimeException e) {
            engine.close();
            throw e;
        }
    }

    /** @param before a file with the same columns, whose rows come first */
    public static void write(Context context, String name, @Nullable Path before, RowStream rows, Path file)
            throws IOException {
        try (Engine engine = engine(context)) {
            String query;
            if (rows.fields().stream().anyMatch(field -> ArrowInput.isUnbounded(field.type()))) {
                query = engine.store(name, rows, "stored");
            } else {
                Engine.Input input = engine.register(rows);
                query = Engine.select(input, rows.fields(), input.table());
            }
            if (before != null) {
                List<Field> old = engine.describe(name, scan(before));
                if (!old.equals(engine.describe(name, query))) {
                    throw new SessionException(name + " has other columns than the rows to append: "
                            + old.stream()
                                    .map(field -> field.name() + " " + field.type())
                                    .toList());
                }
                query = scan(before) + " UNION ALL " + query;
            }
            engine.execute(
                    name,
                    "COPY (%s) TO %s (FORMAT parquet, USE_TMP_FILE false)"
                            .formatted(query, Engine.literal(file.toString())));
        }
    }

    /** It is written last, so its mark shows that the writer got to the end. */
    private static void requireFooter(Context context, Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            in.skipNBytes(Math.max(0, Files.size(file) - MARK.length));
            if (!Arrays.equals(in.readNBytes(MARK.length), MARK)) {
                throw new SessionException(context.show(file)
                        + " does not end as a Parquet file does; it is cut short, encrypted, or of another format");
            }
        }
    }

    private static Engine engine(Context context) throws IOException {
        return new Engine(context, 0.5);
    }

    private static String scan(Path file) {
        String literally = file.toString().replaceAll("[*?\\[]", "[$0]");
        return "SELECT * FROM read_parquet(" + Engine.literal(literally) + ", hive_partitioning = false)";
    }
}
