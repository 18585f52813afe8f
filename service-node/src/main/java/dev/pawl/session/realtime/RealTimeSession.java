package dev.pawl.session.realtime;

import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.definition.Target;
import dev.pawl.session.Attempt;
import dev.pawl.session.context.Context;
import dev.pawl.session.context.GoneBack;
import dev.pawl.session.context.Outage;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.SessionException;
import dev.pawl.session.target.RecoveryTable;
import dev.pawl.storage.DurableFiles;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.Result;
import dev.pawl.wire.Stage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One dispatch of a session with a queue or change source. After any outage it drops every connection and starts again
 * from the targets' state, exactly as a new attempt would: there is one way to recover, and it is used all the time.
 */
public final class RealTimeSession {
    /** A row for each session and target connection. {@code STATE_DATA} is a {@link dev.pawl.wire.RealTimeState}. */
    public static final RecoveryTable STATE_TABLE = new RecoveryTable(
            "REC_STATE",
            List.of(
                    RecoveryTable.text("STATE_KEY", 32),
                    RecoveryTable.text("SESSION_NAME", 1000),
                    RecoveryTable.number("COMMIT_NUMBER"),
                    new Field("STATE_DATA", DataType.BINARY)),
            1);

    private final Attempt attempt;
    private final Context context;
    private final Session session;
    private final Dispatch dispatch;
    private final Identity identity;
    private final List<Source> sources;
    private final Mapper mapper;
    private final List<Sink> sinks = new ArrayList<>();
    private final Figures figures;
    private final Pace pace;

    private RealTimeSession(Attempt attempt) throws IOException {
        this.attempt = attempt;
        this.context = attempt.context();
        this.session = attempt.session();
        this.dispatch = attempt.dispatch();
        this.identity = Identity.of(attempt.storage(), dispatch);
        this.sources = session.sources().stream()
                .filter(source -> source.kind() == Source.Kind.QUEUE || source.kind() == Source.Kind.CHANGES)
                .toList();
        this.mapper = new Mapper(context, session, sources);
        this.figures = new Figures(attempt, sinks, mapper);
        this.pace = new Pace(session, context.supervisor(), dispatch.getPartition(), partitions());
        DurableFiles.createDirectories(identity.directory());
        makeSinks();
    }

    /** Runs, discards or resets, as the dispatch says. */
    public static Result.Builder run(Attempt attempt) throws IOException {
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
            ended = Outage.rideOut(context.supervisor(), this::feedUntilOutage);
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
        } catch (Broker.TooMany full) {
            if (!pace.commitSooner()) {
                throw new SessionException(full.getMessage() + ". One message, source transaction or snapshot gives"
                        + " more than the queue manager's MAXUMSGS; raise that, or set max-rows-per-commit or"
                        + " `initial: none`");
            }
            context.log(full.getMessage() + "; going on with at most " + pace.commitInterval() + " rows in a commit");
            return false;
        } finally {
            closeSinks();
        }
    }

    private Feed newFeed() {
        return sources.get(0) instanceof Source.Queue queue
                ? new QueueFeed(context, queue, identity, dispatch.getPartition(), sinks, pace, figures)
                : new ChangeFeed(context, capture(), sinks, mapper, pace, figures);
    }

    private Capture capture() {
        return Capture.of(
                context, sources.stream().map(Source.Changes.class::cast).toList(), identity.key());
    }

    private Result.Builder once(Outage.Work<Boolean> work) throws IOException {
        Outage.rideOut(context.supervisor(), () -> {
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
            sink.ledger().shutOut();
        }
        return true;
    }

    private boolean reset() throws IOException {
        Map<String, String> tokens = dispatch.getWork().getSession().getResetTokensMap();
        if (sources.get(0).kind() == Source.Kind.CHANGES) {
            try (Capture capture = capture()) {
                ChangeReset.run(context, capture, sinks, tokens);
            }
            return true;
        }
        if (!tokens.isEmpty()) {
            throw new SessionException("a queue has no restart tokens; reset it without any");
        }
        for (Sink sink : sinks) {
            sink.ledger().reset(state -> {});
        }
        return true;
    }

    private void closeSinks() throws IOException {
        for (Sink sink : sinks) {
            sink.close();
        }
    }

    private void makeSinks() {
        Map<String, List<Integer>> groups = new LinkedHashMap<>();
        for (int target = 0; target < session.targets().size(); target++) {
            groups.computeIfAbsent(group(session.targets().get(target)), unused -> new ArrayList<>())
                    .add(target);
        }
        groups.forEach((group, targets) -> {
            String name = Identity.digest(group);
            Target first = session.targets().get(targets.get(0));
            Store store = switch (first.kind()) {
                case TABLE -> new TableStore(attempt, identity, ((Target.Table) first).connection(), targets);
                case QUEUE -> new QueueStore(context, session, identity, ((Target.Queue) first).connection());
                case FILE ->
                    new FileStore(
                            context, (Target.File) first, identity.directory().resolve(name + ".state"));
            };
            sinks.add(new Sink(
                    store,
                    new Ledger(store, attempt, identity.directory(), name),
                    targets,
                    mapper,
                    new PendingRejects(attempt, name, identity.directory(), figures::rejectedBySession),
                    dispatch.getPartition(),
                    sinks.size() == groups.size() - 1,
                    figures::holdAbort));
        });
    }

    /** A file is known by its path as written, so that one with the date in its name keeps its state. */
    private static String group(Target target) {
        return switch (target.kind()) {
            case TABLE -> "tables " + ((Target.Table) target).connection();
            case QUEUE -> "queues " + ((Target.Queue) target).connection();
            case FILE -> "file " + ((Target.File) target).path().text();
        };
    }
}
