package dev.pawl.session.realtime;

import io.debezium.config.Configuration;
import io.debezium.spi.storage.OffsetStorageReader;
import io.debezium.spi.storage.OffsetStorageWriter;
import io.debezium.spi.storage.OffsetStore;
import io.debezium.spi.storage.OffsetStoreProvider;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Stands in for the offsets that Debezium would keep for itself. It answers from the targets' state, and drops whatever
 * the engine writes. Public only because Debezium makes it by name.
 */
public final class EngineMemory implements OffsetStoreProvider {
    private static final String PROVIDER = "pawl";
    private static final String STREAM = "name";
    private static final Map<String, Supplier<Map<String, Object>>> STREAMS = new ConcurrentHashMap<>();

    /** Gives the settings that make an engine ask here. */
    static Map<String, String> register(String name, Supplier<Map<String, Object>> offset) {
        STREAMS.put(name, offset);
        return Map.of(STREAM, name, "offset.storage", PROVIDER);
    }

    static void forget(String name) {
        STREAMS.remove(name);
    }

    @Override
    public String getName() {
        return PROVIDER;
    }

    @Override
    public OffsetStore create(Configuration configuration) {
        return new Offsets(Objects.requireNonNull(STREAMS.get(configuration.getString(STREAM))));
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
}
