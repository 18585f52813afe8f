package dev.pawl.engine;

import dev.pawl.ids.RunId;
import dev.pawl.wire.Entry;
import dev.pawl.wire.Frame;
import dev.pawl.wire.ShelvedRun;
import dev.pawl.wire.TaskState;
import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Moves the tasks of ended runs to the {@link Shelf} and back. A shelved run can be read as any other, through one copy
 * that is kept while there is room. Before it changes, all its tasks go back into the journal, so that no replay
 * depends on the shelf.
 */
public final class Shelving {
    /**
     * A run's tasks, on their way to the shelf.
     *
     * @param changes how often they had changed
     */
    public record Parcel(RunId runId, long changes, Frame tasks) {}

    /** @param lost the shelf had no file, so the run has only the tasks that the journal kept */
    record Copy(LiveRun of, ShelvedRun shelved, LiveRun whole, boolean lost) {}

    private final DecisionLog decisions;
    private final Shelf shelf;
    private SoftReference<Copy> last = new SoftReference<>(null);

    Shelving(DecisionLog decisions, Shelf shelf) {
        this.decisions = decisions;
        this.shelf = shelf;
    }

    /** The next runs to put on the shelf. */
    public List<Parcel> due() {
        return decisions.memory().batchOf(decisions.state().shelvable()).stream()
                .map(Shelving::parcel)
                .toList();
    }

    /** The shelf durably holds the parcel. A run that has changed since then stays. */
    public void stored(Parcel parcel, String digest) {
        if (decisions.state().shelvable().contains(parcel.runId())
                && decisions.state().run(parcel.runId()).changes() == parcel.changes()) {
            decisions.write(describe(decisions.state().run(parcel.runId()), digest));
        }
    }

    /** Applies a record of the journal. Release 0.1.0 shelved nothing, so its runs may not all fit in memory. */
    void replay(Entry entry) {
        State state = decisions.state();
        RunId id = new RunId(
                entry.hasTask()
                        ? entry.getTask().getRunId()
                        : entry.getTaskRemoved().getRunId());
        if ((entry.hasTask() || entry.hasTaskRemoved())
                && state.run(id).shelved().isPresent()) {
            unshelving(state.run(id)).forEach(state::apply);
        }
        state.apply(entry);
        if (entry.hasRun() && decisions.memory().isFull()) {
            for (RunId ended : List.copyOf(state.shelvable())) {
                LiveRun run = state.run(ended);
                state.apply(Entry.newBuilder()
                        .setShelved(describe(run, shelf.put(parcel(run).tasks())))
                        .build());
            }
        }
    }

    /** The records that bring a shelved run's tasks back. */
    List<Entry> unshelving(LiveRun run) {
        List<Entry> entries = new ArrayList<>(
                List.of(Entry.newBuilder().setUnshelved(run.id().value()).build()));
        entries.addAll(parcel(copyOf(run).whole()).tasks().getEntriesList());
        return entries;
    }

    Copy copyOf(LiveRun run) {
        ShelvedRun shelved = run.shelved().orElseThrow();
        Copy copy = last.get();
        if (copy == null || copy.of() != run || copy.shelved() != shelved) {
            last.clear();
            Optional<Frame> stored = shelf.get(shelved.getDigest());
            LiveRun whole = new LiveRun(run.state());
            stored.ifPresent(frame -> frame.getEntriesList()
                    .forEach(entry -> whole.put(entry.getTask().getPath(), entry.getTask())));
            run.tasksInMemory().forEach(task -> whole.put(task.getPath(), task));
            copy = new Copy(run, shelved, whole, stored.isEmpty());
            last = new SoftReference<>(copy);
        }
        return copy;
    }

    private static Parcel parcel(LiveRun run) {
        Frame.Builder tasks = Frame.newBuilder();
        run.tasks().forEach(task -> tasks.addEntries(Entry.newBuilder().setTask(task)));
        return new Parcel(run.id(), run.changes(), tasks.build());
    }

    private ShelvedRun.Builder describe(LiveRun run, String digest) {
        return ShelvedRun.newBuilder()
                .setRunId(run.id().value())
                .setDigest(digest)
                .addKept(LiveRun.ROOT)
                .addAllKept(run.tasks().stream()
                        .filter(task -> task.getHalfLoadedCount() > 0)
                        .map(TaskState::getPath)
                        .toList())
                .addAllFolderDigests(run.tasks().stream()
                        .map(TaskState::getFolderDigest)
                        .filter(version -> !version.isEmpty())
                        .distinct()
                        .toList())
                .setMarksUntouched(!new MarkStanding(decisions, run).hasAddedByAny());
    }
}
