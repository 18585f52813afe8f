package dev.pawl.session.realtime;

import com.google.protobuf.ByteString;
import dev.pawl.wire.MessageIds;
import dev.pawl.wire.ReaderState;
import dev.pawl.wire.RealTimeState;
import dev.pawl.wire.WrittenMessages;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * One partition's view of the messages that a sink holds and that may be delivered again.
 *
 * <p>Each commit records its ids, after it has checked them against all others under the state's lock; that makes an id
 * unique across partitions. Ids go when the broker has confirmed their acknowledgement and every other partition has
 * since used its own connection, which shows that it holds no copy from one that was lost. Ids whose acknowledgement
 * was never confirmed go when they are an hour old and every partition has found the queue empty after that.
 */
final class IgnoreList {
    static final Duration DOUBT = Duration.ofHours(1);

    private final int partition;
    private final Map<Long, List<String>> byCommit = new HashMap<>();
    private final Set<String> ids = new HashSet<>();
    // This connection's own commits: their messages cannot come to it again.
    private final Set<Long> own = new HashSet<>();
    private long lastSeen;
    private long settledThrough;

    /** The partition must connect to its broker only after it has read this state. */
    IgnoreList(int partition, RealTimeState state) throws IOException {
        this.partition = partition;
        read(state);
        settledThrough = lastSeen;
    }

    boolean contains(String id) {
        return ids.contains(id);
    }

    int size() {
        return ids.size();
    }

    /** Takes in what other partitions have committed. */
    void read(RealTimeState state) throws IOException {
        Set<Long> present = new HashSet<>();
        state.getWrittenList().forEach(written -> present.add(written.getCommitNumber()));
        own.retainAll(present);
        for (long gone : List.copyOf(byCommit.keySet())) {
            if (!present.contains(gone)) {
                Objects.requireNonNull(byCommit.remove(gone)).forEach(ids::remove);
            }
        }
        for (WrittenMessages written : state.getWrittenList()) {
            if (!own.contains(written.getCommitNumber()) && !byCommit.containsKey(written.getCommitNumber())) {
                List<String> fresh = unpack(written.getIds());
                byCommit.put(written.getCommitNumber(), fresh);
                ids.addAll(fresh);
            }
        }
        lastSeen = state.getCommitNumber();
    }

    /** The broker has confirmed an acknowledgement, even of nothing, that covers every commit so far. */
    void acknowledged() {
        settledThrough = lastSeen;
    }

    /**
     * Adds a commit's ids to the state that {@link #read} was last given, and drops those that are no longer needed.
     *
     * @param packed from {@link #pack}; empty for none
     */
    void write(RealTimeState.Builder state, ByteString packed, long now) {
        state.putReaders(
                partition,
                state.getReadersOrThrow(partition).toBuilder()
                        .setSettledThrough(settledThrough)
                        .build());
        List<WrittenMessages> kept = new ArrayList<>();
        for (WrittenMessages written : state.getWrittenList()) {
            boolean confirmed = own.contains(written.getCommitNumber()) && written.getCommitNumber() <= settledThrough;
            WrittenMessages known =
                    confirmed ? written.toBuilder().setAcknowledged(true).build() : written;
            if (state.getReadersMap().entrySet().stream().anyMatch(reader -> needs(reader, known))) {
                kept.add(known);
            }
        }
        lastSeen = state.getCommitNumber();
        if (!packed.isEmpty()) {
            own.add(lastSeen);
            kept.add(WrittenMessages.newBuilder()
                    .setCommitNumber(lastSeen)
                    .setWrittenMillis(now)
                    .setIds(packed)
                    .build());
        }
        state.clearWritten().addAllWritten(kept);
    }

    private boolean needs(Map.Entry<Integer, ReaderState> entry, WrittenMessages written) {
        ReaderState reader = entry.getValue();
        if (written.getAcknowledged()) {
            return !reader.getEnded() && reader.getSettledThrough() < written.getCommitNumber();
        }
        boolean counts = !reader.getEnded() || entry.getKey() == partition;
        return counts && reader.getEmptyMillis() - written.getWrittenMillis() < DOUBT.toMillis();
    }

    static ByteString pack(List<String> ids) throws IOException {
        if (ids.isEmpty()) {
            return ByteString.EMPTY;
        }
        ByteString.Output packed = ByteString.newOutput();
        Deflater deflater = new Deflater(Deflater.BEST_SPEED);
        try (OutputStream out = new DeflaterOutputStream(packed, deflater)) {
            out.write(MessageIds.newBuilder().addAllIds(ids).build().toByteArray());
        } finally {
            deflater.end();
        }
        return packed.toByteString();
    }

    private static List<String> unpack(ByteString packed) throws IOException {
        try (InputStream in = new InflaterInputStream(packed.newInput())) {
            return MessageIds.parseFrom(in).getIdsList();
        }
    }
}
