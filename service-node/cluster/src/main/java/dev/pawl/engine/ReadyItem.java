package dev.pawl.engine;

import dev.pawl.wire.ConnectionLimit;
import dev.pawl.wire.Item;
import dev.pawl.wire.TaskState;
import java.util.List;

/**
 * Work that waits for a node. The lowest is served first.
 *
 * @param rank when it became ready, put back by its priority; so whatever has waited long enough passes all newcomers
 * @param index its place among its task's items
 */
public record ReadyItem(long rank, TaskKey task, int index, Needs needs) implements Comparable<ReadyItem> {
    /** The lowest priority catches up with the highest in half an hour. */
    private static final long MILLIS_PER_PRIORITY = 200_000;

    /**
     * What a node must have, and the places that must be free. Mail and webhooks take no slot, so that a full grid can
     * still report trouble.
     */
    public record Needs(List<String> resources, boolean slot, List<String> pools, List<ConnectionLimit> connections) {
        static Needs of(TaskState task, boolean slot) {
            return new Needs(
                    task.getResourcesList(),
                    slot,
                    task.getInPools() ? List.of() : task.getPoolsList(),
                    task.getConnectionsList());
        }
    }

    static ReadyItem of(TaskState task, int index) {
        Item item = task.getItems(index);
        return new ReadyItem(
                item.getReadyMillis() + task.getPriority() * MILLIS_PER_PRIORITY,
                TaskKey.of(task),
                index,
                Needs.of(task, takesSlot(item)));
    }

    static boolean takesSlot(Item item) {
        return item.getWork().hasCommand()
                || (item.getWork().hasSession()
                        && item.getWork().getSession().getAwaitedFile().isEmpty());
    }

    @Override
    public int compareTo(ReadyItem other) {
        int order = rank != other.rank ? Long.compare(rank, other.rank) : task.compareTo(other.task);
        return order != 0 ? order : Integer.compare(index, other.index);
    }
}
