package dev.pawl.session.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.context.GoneBack;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.SessionException;
import dev.pawl.storage.DurableFiles;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.ReaderState;
import dev.pawl.wire.RealTimeState;
import dev.pawl.wire.RealTimeStateOrBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * An attempt's access to the state in one {@link Store}, and the fence around it: an attempt first puts its token into
 * the state, and commits nothing once that token is no longer there. It also holds the state to its {@link HighWater}.
 */
public final class StateFence {
    private static final int FORMAT = 1;

    private final Store store;
    private final Dispatch dispatch;
    /** Says that the store has had state, and of which generation. */
    private final Path receipt;

    private final SessionContext context;
    private final HighWater highWater;
    private String generation = "";
    /** A person's {@code --force} is for the loss that they were shown, and not for any that comes later. */
    private boolean forced;

    /** @param sink names the store's files in the directory */
    public StateFence(Store store, SessionAttempt attempt, Path directory, String sink) {
        this.store = store;
        this.dispatch = attempt.dispatch();
        this.context = attempt.context();
        this.receipt = directory.resolve(sink + ".receipt");
        this.highWater = new HighWater(directory, sink, dispatch);
        this.forced = dispatch.getForce();
    }

    /** Whether a person has told this attempt to go on with the targets as they are, and it has not committed since. */
    public boolean isForced() {
        return forced;
    }

    /**
     * Makes this attempt the only one of its partition, and gives the state to go on from.
     *
     * @param replays whether the source goes on from the state's tokens, and fails if it cannot
     */
    public RealTimeState enter(boolean replays) throws IOException {
        store.prepare();
        store.takeOver(dispatch.getPartition());
        generation = establish();
        Optional<RealTimeState> found = read();
        if (found.isEmpty()) {
            throw store.missing(highWater.describe(generation, replays ? "changes" : "messages"));
        }
        RealTimeState.Builder state = found.get().toBuilder();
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
        checkNotReplaced(state, dispatch);
        RealTimeState high = highWater.gather(generation);
        if (replays) {
            followTokens(state, high);
        } else {
            checkMessages(state, high);
        }
        ReaderState.Builder reader = state.getReadersOrDefault(dispatch.getPartition(), first).toBuilder();
        store.checkTargets(reader, forced);
        state.putReaders(
                dispatch.getPartition(),
                reader.setToken(dispatch.getToken())
                        .setEnded(false)
                        .setEmptyMillis(0)
                        .setSettledThrough(state.getCommitNumber())
                        .build());
        store.commit(state.build());
        return state.build();
    }

    /** Call it after a commit, and before the source is told to let go of what was committed. */
    public void vouchFor(RealTimeState committed) throws IOException {
        forced = false;
        if (!highWater.note(committed)) {
            throw replaced();
        }
    }

    /** The state as it is, for a look that changes nothing. Empty if there is none. */
    public Optional<RealTimeState> peek() throws IOException {
        if (!Files.exists(receipt)) {
            return Optional.empty();
        }
        store.takeOver(dispatch.getPartition());
        generation = Files.readString(receipt);
        Optional<RealTimeState> state = read();
        store.rollBack();
        return state;
    }

    public static void checkNotReplaced(RealTimeStateOrBuilder state, Dispatch dispatch) {
        ReaderState reader = state.getReadersOrDefault(dispatch.getPartition(), ReaderState.getDefaultInstance());
        if (dispatch.getToken() < Math.max(state.getLowestToken(), reader.getToken())) {
            throw replaced();
        }
    }

    /**
     * The state, locked until the transaction ends, if this attempt may still commit.
     *
     * @param commits those that it has made; a proxy or a broker's client can change servers with no sign of that
     */
    public RealTimeState lock(long commits) throws IOException {
        RealTimeState state = read().orElseThrow(() -> new GoneBack(store.describe() + " no longer has the state"));
        ReaderState reader = state.getReadersMap().get(dispatch.getPartition());
        checkNotReplaced(state, dispatch);
        if (reader == null || reader.getToken() != dispatch.getToken() || reader.getCommits() != commits) {
            throw new GoneBack(store.describe() + " no longer has this attempt's last commit");
        }
        return state;
    }

    /** Fences every attempt before this one. */
    public void shutOut() throws IOException {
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
    public void reset(Consumer<RealTimeState.Builder> change) throws IOException {
        store.takeOver(dispatch.getPartition());
        generation = establish();
        Optional<RealTimeState> found = read();
        if (found.isEmpty()) {
            store.rollBack();
            Files.delete(receipt);
            generation = establish();
            found = read();
        }
        RealTimeState.Builder state = withoutEarlierReaders(found.orElseThrow(() -> store.missing("")));
        if (state.getReadersCount() > 0) {
            throw replaced();
        }
        startAfter(state, highWater.gather(generation));
        store.checkTargets(ReaderState.newBuilder(), true);
        change.accept(state);
        store.commit(state.build());
    }

    /** Removes the state for good. */
    public void remove() throws IOException {
        if (Files.exists(receipt)) {
            store.abandon(Files.readString(receipt));
            Files.deleteIfExists(receipt);
        }
    }

    private void checkMessages(RealTimeState.Builder state, RealTimeState high) {
        long lacking = HighWater.lacking(state, high);
        if (lacking == 0) {
            return;
        }
        String loss = describeLoss(state, high, lacking + " messages");
        if (!forced) {
            throw new SessionException(loss + ", and the broker has let go of them. Bring back the server that has"
                    + " them; or have them sent again, and go on with `pawl recover RUN --force` or `pawl reset`");
        }
        context.log(loss + ". Going on without them, as --force says");
        HighWater.raise(state, high);
    }

    private void followTokens(RealTimeState.Builder state, RealTimeState high) {
        long lacking = HighWater.lacking(state, high);
        if (lacking > 0) {
            context.log(describeLoss(state, high, lacking + " changes")
                    + ". They are read again, if the source's log still has them");
            startAfter(state, high);
        } else if (state.getTakenMap().equals(high.getTakenMap()) && state.getCommitNumber() < high.getCommitNumber()) {
            context.log(store.describe() + " has gone back, but only by commits that had no changes");
            state.clearTokens().putAllTokens(high.getTokensMap()).setCommitNumber(high.getCommitNumber());
        }
    }

    /** Passes every note, so that none of them is taken for a later commit of this state. */
    private void startAfter(RealTimeState.Builder state, RealTimeState high) {
        HighWater.raise(state, high);
        HighWater.count(state, dispatch.getPartition(), 1);
    }

    private String describeLoss(RealTimeState.Builder state, RealTimeState high, String rows) {
        return ("%s has gone back, as after a failover to a standby that lagged or a restore: its targets lack %s,"
                        + " committed %sup to %s")
                .formatted(
                        store.describe(),
                        rows,
                        state.getTakenMillis() == 0
                                ? ""
                                : "after " + Instant.ofEpochMilli(state.getTakenMillis()) + " and ",
                        Instant.ofEpochMilli(high.getTakenMillis()));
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
        return SessionException.terminated("a later attempt has taken this session over");
    }
}
