package dev.pawl.storage;

import com.google.common.io.Closer;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Run;
import dev.pawl.wire.Entry;
import dev.pawl.wire.Item;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * One sweep over storage, which deletes what is old and of no more use. Whatever the journal still names stays, so a
 * run that can be recovered keeps its logs, its spools and its folder version however long it waits.
 */
public final class Retention {
    /** How long a leftover stays, for the sake of a process that was given up for dead and may yet look for it. */
    private static final Duration LEFTOVERS = Duration.ofDays(7);

    private final Storage storage;
    private final NavigableSet<Long> openRuns = new TreeSet<>();
    private final Set<String> namesInUse = new HashSet<>();
    private final Set<Long> shelvedRuns = new HashSet<>();
    private int deleted;

    /** The least time, from a run's end, for which its record is kept, and its logs and rejected rows. */
    public record Periods(Duration history, Duration logs) {}

    private Retention(Storage storage) {
        this.storage = storage;
    }

    /** Sweeps, and says how many things it deleted. */
    public static int sweep(Storage storage, Periods periods, Instant now) throws IOException {
        Retention sweep = new Retention(storage);
        Journal.peek(storage, sweep::keep);
        sweep.expireLogs(now.minus(periods.logs()));
        sweep.expireLeftovers(
                List.of(
                        storage.incarnations().directory(),
                        storage.shelvedRuns().directory()),
                now);
        sweep.expireUntouched(DurableFiles.staged(storage.root().resolve("journal")), now);
        sweep.deleted += storage.history().expire(now.minus(periods.history()));
        // What one user has locked must not keep the others' areas from being swept.
        try (Closer areas = Closer.create()) {
            for (Storage area : new UserAreas(storage).withOwn()) {
                areas.register(() -> {
                    sweep.expireRejects(area, now.minus(periods.logs()));
                    sweep.expireLeftovers(List.of(area.folders().directory(), area.loadsDirectory()), now);
                });
            }
        }
        return sweep.deleted;
    }

    /** Names that were in use since the last snapshot count too, which only puts their removal off. */
    private void keep(Entry entry) {
        if (entry.hasRun()) {
            openRuns.add(entry.getRun().getId());
        }
        if (entry.hasRunRemoved()) {
            openRuns.remove(entry.getRunRemoved());
        }
        if (entry.hasShelved()) {
            shelvedRuns.add(entry.getShelved().getRunId());
            namesInUse.add(entry.getShelved().getDigest());
            namesInUse.addAll(entry.getShelved().getFolderDigestsList());
        }
        namesInUse.add(entry.getFolder().getDigest());
        namesInUse.add(entry.getVersion().getDigest());
        namesInUse.add(entry.getRun().getFolder().getDigest());
        namesInUse.add(entry.getTask().getFolderDigest());
        namesInUse.add(entry.getWorker().getIncarnation());
        for (Item item : entry.getTask().getItemsList()) {
            namesInUse.add(item.getIncarnation());
            namesInUse.add(item.getWork().getSession().getFolderDigest());
            namesInUse.add(item.getWork().getSession().getLoadId());
        }
    }

    private void expireLogs(Instant cutoff) throws IOException {
        List<Long> firstRuns = DurableFiles.numbers(storage.logs().directory());
        for (long firstRun : firstRuns) {
            Path directory = storage.logs().directoryOf(new RunId(firstRun));
            Map<String, List<Path>> logsByRun = DurableFiles.list(directory).stream()
                    .filter(log -> DurableFiles.name(log).matches("\\d+-\\d+\\.log"))
                    .collect(Collectors.groupingBy(log -> DurableFiles.name(log).split("-", 2)[0]));
            for (Map.Entry<String, List<Path>> logs : logsByRun.entrySet()) {
                expireOfRun(Long.parseLong(logs.getKey()), logs.getValue(), cutoff);
            }
            Long nextOpen = openRuns.ceiling(firstRun);
            boolean closed = firstRun < firstRuns.get(firstRuns.size() - 1)
                    && (nextOpen == null
                            || !storage.logs().directoryOf(new RunId(nextOpen)).equals(directory));
            if (closed && DurableFiles.list(directory).isEmpty()) {
                DurableFiles.deleteTree(directory);
            }
        }
    }

    private void expireRejects(Storage area, Instant cutoff) throws IOException {
        for (long runId : DurableFiles.numbers(area.rejectsDirectory())) {
            expireOfRun(runId, List.of(area.rejectsDirectory().resolve(Long.toString(runId))), cutoff);
        }
    }

    private void expireOfRun(long runId, List<Path> files, Instant cutoff) throws IOException {
        if (openRuns.contains(runId) || !untouchedSince(cutoff, files)) {
            return;
        }
        Run run = storage.history().find(new RunId(runId)).orElse(Run.getDefaultInstance());
        if (run.getEndTime().getSeconds() < cutoff.getEpochSecond()) {
            delete(files);
        }
    }

    private void expireLeftovers(List<Path> directories, Instant now) throws IOException {
        for (Path directory : directories) {
            expireUntouched(DurableFiles.staged(directory), now);
            expireUntouched(
                    DurableFiles.list(directory).stream()
                            .filter(path -> !isInUse(DurableFiles.name(path).split("\\.", 2)[0]))
                            .toList(),
                    now);
        }
    }

    /** A load's name starts with the number of its run. The journal does not list the loads of a shelved one. */
    private boolean isInUse(String name) {
        return namesInUse.contains(name)
                || (name.matches("\\d{1,18}-.*") && shelvedRuns.contains(Long.valueOf(name.split("-", 2)[0])));
    }

    private void expireUntouched(List<Path> leftovers, Instant now) throws IOException {
        for (Path leftover : leftovers) {
            if (untouchedSince(now.minus(LEFTOVERS), List.of(leftover))) {
                delete(List.of(leftover));
            }
        }
    }

    private void delete(List<Path> paths) throws IOException {
        for (Path path : paths) {
            LentFiles.delete(path);
            deleted++;
        }
    }

    static boolean untouchedSince(Instant cutoff, List<Path> paths) throws IOException {
        try {
            for (Path path : paths) {
                if (Files.getLastModifiedTime(path, LinkOption.NOFOLLOW_LINKS)
                                .toInstant()
                                .isAfter(cutoff)
                        || (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)
                                && !untouchedSince(cutoff, DurableFiles.list(path)))) {
                    return false;
                }
            }
            return true;
        } catch (NoSuchFileException inUse) {
            return false;
        }
    }
}
