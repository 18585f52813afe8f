package dev.pawl.master;

import dev.pawl.access.UserPath;
import dev.pawl.engine.Shelf;
import dev.pawl.ids.RunId;
import dev.pawl.spi.location.FileStamp;
import dev.pawl.storage.RunSelection;
import dev.pawl.v1.Run;
import dev.pawl.v1.ZooKeeperState;
import dev.pawl.wire.Entry;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * Everything that a master's loop reaches beyond its own memory, so that the simulator can stand in for all of it. The
 * loop's own thread calls only the clocks and the journal; the rest may block, and runs in {@link #background}.
 */
interface MasterEnvironment {
    long wallMillis();

    /** Never jumps. */
    long steadyMillis();

    Executor background();

    /** Makes the records durable, and then checks that this is still the last master. */
    void commit(List<Entry> records, Supplier<List<Entry>> snapshot) throws IOException;

    void checkFence() throws IOException;

    /** The loop reads from it itself, when somebody asks about a shelved run. */
    Shelf shelf();

    /** As last seen. */
    ZooKeeperState zooKeeper();

    void archive(List<Run> runs) throws IOException;

    Optional<Run> findArchived(RunId runId) throws IOException;

    List<Run> listArchived(RunSelection selection) throws IOException;

    /** Gives the digest. */
    String storeFolder(Map<String, String> files) throws IOException;

    /** The faults that only another process can find. */
    List<dev.pawl.definition.DefinitionFault> checkFolder(String name, Map<String, String> files);

    /** The start of a user's file. This and the next two throw {@link dev.pawl.access.OutOfReach} too. */
    byte[] read(UserPath file, int mostBytes) throws IOException;

    /**
     * The file or directory of this name, or else at most so many files that it matches as a pattern.
     *
     * @throws IllegalArgumentException if it is a pattern that nothing could match; the message is for users
     */
    List<String> matching(UserPath pattern, int most) throws IOException;

    void delete(UserPath file) throws IOException;

    boolean hasTombstone(String incarnation) throws IOException;

    /** ZooKeeper confirms that the incarnation has no znode. */
    boolean hasLeftZooKeeper(String incarnation);

    void revoke(String incarnation) throws IOException;

    List<Result> storedResults(String incarnation) throws IOException;

    /** Of files that {@link #matching} gave. */
    Map<String, FileStamp> stamps(UserPath pattern, List<String> files) throws IOException;
}
