package dev.pawl.connectors.parquet;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.format.SqlEngine;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The SQL by which DuckDB reads and writes Parquet. */
final class ParquetFiles {
    private static final byte[] MARK = {'P', 'A', 'R', '1'};

    private ParquetFiles() {}

    /** Looks into many files, with one DuckDB for all. */
    record Survey(SqlEngine engine) implements Closeable {
        List<Field> fields(InputFile file) throws IOException {
            requireFooter(file);
            return engine.describe(file.name(), scan(file));
        }

        /** Whether the column is anything but NULL in some row. */
        boolean hasValue(InputFile file, String column) throws IOException {
            String sql =
                    "SELECT 1 FROM (%s) WHERE %s IS NOT NULL LIMIT 1".formatted(scan(file), SqlEngine.quote(column));
            try (RowStream rows = engine.query(file.name(), sql, "")) {
                Batch batch = rows.next();
                return batch != null && batch.size() > 0;
            }
        }

        @Override
        public void close() throws IOException {
            engine.close();
        }
    }

    static RowStream read(SourceSpec source, InputFile file) throws IOException {
        requireFooter(file);
        SqlEngine engine = source.engines().start();
        try {
            RowStream rows = engine.query(file.name(), scan(file), file.name() + ", row ");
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
    static void write(TargetSpec target, @Nullable InputFile before, RowStream rows, Path file) throws IOException {
        String name = target.name();
        try (SqlEngine engine = target.engines().start()) {
            String query = engine.queryOf(name, rows);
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
                            .formatted(query, SqlEngine.literal(file.toString())));
        }
    }

    /** It is written last, so its mark shows that the writer got to the end. */
    private static void requireFooter(InputFile file) throws IOException {
        try (InputStream in = Files.newInputStream(file.local())) {
            in.skipNBytes(Math.max(0, Files.size(file.local()) - MARK.length));
            if (!Arrays.equals(in.readNBytes(MARK.length), MARK)) {
                throw new SessionException(file.name()
                        + " does not end as a Parquet file does; it is cut short, encrypted, or of another format");
            }
        }
    }

    private static String scan(InputFile file) throws IOException {
        String literally = file.local().toString().replaceAll("[*?\\[]", "[$0]");
        return "SELECT * FROM read_parquet(" + SqlEngine.literal(literally) + ", hive_partitioning = false)";
    }
}
