package dev.pawl.session.realtime;

import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.definition.Target;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.context.GoneBack;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.database.Database;
import dev.pawl.session.state.StateFence;
import dev.pawl.session.state.Store;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.CapturableKind;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.stream.StreamWriter;
import dev.pawl.storage.DurableFiles;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.Result;
import dev.pawl.wire.Stage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * One dispatch of a session with a queue or change source. After any outage it drops every connection and starts again
 * from the targets' state, exactly as a new attempt would: there is one way to recover, and it is used all the time.
 */
public final class RealTimeSession {

    private final SessionAttempt attempt;
    private final SessionContext context;
    private final Session session;
    private final Dispatch dispatch;
    private final FeedIdentity identity;
    private final List<Source> sources;
    private final Mapper mapper;
    private final List<Sink> sinks = new ArrayList<>();
    private final FeedProgress figures;
    private final CommitPolicy policy;

    private RealTimeSession(SessionAttempt attempt) throws IOException {
        this.attempt = attempt;
        this.context = attempt.context();
        this.session = attempt.session();
        this.dispatch = attempt.dispatch();
        this.identity = FeedIdentity.of(attempt.storage(), dispatch);
        this.sources = session.sources().stream().filter(Source::isRealTime).toList();
        this.mapper = new Mapper(context, session, sources);
        this.figures = new FeedProgress(attempt, sinks, mapper);
        this.policy = new CommitPolicy(session, context.supervisor(), dispatch.getPartition(), partitions());
        DurableFiles.createDirectories(identity.directory());
        makeSinks();
    }

    /** Runs, discards or resets, as the dispatch says. */
    public static Result.Builder run(SessionAttempt attempt) throws IOException {
        RealTimeSession session = new RealTimeSession(attempt);
        try (Mapper unused = session.mapper) {
            return switch (attempt.dispatch().getWork().getSession().getAction()) {
                case RUN -> session.isPlan() ? session.plan() : session.feed();
                case DISCARD -> session.once(session::shutOut);
                case RESET -> session.once(session::reset);
                case UNRECOGNIZED -> throw new SessionException("this node does not know what is asked of the session");
            };
        }
    }

    private int partitions() {
        return session.partitions() == null
                ? 1
                : Math.max(1, session.partitions().count());
    }

    private boolean isPlan() {
        return partitions() > 1 && dispatch.getPartition() == 0;
    }

    private Result.Builder plan() {
        Stage.Builder stage = Stage.newBuilder();
        for (int partition = 1; partition <= partitions(); partition++) {
            stage.addSteps(Stage.Step.newBuilder().setPartition(partition));
        }
        return Result.newBuilder().addStages(stage);
    }

    private Result.Builder feed() throws IOException {
        boolean ended = false;
        while (!ended) {
            ended = Outage.rideOut(context, this::feedUntilOutage);
        }
        figures.ended();
        return Result.newBuilder().setDrained(context.supervisor().isStopping());
    }

    /** Returns false to start again. An outage that came when all had been well has a retry period of its own. */
    private boolean feedUntilOutage() throws IOException {
        long commits = figures.commits();
        try (Feed feed = newFeed()) {
            mapper.open();
            for (Sink sink : sinks) {
                sink.enter();
            }
            figures.checkNotBehind();
            feed.run();
            return true;
        } catch (Outage outage) {
            if (figures.commits() == commits) {
                throw outage;
            }
            context.log("A connection was lost, and all are made again: " + outage.getMessage());
            return false;
        } catch (GoneBack back) {
            context.log(back.getMessage() + ", so all connections are made again");
            return false;
        } catch (StreamWriter.TooMany full) {
            if (!policy.commitSooner()) {
                throw new SessionException(full.getMessage() + ". One message, source transaction or snapshot gives"
                        + " more than " + full.limit() + "; raise that, or set max-rows-per-commit or"
                        + " `initial: none`");
            }
            context.log(full.getMessage() + "; going on with at most " + policy.commitInterval() + " rows in a commit");
            return false;
        } finally {
            closeSinks();
        }
    }

    private Feed newFeed() throws IOException {
        if (mapper.readsChanges()) {
            return new ChangeFeed(context, capture(), sinks, mapper, policy, figures);
        }
        if (mapper.log().isEmpty()) {
            return new QueueFeed(context, queue(), identity, dispatch.getPartition(), sinks, policy, figures);
        }
        shares().requireAsBefore();
        return new LogFeed(
                context,
                topic(),
                new LogFeed.Assignment(dispatch.getPartition(), partitions()),
                sinks,
                policy,
                figures);
    }

    private Source.Queue queue() {
        return session.sources(Source.Queue.class).get(0);
    }

    private LogTopic topic() {
        return new LogTopic(context, mapper.log().orElseThrow(), queue(), "pawl_" + identity.key());
    }

    private StateShares shares() {
        return new StateShares(
                identity.directory().resolve("partitions"),
                session.targets().stream().anyMatch(this::hasStateForEachPartition) ? partitions() : 0);
    }

    private boolean hasStateForEachPartition(Target target) {
        return target instanceof Target.Queue queue
                && !context.stream(context.connection(queue.connection())).locksState();
    }

    private Capture capture() {
        List<Source.Changes> changes = session.sources(Source.Changes.class);
        Endpoint connection = context.connection(changes.get(0).connection());
        List<CapturableKind> kinds = context.connectors().ofKind(CapturableKind.class);
        return kinds.stream()
                .filter(kind -> kind.schemes().contains(connection.scheme()))
                .findFirst()
                .orElseThrow(() ->
                        new SessionException("%s: changes can be captured from %s, and connection %s is none of those"
                                .formatted(
                                        changes.get(0).place(),
                                        kinds.stream()
                                                .map(CapturableKind::title)
                                                .collect(Collectors.joining(", ")),
                                        connection.name())))
                .capture(
                        context,
                        new Database(context, connection.name()),
                        changes.stream().map(Source.Changes::captured).toList(),
                        identity.key());
    }

    private Result.Builder once(Outage.Work<Boolean> work) throws IOException {
        Outage.rideOut(context, () -> {
            try {
                return work.run();
            } finally {
                closeSinks();
            }
        });
        return Result.newBuilder();
    }

    /** The state stays: it says what the targets hold, whichever run goes on from it. */
    private boolean shutOut() throws IOException {
        for (Sink sink : sinks) {
            sink.fence().shutOut();
        }
        return true;
    }

    private boolean reset() throws IOException {
        Map<String, String> tokens = dispatch.getWork().getSession().getResetTokensMap();
        if (mapper.readsChanges()) {
            try (Capture capture = capture()) {
                ChangeReset.run(context, capture, sinks, tokens);
            }
            return true;
        }
        if (mapper.log().isPresent()) {
            topic().reset(sinks, tokens, shares());
            return true;
        }
        if (!tokens.isEmpty()) {
            throw new SessionException("a queue has no restart tokens; reset it without any");
        }
        for (Sink sink : sinks) {
            sink.fence().reset(state -> {});
        }
        return true;
    }

    private void closeSinks() throws IOException {
        for (Sink sink : sinks) {
            sink.close();
        }
    }

    private void makeSinks() {
        Stores stores = new Stores(attempt, identity);
        Map<String, List<Integer>> groups = new LinkedHashMap<>();
        for (int target = 0; target < session.targets().size(); target++) {
            groups.computeIfAbsent(session.targets().get(target).accept(stores).name(), unused -> new ArrayList<>())
                    .add(target);
        }
        groups.forEach((group, targets) -> {
            boolean apart = partitions() > 1
                    && hasStateForEachPartition(session.targets().get(targets.get(0)));
            // A reset or a discard is one dispatch for all partitions.
            IntStream partitions = !apart
                    ? IntStream.of(0)
                    : dispatch.getPartition() > 0
                            ? IntStream.of(dispatch.getPartition())
                            : IntStream.rangeClosed(1, partitions());
            partitions.forEach(partition -> {
                String name = FeedIdentity.digest(partition == 0 ? group : group + " partition " + partition);
                Store store = session.targets()
                        .get(targets.get(0))
                        .accept(stores)
                        .open()
                        .apply(targets);
                sinks.add(new Sink(
                        store,
                        new StateFence(store, attempt, identity.directory(), name),
                        targets,
                        mapper,
                        new PendingRejects(attempt, name, identity.directory(), figures::rejectedBySession),
                        dispatch.getPartition(),
                        sinks.size() == groups.size() - 1,
                        figures::holdAbort));
            });
        });
    }
}
