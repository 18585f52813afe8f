package dev.pawl.master;

import static dev.pawl.v1.Status.ABORTED;
import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.STOPPED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.TERMINATED;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.pawl.engine.TaskKey;
import dev.pawl.ids.RunId;
import dev.pawl.v1.Status;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.Mail;
import dev.pawl.wire.Progress;
import dev.pawl.wire.Result;
import dev.pawl.wire.SessionWork;
import dev.pawl.wire.Signal;
import dev.pawl.wire.Stage;
import dev.pawl.wire.Webhook;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * What dispatched work does in a simulation. A command takes a moment and succeeds. A session commits three times
 * {@value #ROWS_PER_COMMIT} rows, behind a fence, and then tidies up. A scenario makes either fail or hold, by the
 * task's path or the command's text; a session does so after its first commit.
 */
final class SimulatedWork {
    static final int ROWS_PER_COMMIT = 100;
    static final int ROWS = 3 * ROWS_PER_COMMIT;

    private static final class Load {
        long token;
        int commits;
    }

    final Set<String> failing = new HashSet<>();
    final Set<String> held = new HashSet<>();
    /** Commands and the loads of sessions, in the order in which they began. */
    final List<Dispatch> begun = new ArrayList<>();

    final List<Mail> mails = new ArrayList<>();
    final List<Webhook> webhooks = new ArrayList<>();
    final Set<String> spools = new HashSet<>();
    /** By run and task. */
    final Map<TaskKey, Integer> rows = new HashMap<>();

    /** What a session's `set` gives, by task, from what it was dispatched with. */
    final Map<String, Function<Dispatch, Binding>> sets = new HashMap<>();
    /** Sessions that fail before they have spooled a row. */
    final Set<String> unreadable = new HashSet<>();
    /** What the item of a load reports besides its committed rows. */
    Progress figures = Progress.getDefaultInstance();

    /** What a loop's query or pattern gives. */
    List<String> items = List.of("x", "y");

    boolean fenced = true;
    int longestStepMillis = 20;
    Consumer<Dispatch> onBegin = dispatch -> {};
    /** Told of each load's last commit. */
    Consumer<Dispatch> onLoaded = dispatch -> {};

    private final SimulatedWorld world;
    private final Map<String, Load> loads = new HashMap<>();
    private final Set<TaskKey> runningCommands = new HashSet<>();

    SimulatedWork(SimulatedWorld world) {
        this.world = world;
    }

    Execution start(SimulatedWorker worker, Dispatch dispatch) {
        return new Execution(worker, dispatch);
    }

    final class Execution {
        final Dispatch dispatch;
        private final SimulatedWorker worker;
        private final TaskKey task;
        private final SessionWork session;
        private final String step;
        private Load load;
        private int commits;
        private long stalledUntil;
        private boolean stopping;
        private boolean over;

        private Execution(SimulatedWorker worker, Dispatch dispatch) {
            this.worker = worker;
            this.dispatch = dispatch;
            task = new TaskKey(new RunId(dispatch.getRunId()), dispatch.getTask());
            session = dispatch.getWork().getSession();
            step = session.getStep().toStringUtf8();
            if (dispatch.getWork().hasCommand()) {
                assertThat(runningCommands.add(task))
                        .as("two attempts of one command never run side by side: %s", task)
                        .isTrue();
            } else if (isLoad()) {
                spools.add(session.getLoadId());
                load = loads.computeIfAbsent(session.getLoadId() + "/" + dispatch.getPartition(), none -> new Load());
                load.token = Math.max(load.token, dispatch.getToken());
                commits = load.commits;
            }
            if (dispatch.getWork().hasCommand() || isLoad()) {
                begun.add(dispatch);
                onBegin.accept(dispatch);
            }
            goOn();
        }

        boolean isLoad() {
            return dispatch.getWork().hasSession()
                    && session.getAction() == SessionWork.Action.RUN
                    && !session.getListsItems()
                    && !step.equals("tidy")
                    && !isPlan();
        }

        boolean isMidway() {
            return load == null || commits > 0;
        }

        void signal(Signal.Kind kind) {
            stopping = true;
            if (kind == Signal.Kind.KILL) {
                end(result(ABORTED));
            }
        }

        void stall(long millis) {
            stalledUntil = world.steady + millis;
        }

        void vanish() {
            if (!over && dispatch.getWork().hasCommand()) {
                runningCommands.remove(task);
            }
            over = true;
        }

        Result.Builder result(Status status) {
            Result.Builder result =
                    Result.newBuilder().setToken(dispatch.getToken()).setStatus(status);
            if (load != null) {
                result.setProgress(progress());
                if (status == SUCCEEDED && sets.containsKey(dispatch.getTask())) {
                    result.addAssignments(sets.get(dispatch.getTask()).apply(dispatch));
                }
            }
            return status != SUCCEEDED && commits > 0
                    ? result.addTouchedTargets(0).setSealed(true)
                    : result;
        }

        void end(Result.Builder result) {
            vanish();
            worker.report(result.build());
        }

        private boolean isPlan() {
            return step.isEmpty() && dispatch.getTask().contains("partitioned");
        }

        private boolean isRealTime() {
            return dispatch.getTask().contains("feed");
        }

        private boolean isIn(Set<String> names) {
            return names.contains(dispatch.getTask())
                    || names.contains(dispatch.getWork().getCommand())
                    || names.contains(dispatch.getTask() + "/" + dispatch.getPartition());
        }

        private void goOn() {
            world.after(1 + world.random.nextInt(longestStepMillis), () -> {
                if (!over && world.steady < stalledUntil) {
                    world.after(stalledUntil - world.steady, this::goOn);
                } else if (!over) {
                    step();
                }
            });
        }

        private void step() {
            if (load != null) {
                loadSome();
            } else if (session.getListsItems() && isIn(held)) {
                goOn();
            } else if (session.getListsItems()) {
                end(
                        isIn(failing)
                                ? result(FAILED).setError("no such table")
                                : result(SUCCEEDED)
                                        .addAllItems(items.stream()
                                                .map(each -> Binding.newBuilder()
                                                        .setText(each)
                                                        .build())
                                                .toList()));
            } else if (dispatch.getWork().hasSession()) {
                spools.removeIf(id -> !isPlan() && id.equals(session.getLoadId()));
                end(
                        isPlan()
                                ? result(SUCCEEDED)
                                        .addStages(stage("load", 1, 2, 3))
                                        .addStages(stage("tidy", 0).setEpilogue(true))
                                : result(SUCCEEDED));
            } else if (isIn(held)) {
                goOn();
            } else if (isIn(failing) || (dispatch.getWork().hasMail() && failing.contains("mail"))) {
                end(result(FAILED).setError("exit code 3").setErrorCode(3));
            } else {
                if (dispatch.getWork().hasMail()) {
                    mails.add(dispatch.getWork().getMail());
                } else if (dispatch.getWork().hasWebhook()) {
                    webhooks.add(dispatch.getWork().getWebhook());
                }
                end(result(SUCCEEDED));
            }
        }

        private void loadSome() {
            if (fenced && load.token != dispatch.getToken()) {
                end(result(TERMINATED).setError("a later attempt holds the target"));
            } else if (commits == 0 && isIn(unreadable)) {
                end(result(FAILED).setError("the file is missing"));
            } else if (commits * ROWS_PER_COMMIT == ROWS && !isRealTime()) {
                end(
                        step.isEmpty()
                                ? result(SUCCEEDED).addStages(stage("tidy", 0).setEpilogue(true))
                                : result(SUCCEEDED));
            } else if (stopping) {
                end(isRealTime() ? result(SUCCEEDED).setDrained(true) : result(STOPPED));
            } else if (commits > 0 && isIn(failing)) {
                end(result(FAILED).setError("the table is full"));
            } else {
                if (commits == 0 || !isIn(held)) {
                    load.commits = ++commits;
                    rows.merge(task, ROWS_PER_COMMIT, Integer::sum);
                    if (commits * ROWS_PER_COMMIT == ROWS) {
                        onLoaded.accept(dispatch);
                    }
                    worker.progress(progress().setAdvanced(isRealTime()).build());
                }
                goOn();
            }
        }

        private Progress.Builder progress() {
            return figures.toBuilder().setToken(dispatch.getToken()).setRowsCommitted((long) commits * ROWS_PER_COMMIT);
        }

        private Stage.Builder stage(String name, int... partitions) {
            Stage.Builder stage = Stage.newBuilder();
            Arrays.stream(partitions)
                    .forEach(each -> stage.addStepsBuilder().setPartition(each).setStep(ByteString.copyFromUtf8(name)));
            return stage;
        }
    }
}
