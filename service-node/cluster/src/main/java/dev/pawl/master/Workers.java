package dev.pawl.master;

import static dev.pawl.v1.Status.TERMINATED;

import dev.pawl.engine.Grid;
import dev.pawl.engine.Transition;
import dev.pawl.ids.Epoch;
import dev.pawl.ids.FenceToken;
import dev.pawl.wire.FromWorker;
import dev.pawl.wire.Heartbeat;
import dev.pawl.wire.Hello;
import dev.pawl.wire.Probe;
import dev.pawl.wire.Progress;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import dev.pawl.wire.ToWorker;
import dev.pawl.wire.Welcome;
import dev.pawl.wire.WorkerState;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The workers' streams. Joining, reconnecting and adoption by a new master are one path: the worker's hello. */
final class Workers implements Loop.Duty {
    private static final Logger LOG = LoggerFactory.getLogger(Workers.class);

    private final Loop loop;
    private final Grid grid;
    private final MasterEnvironment environment;
    private final MasterMetrics metrics;
    private final Epoch epoch;
    private final Map<String, Presence> presences = new TreeMap<>();
    private final Map<WorkerLink, Presence> links = new HashMap<>();
    private final Map<FenceToken, Progress> progress = new HashMap<>();
    private final Map<Long, Consumer<Probe>> probes = new HashMap<>();
    private final BooleanSupplier hasSessions;
    private long lastProbe;
    private boolean sessionsAnnounced;

    Workers(
            Loop loop,
            Grid grid,
            MasterEnvironment environment,
            MasterMetrics metrics,
            Epoch epoch,
            BooleanSupplier hasSessions) {
        this.hasSessions = hasSessions;
        this.loop = loop;
        this.grid = grid;
        this.environment = environment;
        this.metrics = metrics;
        this.epoch = epoch;
        grid.workers().keySet().forEach(incarnation -> presences.put(incarnation, new Presence(incarnation)));
    }

    /** One for each incarnation that the journal knows. */
    Collection<Presence> all() {
        return presences.values();
    }

    WorkerState stateOf(Presence presence) {
        return Objects.requireNonNull(grid.workers().get(presence.incarnation));
    }

    Optional<Progress> progress(FenceToken token) {
        return Optional.ofNullable(progress.get(token));
    }

    /** The latest report of each attempt under way, by token. */
    Map<FenceToken, Progress> progress() {
        return Collections.unmodifiableMap(progress);
    }

    long greatestLagMillis() {
        return progress.values().stream()
                .mapToLong(Progress::getLagMillis)
                .max()
                .orElse(0);
    }

    /** Any thread may call this. */
    void received(WorkerLink link, FromWorker message) {
        loop.submit(() -> {
            Presence presence = links.get(link);
            if (message.hasHello()) {
                hello(link, message.getHello());
            } else if (presence != null) {
                presence.silentMillis = 0;
                handle(presence, message);
            }
        });
    }

    /** Any thread may call this. */
    void ended(WorkerLink link) {
        loop.submit(() -> {
            Presence presence = links.get(link);
            if (presence != null) {
                LOG.info("Node {} has disconnected", stateOf(presence).getNode());
                disconnect(presence, "the stream has ended");
            }
        });
    }

    void disconnect(Presence presence, String why) {
        WorkerLink link = presence.link;
        presence.link = null;
        if (link != null) {
            links.remove(link);
            link.close(why);
        }
    }

    /** From the stream, or from storage. */
    void reported(Presence presence, Result result) {
        if (grid.isCurrent(presence.incarnation, new FenceToken(result.getToken()))) {
            if (result.hasProgress()) {
                advance(new FenceToken(result.getToken()), result.getProgress());
            }
            Progress last = progress.remove(new FenceToken(result.getToken()));
            metrics.itemEnded(result.getStatus());
            grid.reported(
                    presence.incarnation,
                    last == null ? result : result.toBuilder().setProgress(last).build());
        }
    }

    /** @param dead none of its children is left; otherwise it is only revoked */
    void lost(Presence presence, boolean dead) {
        disconnect(presence, "this incarnation has been given up");
        grid.lost(presence.incarnation, dead, token -> {
            metrics.itemEnded(TERMINATED);
            return Optional.ofNullable(progress.remove(token));
        });
        if (dead) {
            presences.remove(presence.incarnation);
        }
    }

    /** Asks each node that is in touch whether it can work as the user, in the directory. Silence counts as yes. */
    Map<String, CompletableFuture<Probe>> probe(Probe question) {
        Map<String, CompletableFuture<Probe>> answers = new TreeMap<>();
        for (Presence presence : all()) {
            if (presence.isInTouch()) {
                long id = ++lastProbe;
                CompletableFuture<Probe> answer = new CompletableFuture<Probe>()
                        .completeOnTimeout(question.toBuilder().setVisible(true).build(), 5, TimeUnit.SECONDS);
                answer.thenRun(() -> loop.submit(() -> probes.remove(id)));
                probes.put(id, answer::complete);
                answers.put(stateOf(presence).getNode(), answer);
                presence.send(ToWorker.newBuilder()
                        .setProbe(question.toBuilder().setId(id))
                        .build());
            }
        }
        return answers;
    }

    @Override
    public void committed(List<Transition> transitions) {
        grid.takeOrders().forEach(this::send);
        if (!sessionsAnnounced && hasSessions.getAsBoolean()) {
            sessionsAnnounced = true;
            all().forEach(this::announceSessions);
        }
    }

    private void handle(Presence presence, FromWorker message) {
        switch (message.getKindCase()) {
            case RESULT -> {
                reported(presence, message.getResult());
                acknowledge(presence, message.getResult());
            }
            case PROGRESS -> {
                if (grid.isCurrent(
                        presence.incarnation,
                        new FenceToken(message.getProgress().getToken()))) {
                    advance(new FenceToken(message.getProgress().getToken()), message.getProgress());
                }
            }
            case HEARTBEAT -> heard(presence, message.getHeartbeat());
            case PROBE ->
                probes.getOrDefault(message.getProbe().getId(), late -> {}).accept(message.getProbe());
            case HELLO, KIND_NOT_SET ->
                LOG.warn("Node {} sent a message that this version does not know", presence.incarnation);
        }
    }

    private void hello(WorkerLink link, Hello hello) {
        Presence presence = presences.computeIfAbsent(hello.getMember().getIncarnation(), Presence::new);
        if (presence.condemned) {
            link.close("this incarnation has been given up");
            return;
        }
        LOG.info(
                "Node {} has joined with {} running and {} finished",
                hello.getMember().getName(),
                hello.getLiveTokensCount(),
                hello.getResultsCount());
        disconnect(presence, "a newer stream replaces it");
        presence.link = link;
        presence.hello = hello.toBuilder().clearLiveTokens().clearResults().build();
        presence.silentMillis = 0;
        links.put(link, presence);
        heard(presence, hello.getHeartbeat());
        grid.joined(hello);
        loop.release(() -> link.send(ToWorker.newBuilder()
                .setWelcome(Welcome.newBuilder().setEpoch(epoch.value()))
                .build()));
        for (Result result : hello.getResultsList()) {
            reported(presence, result);
            acknowledge(presence, result);
        }
        loop.release(() -> announceSessions(presence));
        List<FenceToken> owed = grid.tokensOf(presence.incarnation);
        loop.release(() -> reconcile(
                presence,
                hello.getLiveTokensList().stream().map(FenceToken::new).collect(Collectors.toSet()),
                owed));
    }

    /** Sends again whatever may have been lost, and kills what no longer counts. */
    private void reconcile(Presence presence, Set<FenceToken> live, List<FenceToken> owed) {
        for (FenceToken token : owed) {
            grid.order(token)
                    .filter(order -> !live.contains(token) || order.message().hasSignal())
                    .ifPresent(this::send);
        }
        live.stream()
                .filter(token -> !grid.isCurrent(presence.incarnation, token))
                .sorted()
                .forEach(token -> presence.send(ToWorker.newBuilder()
                        .setSignal(Signal.newBuilder().setToken(token.value()).setKind(Signal.Kind.KILL))
                        .build()));
    }

    private void announceSessions(Presence presence) {
        if (hasSessions.getAsBoolean()) {
            presence.send(ToWorker.newBuilder().setExpectSessions(true).build());
        }
    }

    private void acknowledge(Presence presence, Result result) {
        loop.release(() -> presence.send(
                ToWorker.newBuilder().setAcknowledged(result.getToken()).build()));
    }

    private void heard(Presence presence, Heartbeat heartbeat) {
        presence.heartbeat = heartbeat;
        presence.clockOffsetMillis = heartbeat.getClockMillis() - environment.wallMillis();
    }

    private void advance(FenceToken token, Progress latest) {
        Progress previous = progress.put(token, latest);
        metrics.progressed(previous == null ? grid.recordedProgress(token) : previous, latest);
        if (latest.getAdvanced()) {
            grid.advanced(token);
        }
    }

    private void send(Grid.Order order) {
        Presence presence = presences.get(order.incarnation());
        if (presence != null) {
            presence.send(order.message());
        }
    }
}
