package dev.pawl.master;

import dev.pawl.engine.Grid;
import dev.pawl.engine.ReadyItem;
import dev.pawl.engine.Services;
import dev.pawl.engine.Views;
import dev.pawl.ids.FenceToken;
import dev.pawl.wire.Progress;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The grid's load balancer: gives each ready item, in the order of service, to a node that can take it. */
final class Placement implements Loop.Duty, Views.Live {
    /** One runnable process for each core weighs as much as this share of a node's slots. */
    private static final double WEIGHT_OF_LOAD = 0.25;

    private final Grid grid;
    private final Workers workers;
    private final Services services;
    private final MasterEnvironment environment;
    private final MasterMetrics metrics;
    private final Comparator<Presence> preference;
    /** The queues that a full pool or connection held up last. */
    private final Set<ReadyItem.Needs> forPlace = new HashSet<>();

    private long dispatches;

    Placement(
            Grid grid, Workers workers, MasterEnvironment environment, MasterMetrics metrics, MasterSettings settings) {
        this.services = settings.engine().services();
        this.grid = grid;
        this.workers = workers;
        this.environment = environment;
        this.metrics = metrics;
        Comparator<Presence> inTurn = Comparator.comparingLong(presence -> presence.lastServed);
        this.preference = switch (settings.placement()) {
            case ROUND_ROBIN -> inTurn;
            case LOAD_AWARE -> Comparator.comparingDouble(this::busyness).thenComparing(inTurn);
        };
    }

    @Override
    public void decide() {
        boolean placed = true;
        while (placed) {
            placed = grid.ready().stream().anyMatch(this::place);
        }
        if (!forPlace.isEmpty()) {
            forPlace.retainAll(grid.ready().stream().map(ReadyItem::needs).collect(Collectors.toSet()));
        }
    }

    @Override
    public Optional<Progress> progress(FenceToken token) {
        return workers.progress(token);
    }

    @Override
    public String obstacle(ReadyItem.Needs needs) {
        List<Presence> able = workers.all().stream()
                .filter(each -> each.isInTouch() && has(each, needs))
                .toList();
        String node = needs.resources().isEmpty() ? "a node" : "a node with " + String.join(", ", needs.resources());
        if (able.isEmpty()) {
            return node + ": none is connected (pawl nodes)";
        }
        return able.stream().anyMatch(this::takesWork)
                ? "a free slot on " + node
                : node + " that is not draining (pawl nodes)";
    }

    boolean takesWork(Presence presence) {
        return presence.isInTouch() && !presence.heartbeat.getLeaving() && !grid.isDraining(workers.stateOf(presence));
    }

    private boolean place(ReadyItem item) {
        if (!grid.hasPlacesFor(item)) {
            forPlace.add(item.needs());
            return false;
        }
        String previous = grid.previousNode(item);
        Presence best = null;
        for (Presence each : workers.all()) {
            boolean hasRoom = !item.needs().slot() || grid.slotsUsedBy(each.incarnation) < each.hello.getSlots();
            if (hasRoom && takesWork(each) && has(each, item.needs())) {
                if (each.hello.getMember().getName().equals(previous)) {
                    best = each;
                    break;
                }
                best = best == null || preference.compare(each, best) < 0 ? each : best;
            }
        }
        if (best == null) {
            forPlace.remove(item.needs());
            return false;
        }
        best.lastServed = ++dispatches;
        metrics.queued(Duration.ofMillis(Math.max(0, environment.wallMillis() - grid.readyMillis(item))));
        grid.dispatch(item, workers.stateOf(best), forPlace.contains(item.needs()));
        return true;
    }

    /** A node's name is one of its resources. */
    private boolean has(Presence presence, ReadyItem.Needs needs) {
        for (String resource : needs.resources()) {
            if (resource.startsWith(Services.RESOURCE)
                    ? services.members(resource).stream().noneMatch(member -> has(presence, member))
                    : !has(presence, resource)) {
                return false;
            }
        }
        return true;
    }

    private static boolean has(Presence presence, String resource) {
        return presence.hello.getResourcesList().contains(resource)
                || presence.hello.getMember().getName().equals(resource);
    }

    /** Load counts in whole steps, so that noise does not decide between nodes that are much alike. */
    private double busyness(Presence presence) {
        return (double) grid.slotsUsedBy(presence.incarnation) / Math.max(1, presence.hello.getSlots())
                + WEIGHT_OF_LOAD * Math.floor(presence.heartbeat.getLoad());
    }
}
