package dev.pawl.engine;

import com.google.common.hash.Hashing;
import dev.pawl.api.Refusal;
import dev.pawl.definition.Folder;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.v1.ListPoolsResponse;
import dev.pawl.v1.Reason;
import dev.pawl.v1.SetPoolRequest;
import dev.pawl.wire.Binding;
import dev.pawl.wire.ConnectionLimit;
import dev.pawl.wire.PoolState;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Places in pools and at connections. A task takes all its pools' places at once and keeps them to its end; an item
 * takes its connections' places, with its slot, only while it runs. So whoever has a place needs none that a waiting
 * task has.
 */
public final class Pools {
    private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{N}_#@-]{0,199}");
    private static final int MOST_POOLS = 10_000;
    private static final int MOST_PLACES = 1_000_000;
    private static final int MOST_NAMED = 20;

    private final DecisionLog decisions;
    private final PendingActions taken;

    Pools(DecisionLog decisions) {
        this.decisions = decisions;
        this.taken = decisions.state().obligations();
    }

    /** Those of the run's call, of the scopes around the task, and its own. */
    static List<String> of(LiveRun run, WorkflowDefinition workflow, TaskDefinition task) {
        return Stream.concat(
                        run.state().getPoolsList().stream(),
                        Stream.concat(workflow.around(task.path()).stream(), Stream.of(task))
                                .flatMap(each -> Stream.ofNullable(each.pool())))
                .distinct()
                .sorted()
                .toList();
    }

    /** Of two connections to one server as one user, the lower limit holds. */
    static List<ConnectionLimit> limits(Folder folder, TaskDefinition task, Supplier<List<Binding>> values) {
        Map<String, ConnectionLimit> byServer = new TreeMap<>();
        task.body().connections().stream()
                .flatMap(name -> connection(folder, name, values).stream())
                .filter(connection -> connection.maxSessions() > 0)
                .map(connection -> ConnectionLimit.newBuilder()
                        .setServer(Hashing.sha256()
                                .hashString(connection.address() + "\n" + connection.user(), StandardCharsets.UTF_8)
                                .toString()
                                .substring(0, 16))
                        .setName(connection.name())
                        .setSize(connection.maxSessions())
                        .build())
                .forEach(limit -> byServer.merge(
                        limit.getServer(), limit, (one, other) -> one.getSize() <= other.getSize() ? one : other));
        return List.copyOf(byServer.values());
    }

    private static Optional<Endpoint> connection(Folder folder, String name, Supplier<List<Binding>> values) {
        try {
            return folder.connection(
                    name,
                    parameter -> values.get().stream()
                            .filter(each -> each.getName().equalsIgnoreCase(parameter))
                            .map(Binding::getText)
                            .reduce((earlier, later) -> later)
                            .filter(text -> !text.isBlank()));
        } catch (ExpressionException e) {
            // The task itself fails with this.
            return Optional.empty();
        }
    }

    public void set(SetPoolRequest request) {
        decisions.once("pool", request.getRequestId(), request, () -> {
            String name = request.getName();
            if (request.getRemove()) {
                if (!pools().containsKey(name)) {
                    throw new Refusal(Reason.NOT_FOUND, "there is no pool " + name + "; pawl pool lists them");
                }
                decisions.removePool(name);
                return;
            }
            if (!NAME.matcher(name).matches()) {
                throw new Refusal(Reason.BAD_REQUEST, "a pool's name has up to 200 letters, digits, _ and -");
            }
            if (Integer.toUnsignedLong(request.getSize()) > MOST_PLACES
                    || (pools().size() >= MOST_POOLS && !pools().containsKey(name))) {
                throw new Refusal(
                        Reason.LIMIT_EXCEEDED,
                        "there are at most " + MOST_POOLS + " pools, each with 0 to " + MOST_PLACES + " places");
            }
            decisions.write(PoolState.newBuilder().setName(name).setSize(request.getSize()));
        });
    }

    public ListPoolsResponse list(Predicate<String> folders) {
        ListPoolsResponse.Builder all = ListPoolsResponse.newBuilder();
        pools().values()
                .forEach(pool -> all.addPoolsBuilder()
                        .setName(pool.getName())
                        .setSize(pool.getSize())
                        .setTaken(taken.byPool().count(pool.getName()))
                        .setWaiting(taken.waitingFor(pool.getName()))
                        .addAllHolders(named(taken.byPool().get(pool.getName()).stream(), folders)));
        return all.build();
    }

    public boolean hasRoom(ReadyItem.Needs needs) {
        return needs.pools().stream().noneMatch(this::isFull)
                && needs.connections().stream().noneMatch(this::isFull);
    }

    /** The tasks that name a pool which does not exist, one for each such pool. */
    public List<TaskDefinition> unknownIn(WorkflowDefinition workflow) {
        return decisions.outlines().pools(workflow).stream()
                .filter(task -> size(Objects.requireNonNull(task.pool())).isEmpty())
                .toList();
    }

    public static String missing(@Nullable String pool) {
        return "there is no pool " + pool + "; an administrator makes it with: pawl pool " + pool + " SIZE";
    }

    /** What is full, and who holds its places. */
    Optional<String> obstacle(ReadyItem.Needs needs, Predicate<String> folders) {
        return Stream.concat(
                        needs.pools().stream()
                                .filter(this::isFull)
                                .map(pool -> size(pool).isEmpty()
                                        ? "a place, but " + missing(pool)
                                        : place(
                                                "in the pool " + pool,
                                                size(pool).orElseThrow(),
                                                taken.byPool().get(pool).stream(),
                                                folders)),
                        needs.connections().stream()
                                .filter(this::isFull)
                                .map(limit -> place(
                                        "at the connection " + limit.getName(),
                                        limit.getSize(),
                                        taken.byServer().get(limit.getServer()).stream()
                                                .map(token -> taken.dispatched(token)
                                                        .orElseThrow()
                                                        .task()),
                                        folders)))
                .findFirst();
    }

    private String place(String where, int size, Stream<TaskKey> holders, Predicate<String> folders) {
        List<String> named = named(holders, folders);
        return "a place " + where + ", which has " + size
                + (named.isEmpty() ? "" : ", held by " + String.join(", ", named));
    }

    private List<String> named(Stream<TaskKey> holders, Predicate<String> folders) {
        return holders.limit(MOST_NAMED)
                .map(key -> {
                    LiveRun run = decisions.state().run(key.runId());
                    return "run " + run.id()
                            + (folders.test(run.state().getFolder().getName())
                                    ? " (" + run.workflowName() + " "
                                            + (LiveRun.isChore(key.path()) ? "tidying up" : key.path()) + ")"
                                    : "");
                })
                .toList();
    }

    private boolean isFull(String pool) {
        return taken.byPool().count(pool) >= size(pool).orElse(0);
    }

    private boolean isFull(ConnectionLimit limit) {
        return taken.byServer().count(limit.getServer()) >= limit.getSize();
    }

    /** Under {@code pawl run} nobody has made pools, and each has one place. */
    private Optional<Integer> size(String pool) {
        return Optional.ofNullable(pools().get(pool))
                .map(PoolState::getSize)
                .or(() -> decisions.settings().schedules() ? Optional.empty() : Optional.of(1));
    }

    private Map<String, PoolState> pools() {
        return decisions.state().estate().pools();
    }
}
