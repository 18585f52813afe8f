package dev.pawl.session.realtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pawl.session.rows.SessionException;
import dev.pawl.storage.DurableFiles;
import dev.pawl.v1.Status;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.ReaderState;
import dev.pawl.wire.RealTimeState;
import dev.pawl.wire.RealTimeStateOrBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * An attempt's access to the state in one {@link Store}, and the fence around it: an attempt first puts its token into
 * the state, and commits nothing once that token is no longer there.
 */
final class Ledger {
    private static final int FORMAT = 1;

    private final Store store;
    private final Dispatch dispatch;
    /** Says that the store has had state, and of which generation. */
    private final Path receipt;

    private String generation = "";

    Ledger(Store store, Dispatch dispatch, Path receipt) {
        this.store = store;
        this.dispatch = dispatch;
        this.receipt = receipt;
    }

    /** Makes this attempt the only one of its partition, and gives the state to go on from. */
    RealTimeState enter() throws IOException {
        store.takeOver(dispatch.getPartition());
        generation = establish();
        RealTimeState.Builder state = read().orElseThrow(store::missing).toBuilder();
        String load = dispatch.getWork().getSession().getLoadId();
        for (Map.Entry<Integer, ReaderState> other :
                Map.copyOf(state.getReadersMap()).entrySet()) {
            if (!other.getValue().getLoadId().equals(load)) {
                state.removeReaders(other.getKey());
                state.setLowestToken(
                        Math.max(state.getLowestToken(), other.getValue().getToken() + 1));
            }
        }
        ReaderState first = ReaderState.newBuilder()
                .setLoadId(load)
                .setStartedMillis(System.currentTimeMillis())
                .build();
        ReaderState reader = state.getReadersOrDefault(dispatch.getPartition(), first);
        checkNotReplaced(state, dispatch);
        state.putReaders(
                dispatch.getPartition(),
                reader.toBuilder()
                        .setToken(dispatch.getToken())
                        .setEnded(false)
                        .setEmptyMillis(0)
                        .setSettledThrough(state.getCommitNumber())
                        .build());
        store.commit(state.build());
        return state.build();
    }

    static void checkNotReplaced(RealTimeStateOrBuilder state, Dispatch dispatch) {
        ReaderState reader = state.getReadersOrDefault(dispatch.getPartition(), ReaderState.getDefaultInstance());
        if (dispatch.getToken() < Math.max(state.getLowestToken(), reader.getToken())) {
            throw replaced();
        }
    }

    /** The state, locked until the transaction ends, if this attempt may still commit. */
    RealTimeState lock() throws IOException {
        RealTimeState state = read().orElseThrow(store::missing);
        ReaderState reader = state.getReadersMap().get(dispatch.getPartition());
        if (reader == null || reader.getToken() != dispatch.getToken()) {
            throw replaced();
        }
        return state;
    }

    /** Fences every attempt before this one. */
    void shutOut() throws IOException {
        if (Files.exists(receipt)) {
            generation = Files.readString(receipt);
            Optional<RealTimeState> state = read();
            if (state.isPresent()) {
                store.commit(withoutEarlierReaders(state.get()).build());
            }
            store.rollBack();
        }
    }

    /** Fences every attempt before this one and changes the state, making it anew if it has been lost. */
    void reset(Consumer<RealTimeState.Builder> change) throws IOException {
        store.takeOver(dispatch.getPartition());
        generation = establish();
        Optional<RealTimeState> found = read();
        if (found.isEmpty()) {
            store.rollBack();
            Files.delete(receipt);
            generation = establish();
            found = read();
        }
        RealTimeState.Builder state = withoutEarlierReaders(found.orElseThrow(store::missing));
        if (state.getReadersCount() > 0) {
            throw replaced();
        }
        change.accept(state);
        store.commit(state.build());
    }

    private RealTimeState.Builder withoutEarlierReaders(RealTimeState state) {
        RealTimeState.Builder next =
                state.toBuilder().setLowestToken(Math.max(state.getLowestToken(), dispatch.getToken()));
        state.getReadersMap().forEach((partition, reader) -> {
            if (reader.getToken() < dispatch.getToken()) {
                next.removeReaders(partition);
            }
        });
        return next;
    }

    private String establish() throws IOException {
        if (!Files.exists(receipt)) {
            String made = store.create(RealTimeState.newBuilder()
                    .setFormat(FORMAT)
                    .setGeneration(UUID.randomUUID().toString())
                    .build());
            if (!DurableFiles.createExclusive(receipt, made.getBytes(UTF_8))
                    && !Files.readString(receipt).equals(made)) {
                store.abandon(made);
            }
        }
        return Files.readString(receipt);
    }

    private Optional<RealTimeState> read() throws IOException {
        Optional<RealTimeState> state =
                store.lock(generation).filter(found -> found.getGeneration().equals(generation));
        if (state.isPresent() && state.get().getFormat() != FORMAT) {
            throw new SessionException("the state in " + store.describe() + " has format "
                    + state.get().getFormat() + ", and this version of Pawl reads " + FORMAT + "; upgrade this node");
        }
        return state;
    }

    private static SessionException replaced() {
        return new SessionException(Status.TERMINATED, "a later attempt has taken this session over");
    }
}
