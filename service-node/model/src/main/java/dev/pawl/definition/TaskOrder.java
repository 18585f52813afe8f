package dev.pawl.definition;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What comes before what in a run: a graph of the moments at which tasks begin and end. Links and nesting order them,
 * and so does a wait for an event or for another use of an execute-once task.
 */
public final class TaskOrder {
    private static final int SEARCHES_KEPT = 64;

    /** A task's begin or end, or a point at which several meet. */
    public static final class Moment {
        private final int index;
        private final List<Moment> later = new ArrayList<>(2);
        private final List<Moment> earlier = new ArrayList<>(2);
        /** Those of the later ones that a link or nesting gives, among which there is no cycle. */
        private final List<Moment> following = new ArrayList<>(2);
        /** Those of the earlier ones that are over, or will never come, when this one comes. */
        private final List<Moment> awaited = new ArrayList<>(2);

        private int unranked;
        private int rank = -1;
        // Its place in a tree of the longest chains of awaited moments: those below it are numbered from its own on.
        private @Nullable Moment parent;
        private int depth;
        private int number;
        private int size = 1;
        private int numbered = 1;

        private Moment(int index) {
            this.index = index;
        }

        /** Its place in an order that links and nesting allow; negative behind a cycle of links. */
        int rank() {
            return rank;
        }

        /** True only if this is over when the other comes, whatever happens. It is quick, and misses some. */
        boolean surelyPrecedes(Moment other) {
            return number <= other.number && other.number < number + size;
        }
    }

    private record Span(TaskDefinition task, Moment begin, Moment end) {}

    private record Reach(BitSet before, BitSet after) {}

    private final List<Moment> moments = new ArrayList<>();
    private final Map<String, Span> spans = new HashMap<>();
    private final Map<String, Moment> meetings = new HashMap<>();
    private final List<TaskDefinition> ranked = new ArrayList<>();
    private final LoadingCache<Moment, Reach> reaches = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumSize(SEARCHES_KEPT)
            .build(CacheLoader.from(moment -> new Reach(
                    search(List.of(moment), each -> each.earlier), search(List.of(moment), each -> each.later))));
    private long steps;

    public TaskOrder(WorkflowDefinition workflow) {
        Moment start = moment();
        add(workflow.tasks(), start, moment(), null);
        rank(start);
    }

    /** The tasks, each after its scope and after those that link to it. */
    public List<TaskDefinition> tasks() {
        return ranked;
    }

    public Moment begin(String path) {
        return Objects.requireNonNull(spans.get(path)).begin();
    }

    public Moment end(String path) {
        return Objects.requireNonNull(spans.get(path)).end();
    }

    /** Whether a way leads from the one to the other. The search starts at the first, and is kept for a while. */
    public boolean leadsTo(Moment from, Moment to) {
        return reaches.getUnchecked(from).after().get(to.index);
    }

    /** The same the other way round. */
    public boolean comesFrom(Moment to, Moment from) {
        return reaches.getUnchecked(to).before().get(from.index);
    }

    /** The positions in {@link #tasks} of those that begin after one of these has ended. */
    public BitSet after(List<TaskDefinition> tasks) {
        BitSet found = search(tasks.stream().map(task -> end(task.path())).toList(), each -> each.later);
        BitSet positions = new BitSet();
        for (int i = 0; i < ranked.size() && !tasks.isEmpty(); i++) {
            positions.set(i, found.get(begin(ranked.get(i).path()).index));
        }
        return positions;
    }

    /** The work of all searches so far. */
    long steps() {
        return steps;
    }

    /** @param shared the scope's path from the nearest reusable worklet, which is the same in every use */
    private void add(TaskList list, Moment begin, Moment end, @Nullable String shared) {
        order(begin, end, true);
        list.all().forEach(task -> spans.put(task.path(), new Span(task, moment(), moment())));
        for (TaskDefinition task : list.all()) {
            Span span = Objects.requireNonNull(spans.get(task.path()));
            order(begin, span.begin(), true);
            order(span.end(), end, true);
            for (Link link : task.after()) {
                list.find(link.from())
                        .ifPresent(from -> order(
                                end(from.path()),
                                span.begin(),
                                task.join() == TaskDefinition.Join.ALL
                                        || task.after().size() == 1));
            }
            String name = task.body() instanceof Body.Worklet worklet && worklet.reusable() != null
                    ? worklet.reusable()
                    : shared == null ? null : shared + "." + task.name();
            addInside(span, name);
            addWaits(span, name);
        }
    }

    private void addInside(Span span, @Nullable String shared) {
        Moment from = span.begin();
        for (TaskList list : span.task().body().children()) {
            Moment to = moment();
            add(list, from, to, shared);
            from = to;
        }
        order(from, span.end(), true);
    }

    private void addWaits(Span span, @Nullable String shared) {
        if (span.task().body() instanceof Body.Raise raise) {
            connect(span.end(), meeting("event " + raise.event()));
        }
        if (span.task().body() instanceof Body.EventWait wait) {
            connect(meeting("event " + wait.event()), span.end());
        }
        if (span.task().executeOnce() && shared != null) {
            connect(span.end(), meeting("once " + shared));
            connect(meeting("once " + shared), span.end());
        }
    }

    private Moment moment() {
        Moment moment = new Moment(moments.size());
        moments.add(moment);
        return moment;
    }

    private Moment meeting(String name) {
        return meetings.computeIfAbsent(name, absent -> moment());
    }

    private static void connect(Moment from, Moment to) {
        from.later.add(to);
        to.earlier.add(from);
    }

    private static void order(Moment from, Moment to, boolean awaited) {
        connect(from, to);
        from.following.add(to);
        to.unranked++;
        if (awaited) {
            to.awaited.add(from);
        }
    }

    private void rank(Moment start) {
        Map<Moment, TaskDefinition> beginning = new HashMap<>();
        spans.values().forEach(span -> beginning.put(span.begin(), span.task()));
        List<Moment> sorted = new ArrayList<>(List.of(start));
        for (int i = 0; i < sorted.size(); i++) {
            Moment moment = sorted.get(i);
            moment.rank = i;
            Optional.ofNullable(beginning.get(moment)).ifPresent(ranked::add);
            for (Moment awaited : moment.awaited) {
                if (awaited.depth >= moment.depth) {
                    moment.parent = awaited;
                    moment.depth = awaited.depth + 1;
                }
            }
            for (Moment next : moment.following) {
                if (--next.unranked == 0) {
                    sorted.add(next);
                }
            }
        }
        for (int i = sorted.size() - 1; i > 0; i--) {
            Objects.requireNonNull(sorted.get(i).parent).size += sorted.get(i).size;
        }
        for (Moment moment : sorted.subList(1, sorted.size())) {
            Moment parent = Objects.requireNonNull(moment.parent);
            moment.number = parent.number + parent.numbered;
            parent.numbered += moment.size;
        }
    }

    private BitSet search(List<Moment> from, Function<Moment, List<Moment>> neighbours) {
        BitSet found = new BitSet();
        Deque<Moment> left = new ArrayDeque<>(from);
        while (!left.isEmpty()) {
            for (Moment next : neighbours.apply(left.pop())) {
                steps++;
                if (!found.get(next.index)) {
                    found.set(next.index);
                    left.push(next);
                }
            }
        }
        return found;
    }
}
