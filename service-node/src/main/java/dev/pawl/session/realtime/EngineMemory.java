package dev.pawl.session.realtime;

import dev.pawl.session.rows.SessionException;
import io.debezium.config.Configuration;
import io.debezium.relational.Tables;
import io.debezium.relational.ddl.DdlParser;
import io.debezium.relational.history.HistoryRecordComparator;
import io.debezium.relational.history.SchemaHistory;
import io.debezium.relational.history.SchemaHistoryListener;
import io.debezium.relational.history.TableChanges;
import io.debezium.spi.storage.OffsetStorageReader;
import io.debezium.spi.storage.OffsetStorageWriter;
import io.debezium.spi.storage.OffsetStore;
import io.debezium.spi.storage.OffsetStoreProvider;
import io.debezium.text.ParsingException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Stands in for the two things that Debezium would keep for itself: offsets and schema history. Both answer from the
 * targets' state, and drop whatever the engine writes. Public only because Debezium makes them by name.
 */
public final class EngineMemory implements OffsetStoreProvider {
    private static final String PROVIDER = "pawl";
    private static final String STREAM = "schema.history.internal.stream";
    private static final Map<String, Answers> STREAMS = new ConcurrentHashMap<>();

    private record Answers(Supplier<Map<String, Object>> offset, Map<String, List<String>> definitions) {}

    /** Gives the settings that make an engine ask here. */
    static Map<String, String> register(
            String name, Supplier<Map<String, Object>> offset, Map<String, List<String>> definitions) {
        STREAMS.put(name, new Answers(offset, definitions));
        return Map.of(
                "name",
                name,
                STREAM,
                name,
                "offset.storage",
                PROVIDER,
                "schema.history.internal",
                History.class.getName());
    }

    static void forget(String name) {
        STREAMS.remove(name);
    }

    private static Answers answers(Configuration configuration) {
        return Objects.requireNonNull(STREAMS.get(configuration.getString(STREAM)));
    }

    @Override
    public String getName() {
        return PROVIDER;
    }

    @Override
    public OffsetStore create(Configuration configuration) {
        return new Offsets(answers(configuration).offset());
    }

    private record Offsets(Supplier<Map<String, Object>> current)
            implements OffsetStore, OffsetStorageReader, OffsetStorageWriter {
        @Override
        public <T> Map<String, Object> offset(Map<String, T> partition) {
            return current.get();
        }

        @Override
        public <T> Map<Map<String, T>, Map<String, Object>> offsets(Collection<Map<String, T>> partitions) {
            Map<Map<String, T>, Map<String, Object>> offsets = new HashMap<>();
            partitions.forEach(partition -> offsets.put(partition, current.get()));
            return offsets;
        }

        @Override
        public void offset(Map<String, ?> partition, Map<String, ?> offset) {}

        @Override
        public boolean beginFlush(long timeout, TimeUnit unit) {
            return true;
        }

        @Override
        public void cancelFlush() {}

        @Override
        public Future<Void> doFlush(Callback<Void> callback) {
            return CompletableFuture.completedFuture(null);
        }

        @Override
        public OffsetStorageReader createReader(String namespace) {
            return this;
        }

        @Override
        public OffsetStorageWriter createWriter(String namespace) {
            return this;
        }

        @Override
        public void configure(Configuration configuration) {}

        @Override
        public void start() {}

        @Override
        public void stop() {}

        @Override
        public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> keys) {
            throw new UnsupportedOperationException("offsets are read through the reader");
        }

        @Override
        public Future<Void> set(Map<ByteBuffer, ByteBuffer> values, Callback<Void> callback) {
            throw new UnsupportedOperationException("offsets are not written");
        }
    }

    /** The captured tables' shapes at the place where the stream starts. */
    public static final class History implements SchemaHistory {
        private Map<String, List<String>> definitions = Map.of();

        @Override
        public void configure(
                Configuration configuration,
                HistoryRecordComparator comparator,
                SchemaHistoryListener listener,
                boolean catalogFirst) {
            definitions = answers(configuration).definitions();
        }

        @Override
        @SuppressWarnings("deprecation")
        public void recover(Map<Map<String, ?>, Map<String, ?>> offsets, Tables tables, DdlParser parser) {
            definitions.forEach((schema, statements) -> {
                parser.setCurrentDatabase(schema);
                for (String statement : statements) {
                    try {
                        parser.parse(statement, tables);
                    } catch (ParsingException e) {
                        throw new SessionException("change capture cannot read a table's definition, "
                                + "which may have a type that it lacks, such as INET6:  "
                                + statement.replaceAll("\\s+", " "));
                    }
                }
            });
        }

        @Override
        public void record(Map<String, ?> source, Map<String, ?> position, String database, String ddl) {}

        @Override
        public void record(
                Map<String, ?> source,
                Map<String, ?> position,
                String database,
                String schema,
                String ddl,
                TableChanges changes,
                Instant time) {}

        @Override
        public boolean exists() {
            return true;
        }

        @Override
        public boolean storageExists() {
            return true;
        }

        @Override
        public void initializeStorage() {}

        @Override
        public void start() {}

        @Override
        public void stop() {}
    }
}
