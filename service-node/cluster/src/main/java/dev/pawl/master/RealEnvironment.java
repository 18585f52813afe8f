package dev.pawl.master;

import dev.pawl.access.UserPath;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.engine.Shelf;
import dev.pawl.ids.RunId;
import dev.pawl.spi.location.FilePattern;
import dev.pawl.spi.location.FileStamp;
import dev.pawl.storage.Journal;
import dev.pawl.storage.RunSelection;
import dev.pawl.v1.Run;
import dev.pawl.v1.ZooKeeperState;
import dev.pawl.wire.Entry;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** The real world of one epoch's loop: shared storage, ZooKeeper, the clocks and the users' files. */
final class RealEnvironment implements MasterEnvironment {
    private final Mastership.Parts node;
    private final Journal journal;
    private final Executor background;
    private final MasterMetrics metrics;
    private boolean begun;

    RealEnvironment(Mastership.Parts node, Journal journal, Executor background, MasterMetrics metrics) {
        this.node = node;
        this.journal = journal;
        this.background = background;
        this.metrics = metrics;
    }

    @Override
    public long wallMillis() {
        return System.currentTimeMillis();
    }

    @Override
    public long steadyMillis() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }

    @Override
    public Executor background() {
        return background;
    }

    /** A snapshot holds the records' effect, so it takes the place of their frame. */
    @Override
    public void commit(List<Entry> records, Supplier<List<Entry>> snapshot) throws IOException {
        if (!begun || journal.wantsSnapshot()) {
            journal.begin(snapshot.get());
            begun = true;
        } else {
            long began = System.nanoTime();
            journal.append(records);
            metrics.synced(System.nanoTime() - began);
        }
    }

    @Override
    public void checkFence() throws IOException {
        journal.checkFence();
    }

    @Override
    public Shelf shelf() {
        return new StorageShelf(node.storage());
    }

    @Override
    public ZooKeeperState zooKeeper() {
        return node.coordination().servers().state(node.coordination().isConnected());
    }

    @Override
    public void archive(List<Run> runs) throws IOException {
        node.storage().history().append(journal.epoch(), runs);
    }

    @Override
    public Optional<Run> findArchived(RunId runId) throws IOException {
        return node.storage().history().find(runId);
    }

    @Override
    public List<Run> listArchived(RunSelection selection) throws IOException {
        return node.storage().history().list(selection);
    }

    @Override
    public String storeFolder(Map<String, String> files) throws IOException {
        return node.storage()
                .folders()
                .put(dev.pawl.wire.FolderFiles.newBuilder().putAllFiles(files).build());
    }

    @Override
    public List<DefinitionFault> checkFolder(String name, Map<String, String> files) {
        return node.folderCheck().apply(name, files);
    }

    @Override
    public byte[] read(UserPath file, int mostBytes) throws IOException {
        return node.userFiles().read(file, mostBytes);
    }

    @Override
    public List<String> matching(UserPath pattern, int most) throws IOException {
        return node.userFiles().visit(pattern, (path, reach) -> {
            List<Path> files = path.toFile().exists() ? List.of(path) : FilePattern.matching(path, most);
            files.forEach(file -> reach.check(path, file, pattern.confined()));
            return files.stream().map(Path::toString).toList();
        });
    }

    @Override
    public Map<String, FileStamp> stamps(UserPath pattern, List<String> files) throws IOException {
        return node.userFiles().visit(pattern, (path, reach) -> {
            Map<String, FileStamp> stamps = new HashMap<>();
            for (String file : files) {
                stamps.put(file, FileStamp.of(Files.readAttributes(Path.of(file), BasicFileAttributes.class)));
            }
            return stamps;
        });
    }

    @Override
    public void delete(UserPath file) throws IOException {
        // A master that was frozen until now would delete the file that a later run waits for.
        journal.checkFence();
        node.userFiles().visit(file, (path, reach) -> Files.deleteIfExists(path));
    }

    @Override
    public boolean hasTombstone(String incarnation) throws IOException {
        return node.storage().incarnations().isDead(incarnation);
    }

    @Override
    public boolean hasLeftZooKeeper(String incarnation) {
        return node.coordination().isGone(incarnation);
    }

    @Override
    public void revoke(String incarnation) throws IOException {
        journal.checkFence();
        node.storage().incarnations().revoke(incarnation);
    }

    @Override
    public List<Result> storedResults(String incarnation) throws IOException {
        return node.storage().incarnations().results(incarnation);
    }
}
