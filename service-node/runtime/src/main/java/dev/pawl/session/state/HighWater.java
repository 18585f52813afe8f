package dev.pawl.session.state;

import dev.pawl.ids.FenceToken;
import dev.pawl.storage.DurableFiles;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.RealTimeState;
import dev.pawl.wire.RealTimeStateOrBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * What shared storage knows a sink to have committed. A source is told to let go of rows only after they are noted
 * here, so a state that counts fewer has gone back, and lacks rows that the source may no longer have.
 *
 * <p>Each attempt has a file. It makes that before it reads the others, and looks for its successor's after each note:
 * so either the successor reads the note, or the source is not told.
 */
public final class HighWater {
    private static final Comparator<RealTimeState> ORDER =
            Comparator.<RealTimeState>comparingLong(HighWater::total).thenComparingLong(RealTimeState::getCommitNumber);

    private final Path directory;
    private final String prefix;
    private final String ofPartition;
    private final FenceToken token;
    private final Path own;
    private RealTimeState noted = RealTimeState.getDefaultInstance();

    HighWater(Path directory, String sink, Dispatch dispatch) {
        this.directory = directory;
        this.prefix = sink + ".taken-";
        this.ofPartition = prefix + dispatch.getPartition() + "-";
        this.token = new FenceToken(dispatch.getToken());
        this.own = directory.resolve(ofPartition + token);
    }

    static long total(RealTimeStateOrBuilder state) {
        return state.getTakenMap().values().stream().mapToLong(Long::longValue).sum();
    }

    /** The latest note, with each partition's highest count. The state must be locked, so that it is as new as any. */
    RealTimeState gather(String generation) throws IOException {
        DurableFiles.createExclusive(own, new byte[0]);
        noted = highest(generation);
        DurableFiles.replace(own, noted.toByteArray());
        for (Path file : files(ofPartition)) {
            if (token.isAfter(tokenOf(file))) {
                Files.deleteIfExists(file);
            }
        }
        return noted;
    }

    /** A sentence to add to the message about a state that is gone; empty if no row was noted. */
    String describe(String generation, String rows) throws IOException {
        RealTimeState highest = highest(generation);
        return highest.getTakenMillis() == 0
                ? ""
                : ". If the targets have gone back to before its first start, they lack all %d %s, committed up to %s"
                        .formatted(total(highest), rows, Instant.ofEpochMilli(highest.getTakenMillis()));
    }

    /** Notes a committed state, and says whether this attempt may now tell the source so. */
    boolean note(RealTimeState state) throws IOException {
        if (!state.getTakenMap().equals(noted.getTakenMap())
                || !state.getTokensMap().equals(noted.getTokensMap())) {
            RealTimeState next = RealTimeState.newBuilder()
                    .setGeneration(state.getGeneration())
                    .setCommitNumber(state.getCommitNumber())
                    .putAllTaken(state.getTakenMap())
                    .setTakenMillis(state.getTakenMillis())
                    .putAllTokens(state.getTokensMap())
                    .build();
            DurableFiles.replace(own, next.toByteArray());
            noted = next;
        }
        return files(ofPartition).stream().allMatch(file -> !tokenOf(file).isAfter(token));
    }

    /** The messages or changes that the note counts and the state does not. */
    static long lacking(RealTimeStateOrBuilder state, RealTimeState note) {
        return note.getTakenMap().entrySet().stream()
                .mapToLong(count -> Math.max(0, count.getValue() - state.getTakenOrDefault(count.getKey(), 0)))
                .sum();
    }

    /** Gives the state the note's counts where those are higher. */
    static void raise(RealTimeState.Builder state, RealTimeState note) {
        note.getTakenMap()
                .forEach((partition, count) ->
                        state.putTaken(partition, Math.max(count, state.getTakenOrDefault(partition, 0))));
    }

    public static void count(RealTimeState.Builder state, int partition, long more) {
        state.putTaken(partition, state.getTakenOrDefault(partition, 0) + more);
    }

    private RealTimeState highest(String generation) throws IOException {
        List<RealTimeState> notes = new ArrayList<>();
        for (Path file : files(prefix)) {
            notes.add(RealTimeState.parseFrom(Files.readAllBytes(file)));
        }
        notes.removeIf(note -> !note.getGeneration().equals(generation));
        RealTimeState.Builder highest =
                notes.stream().max(ORDER).orElse(RealTimeState.getDefaultInstance()).toBuilder();
        notes.forEach(note -> raise(highest, note));
        return highest.build();
    }

    private List<Path> files(String start) throws IOException {
        return DurableFiles.list(directory).stream()
                .filter(file -> String.valueOf(file.getFileName()).startsWith(start))
                .toList();
    }

    private FenceToken tokenOf(Path file) {
        return new FenceToken(Long.parseLong(String.valueOf(file.getFileName()).substring(ofPartition.length())));
    }
}
