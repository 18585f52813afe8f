package dev.pawl.master;

import com.google.common.collect.Maps;
import dev.pawl.access.UserPath;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.engine.Shelf;
import dev.pawl.ids.Epoch;
import dev.pawl.ids.RunId;
import dev.pawl.spi.location.FileStamp;
import dev.pawl.storage.RunSelection;
import dev.pawl.v1.Run;
import dev.pawl.v1.ZooKeeperState;
import dev.pawl.wire.Entry;
import dev.pawl.wire.Member;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** The real loop of one epoch, on a journal that can lose a write that was not synced. */
final class SimulatedMaster implements MasterEnvironment {
    /** Where a commit is cut short. */
    enum Death {
        NONE,
        BEFORE_SYNC,
        AFTER_SYNC,
        AFTER_RELEASE
    }

    final Master master;
    boolean alive = true;
    boolean woken;

    private final SimulatedWorld world;
    private final long epoch;
    private final Function<List<Entry>, Death> fate;
    private final Consumer<List<Entry>> onDurable;
    private boolean begun;
    private boolean doomed;
    private Supplier<List<Entry>> liveState;

    SimulatedMaster(
            SimulatedWorld world,
            MasterSettings settings,
            FolderCache folders,
            MasterMetrics metrics,
            Function<List<Entry>, Death> fate,
            Consumer<List<Entry>> onDurable) {
        this.world = world;
        this.epoch = ++world.epoch;
        this.fate = fate;
        this.onDurable = onDurable;
        master = new Master(
                Member.newBuilder().setName("node1").build(),
                new Master.Inheritance(new Epoch(epoch), List.copyOf(world.journal)::forEach, Map.of()),
                settings,
                folders,
                this,
                metrics,
                () -> woken = true);
        turn();
    }

    void turn() {
        woken = false;
        try {
            master.loop().turn();
        } catch (IOException died) {
            doomed = true;
            liveState = null;
        }
        if (doomed) {
            die();
        }
    }

    void die() {
        alive = false;
        master.loop().close("this node is not the master");
    }

    /** Its state as records, if the journal holds all that it decided. */
    Optional<List<Entry>> durableState() {
        return Optional.ofNullable(liveState)
                .filter(state -> epoch == world.epoch)
                .map(Supplier::get);
    }

    @Override
    public void commit(List<Entry> records, Supplier<List<Entry>> snapshot) throws IOException {
        Death death = begun ? fate.apply(records) : Death.NONE;
        if (death == Death.BEFORE_SYNC) {
            throw new IOException("the write was lost");
        }
        // What a deposed master writes lands in a file that nobody reads.
        checkFence();
        if (begun && world.journal.size() < 100_000) {
            world.journal.addAll(records);
        } else {
            world.journal = new ArrayList<>(snapshot.get());
        }
        begun = true;
        liveState = snapshot;
        onDurable.accept(records);
        doomed = death == Death.AFTER_RELEASE;
        if (death == Death.AFTER_SYNC) {
            die();
        }
    }

    @Override
    public void checkFence() throws IOException {
        if (epoch != world.epoch) {
            throw new IOException("epoch " + world.epoch + " is claimed");
        }
    }

    @Override
    public Shelf shelf() {
        return world.shelf;
    }

    @Override
    public ZooKeeperState zooKeeper() {
        return ZooKeeperState.getDefaultInstance();
    }

    @Override
    public long wallMillis() {
        return world.wallOffset + world.steady;
    }

    @Override
    public long steadyMillis() {
        return world.steady;
    }

    @Override
    public Executor background() {
        return work -> world.after(world.random.nextInt(3), () -> {
            if (alive) {
                work.run();
            }
        });
    }

    @Override
    public void archive(List<Run> runs) {
        runs.forEach(run -> world.history.put(run.getId(), run));
    }

    @Override
    public Optional<Run> findArchived(RunId runId) {
        return Optional.ofNullable(world.history.get(runId.value()));
    }

    @Override
    public List<Run> listArchived(RunSelection selection) {
        return selection.of(world.history.values().stream()
                .sorted(Comparator.comparingLong(Run::getId).reversed()));
    }

    @Override
    public String storeFolder(Map<String, String> files) {
        String digest = UUID.nameUUIDFromBytes(new TreeMap<>(files).toString().getBytes(StandardCharsets.UTF_8))
                .toString();
        world.folders.put(digest, files);
        return digest;
    }

    @Override
    public List<DefinitionFault> checkFolder(String name, Map<String, String> files) {
        return List.of();
    }

    @Override
    public byte[] read(UserPath asked, int mostBytes) throws IOException {
        String file = asked.path();
        if (!world.files.containsKey(file)) {
            throw new NoSuchFileException(file);
        }
        return world.files.get(file);
    }

    @Override
    public List<String> matching(UserPath pattern, int most) {
        PathMatcher glob = FileSystems.getDefault().getPathMatcher("glob:" + pattern.path());
        return world.files.keySet().stream()
                .filter(file -> glob.matches(Path.of(file)))
                .sorted()
                .limit(most)
                .toList();
    }

    @Override
    public void delete(UserPath file) throws IOException {
        checkFence();
        world.files.remove(file.path());
    }

    @Override
    public boolean hasTombstone(String incarnation) {
        return world.tombstones.contains(incarnation);
    }

    @Override
    public boolean hasLeftZooKeeper(String incarnation) {
        return world.withoutZnode.contains(incarnation);
    }

    @Override
    public void revoke(String incarnation) throws IOException {
        checkFence();
        world.revocations.add(incarnation);
    }

    @Override
    public List<Result> storedResults(String incarnation) {
        return List.copyOf(world.storedResults.getOrDefault(incarnation, List.of()));
    }

    @Override
    public Map<String, FileStamp> stamps(UserPath pattern, List<String> files) {
        return Maps.toMap(files, file -> new FileStamp(0, 0, ""));
    }
}
