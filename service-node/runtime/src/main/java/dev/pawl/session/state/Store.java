package dev.pawl.session.state;

import dev.pawl.spi.rows.BadRows;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.wire.ReaderState;
import dev.pawl.wire.RealTimeState;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * Where some targets' rows and their state go in one transaction: a database, a broker, or a file. Any method may throw
 * an {@link dev.pawl.spi.Outage}, after which the store is closed and can be used again.
 */
public interface Store extends AutoCloseable {
    /**
     * What the mapping gave for one target.
     *
     * @param target its position in the session
     * @param inSourceOrder whether later rows are known to be later changes
     * @param styles how its text is spelled
     */
    record Output(int target, List<Field> fields, List<Batch> batches, boolean inSourceOrder, ColumnStyles styles) {
        public long rows() {
            return batches.stream().mapToLong(Batch::size).sum();
        }
    }

    /** A row that does not fit takes its whole micro-batch with it, so that no other target gets part of it. */
    RejectSink REFUSE = (place, reason, row) -> {
        throw new BadRows(reason);
    };

    /** Where the state is, for a person. */
    String describe();

    /** The columns of a target that has any of its own. */
    default List<Field> fields(int target) {
        return List.of();
    }

    /** Readies it for rows, in transactions of its own. */
    default void prepare() throws IOException {}

    /** Frees whatever an earlier attempt at the partition holds. That is for speed: the state fences it. */
    default void takeOver(int partition) throws IOException {}

    /** Commits a first state, unless it finds one, and gives the generation of the one that is there. */
    String create(RealTimeState first) throws IOException;

    /** Removes a state that is no longer needed, such as a first one that lost to another partition's. */
    default void abandon(String generation) throws IOException {}

    /** Reads the state, and keeps all others from it until the transaction ends. Empty if it is not there. */
    Optional<RealTimeState> lock(String generation) throws IOException;

    /**
     * Fails if the targets are no longer as the locked state has them, although the state itself is sound.
     *
     * @param reader as it is about to be committed; keeps what the next check needs
     * @param accept takes them as they are instead
     */
    default void checkTargets(ReaderState.Builder reader, boolean accept) throws IOException {}

    /**
     * What to throw when {@link #lock} finds nothing.
     *
     * @param loss ends the message
     */
    RuntimeException missing(String loss);

    /**
     * Adds rows to the transaction: all of them, or none.
     *
     * @throws BadRows if it is their values that are refused
     */
    void write(List<Output> outputs) throws IOException;

    /** Removes all rows of these targets, in the transaction. */
    void empty(List<Integer> targets) throws IOException;

    /** Replaces the state that was locked, and ends the transaction. */
    void commit(RealTimeState state) throws IOException;

    void rollBack() throws IOException;

    @Override
    void close() throws IOException;
}
