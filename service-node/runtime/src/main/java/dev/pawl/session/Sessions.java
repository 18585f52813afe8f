package dev.pawl.session;

import com.google.common.base.Throwables;
import com.google.common.cache.CacheBuilder;
import dev.pawl.access.FileErrors;
import dev.pawl.access.OutOfReach;
import dev.pawl.definition.Body;
import dev.pawl.definition.Definitions;
import dev.pawl.definition.Folder;
import dev.pawl.definition.ForEach;
import dev.pawl.definition.Session;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.batch.BatchSession;
import dev.pawl.session.batch.LoadEnd;
import dev.pawl.session.batch.SessionTargets;
import dev.pawl.session.batch.SqlTask;
import dev.pawl.session.context.GoneBack;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SessionContext.Connections;
import dev.pawl.session.context.SessionValues;
import dev.pawl.session.context.Supervisor;
import dev.pawl.session.file.FileWaiting;
import dev.pawl.session.realtime.RealTimeSession;
import dev.pawl.session.source.LoopItems;
import dev.pawl.spi.ErrorClass;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.storage.Loads;
import dev.pawl.storage.Storage;
import dev.pawl.v1.Status;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.MemoryWish;
import dev.pawl.wire.Result;
import dev.pawl.wire.SessionStep;
import dev.pawl.wire.SessionWork;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TimeZone;

/** Carries out session dispatches. Many threads may use it at once. */
public final class Sessions {

    private static final int CACHED_FOLDERS = 32;
    private static final int MOST_LOSSES = 5;

    private final Storage storage;
    private final RunnerSettings settings;
    private final Map<List<String>, Folder> folders = CacheBuilder.newBuilder()
            .maximumSize(CACHED_FOLDERS)
            .softValues()
            .<List<String>, Folder>build()
            .asMap();

    public Sessions(Storage storage, RunnerSettings settings) {
        this.storage = storage;
        this.settings = settings;
    }

    /** Drivers pass dates through the default zone, and shift those that fall where its clocks change. */
    public static void ignoreHostSettings() {
        TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
        Locale.setDefault(Locale.ROOT);
    }

    /** Keeps libraries from logging, and from the cost of starting a logger. Call it before any is loaded. */
    public static void quietLibraries() {
        System.setProperty("slf4j.provider", "org.slf4j.helpers.NOP_FallbackServiceProvider");
        System.setProperty("slf4j.internal.verbosity", "ERROR");
    }

    /** Every failure becomes a result, which lacks only the token and the progress. */
    public Result.Builder run(Dispatch dispatch, Supervisor supervisor) {
        try {
            Folder folder = folder(dispatch);
            TaskDefinition task = task(folder, dispatch);
            try (SessionContext context = context(dispatch, folder, task, supervisor)) {
                Result.Builder result = carryOut(dispatch, task, context);
                return result.getStatus() == Status.STATUS_UNSPECIFIED ? result.setStatus(Status.SUCCEEDED) : result;
            }
        } catch (SessionException e) {
            return failure(dispatch, supervisor, e);
        } catch (Outage e) {
            return failure(dispatch, supervisor, SessionException.terminated(String.valueOf(e.getMessage())));
        } catch (ExpressionException | InvalidPathException | OutOfReach e) {
            return failure(dispatch, supervisor, new SessionException(String.valueOf(e.getMessage())));
        } catch (IOException e) {
            return failure(dispatch, supervisor, classed(e));
        } catch (UncheckedIOException e) {
            return failure(dispatch, supervisor, classed(Objects.requireNonNull(e.getCause())));
        } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
            supervisor.log(Throwables.getStackTraceAsString(e));
            return failure(
                    dispatch,
                    supervisor,
                    new SessionException(ErrorClass.INTERNAL, "a fault in Pawl or a driver, traced in the log: " + e));
        }
    }

    private static SessionException classed(IOException e) {
        return new SessionException(
                FileErrors.isAboutPath(e) ? ErrorClass.USER : ErrorClass.EXTERNAL, FileErrors.describe(e));
    }

    private Result.Builder carryOut(Dispatch dispatch, TaskDefinition task, SessionContext context) throws IOException {
        SessionWork work = dispatch.getWork().getSession();
        boolean batch = task.session().filter(session -> !session.isRealTime()).isPresent();
        context.allow(dispatch.getLimited() ? Connections.FEWEST : batch ? Connections.WATCHED : Connections.KEPT);
        // A mapping whose calls are noticed outside cannot start again with more.
        task.session()
                .filter(session -> session.isRealTime() || session.hasCallsWithEffects())
                .ifPresent(session -> context.memory().want(MemoryWish.STANDING));
        if (task.body() instanceof ForEach loop) {
            return Result.newBuilder().addAllItems(new LoopItems(context, loop).find());
        }
        if (task.body() instanceof Body.FileWait wait) {
            return new FileWaiting(context, wait, work).run();
        }
        SessionAttempt attempt = new SessionAttempt(
                dispatch, storage, task, context, task.session().orElseThrow());
        if (attempt.session().isRealTime()) {
            return RealTimeSession.run(attempt);
        }
        SessionStep step = SessionStep.parseFrom(work.getStep());
        if (step.getKind() != SessionStep.Kind.EPILOGUE) {
            context.supervisor().show(context.stopwatch());
        }
        if (work.getAction() == SessionWork.Action.RUN
                && work.getStep().isEmpty()
                && attempt.session().isSql()) {
            Optional<List<Binding>> answers = SqlTask.askOnly(attempt);
            if (answers.isPresent()) {
                return Result.newBuilder().addAllAssignments(answers.get());
            }
        }
        if (work.getAction() == SessionWork.Action.RUN) {
            Result.Builder result = load(attempt, step);
            if (step.getKind() != SessionStep.Kind.EPILOGUE) {
                return result;
            }
        }
        LoadEnd end = new LoadEnd(attempt.withRejectsTarget());
        if (work.getAction() == SessionWork.Action.RUN) {
            end.tidy(step.getPartitions());
        }
        if (work.getAction() != SessionWork.Action.RESET) {
            end.end();
        }
        return Result.newBuilder();
    }

    private static Result.Builder load(SessionAttempt attempt, SessionStep step) throws IOException {
        for (int losses = 0; ; losses++) {
            try (SessionTargets targets = new SessionTargets(attempt.context(), attempt.session())) {
                return new BatchSession(attempt, targets, step, losses > 0).run();
            } catch (GoneBack back) {
                if (losses == MOST_LOSSES) {
                    throw new SessionException(
                            ErrorClass.EXTERNAL,
                            back.getMessage() + ", and that again and again; see that each"
                                    + " connection leads to one server only, and recover");
                }
                attempt.context().log(back.getMessage() + "; going on from what the targets hold now");
            }
        }
    }

    private Result.Builder failure(Dispatch dispatch, Supervisor supervisor, SessionException cause) {
        Status status = switch (cause.ending()) {
            case FAILED -> Status.FAILED;
            case STOPPED -> Status.STOPPED;
            case TERMINATED -> Status.TERMINATED;
        };
        String error = cause.getMessage();
        supervisor.log(status + ": " + error);
        Result.Builder result = Result.newBuilder()
                .setStatus(status)
                .setError(error)
                .setErrorCode(status == Status.STOPPED ? 0 : cause.errorClass().code());
        String load = dispatch.getWork().getSession().getLoadId();
        try {
            if (load.isEmpty()) {
                return result;
            }
            boolean beforeSeal = dispatch.getWork().getSession().getStep().isEmpty()
                    || SessionStep.parseFrom(dispatch.getWork().getSession().getStep())
                                    .getKind()
                            == SessionStep.Kind.SPOOL;
            Loads loads = new Loads(storage);
            return result.addAllTouchedTargets(loads.touchedTargets(load))
                    .setSealed(!beforeSeal
                            || loads.load(load)
                                    .manifest(dispatch.getPartition())
                                    .isPresent());
        } catch (IOException e) {
            // A result that called the targets untouched could let rows in twice. The worker looks again when this
            // dies.
            throw new UncheckedIOException(e);
        }
    }

    private static TaskDefinition task(Folder folder, Dispatch dispatch) {
        SessionWork work = dispatch.getWork().getSession();
        String path = work.getTask().isEmpty() ? dispatch.getTask() : work.getTask();
        Body.Kind kind = work.getListsItems()
                ? Body.Kind.FOR_EACH
                : work.getAwaitedFile().isEmpty() ? Body.Kind.SESSION : Body.Kind.FILE_WAIT;
        return folder.workflow(dispatch.getWorkflow())
                .flatMap(workflow -> workflow.task(path))
                .filter(found -> found.kind() == kind)
                .orElseThrow(() -> new SessionException(dispatch.getWorkflow() + " has no " + kind.key() + " " + path));
    }

    private SessionContext context(Dispatch dispatch, Folder folder, TaskDefinition task, Supervisor supervisor) {
        return new SessionContext(
                folder,
                Path.of(dispatch.getWorkDir()).toAbsolutePath().normalize(),
                new SessionValues(dispatch.getBindingsList(), dispatch.getBuiltInsList()),
                task.session().map(Session::zone).orElse(ZoneOffset.UTC),
                settings,
                supervisor,
                dispatch.getBounds());
    }

    private Folder folder(Dispatch dispatch) {
        String name = dispatch.getFolder();
        String ofLoad = dispatch.getWork().getSession().getFolderDigest();
        String digest = ofLoad.isEmpty() ? dispatch.getFolderDigest() : ofLoad;
        return folders.computeIfAbsent(List.of(name, digest), absent -> {
            try {
                Definitions.Reading reading =
                        Definitions.read(name, storage.folders().get(digest).getFilesMap(), settings.connectors());
                if (reading.hasErrors()) {
                    throw new SessionException("this node cannot read the folder: "
                            + reading.faults().get(0));
                }
                return reading.folder();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }
}
