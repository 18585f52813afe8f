package dev.pawl.engine;

import static dev.pawl.v1.Status.NOTSTARTED;
import static dev.pawl.v1.Status.SUCCEEDED;

import dev.pawl.definition.Body;
import dev.pawl.definition.Session;
import dev.pawl.definition.Target;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.VariableUses;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.expression.ConfinedReads;
import dev.pawl.expression.Scope;
import dev.pawl.expression.Template;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Item;
import dev.pawl.wire.Mail;
import dev.pawl.wire.Result;
import dev.pawl.wire.SessionWork;
import dev.pawl.wire.Stage;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.TaskStateOrBuilder;
import dev.pawl.wire.Work;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** Turns a task into work for a worker. This is the only place where the engine knows one kind of work from another. */
final class TaskWork {
    private TaskWork() {}

    /** The task's items, keeping those that are done. A session's later items come from its own results. */
    static List<Item> of(RunAdvance advance, TaskDefinition task, TaskState.Builder state) {
        if (task.kind() == Body.Kind.FOR_EACH) {
            return List.of(item(
                    0, Work.newBuilder().setSession(SessionWork.newBuilder().setListsItems(true))));
        }
        if (task.kind() == Body.Kind.SESSION || waitsOnConnection(task)) {
            if (state.getItemsCount() > 0) {
                return state.getItemsList().stream()
                        .map(item -> item.getStatus() == SUCCEEDED
                                ? item
                                : item.toBuilder().setStatus(NOTSTARTED).build())
                        .toList();
            }
            if (task.body() instanceof Body.FileWait wait) {
                Scope scope = advance.scope(state);
                return List.of(item(
                        0,
                        Work.newBuilder()
                                .setSession(SessionWork.newBuilder()
                                        .setAwaitedFile(WaitingTasks.path(wait, scope))
                                        .setConfined(ConfinedReads.occurIn(scope, wait.file()::render)))));
            }
            String loadId = advance.run().id() + "-" + advance.decisions().nextToken();
            return List.of(item(
                    0,
                    Work.newBuilder()
                            .setSession(advance.run().state().getReset().toBuilder()
                                    .setLoadId(loadId)
                                    .setUnfenced(task.session().orElseThrow().isSql()))));
        }
        if (task.body() instanceof Body.Email email) {
            return List.of(item(0, Work.newBuilder().setMail(mail(email.mail(), advance.scope(state)))));
        }
        List<String> commands = task.body(Body.Command.class).orElseThrow().commands();
        List<Item> items = new ArrayList<>(state.getItemsList().stream()
                .takeWhile(item -> item.getStatus() == SUCCEEDED)
                .toList());
        for (int stage = items.size(); stage < commands.size(); stage++) {
            items.add(item(stage, Work.newBuilder().setCommand(commands.get(stage))));
        }
        return items;
    }

    /** Only a runner has the connectors' libraries, and may use a folder's passwords. */
    static boolean waitsOnConnection(TaskDefinition task) {
        return task.body(Body.FileWait.class).map(Body.FileWait::connection).isPresent();
    }

    /** The items that a result adds after the item that gave it. */
    static List<Item> following(Item done, int firstStage, List<Stage> stages) {
        List<Item> items = new ArrayList<>();
        for (int i = 0; i < stages.size(); i++) {
            for (Stage.Step step : stages.get(i).getStepsList()) {
                SessionWork.Builder work =
                        done.getWork().getSession().toBuilder().setStep(step.getStep());
                items.add(item(firstStage + i, Work.newBuilder().setSession(work)).toBuilder()
                        .setPartition(step.getPartition())
                        .setEpilogue(stages.get(i).getEpilogue())
                        .build());
            }
        }
        return items;
    }

    static Item item(int stage, Work.Builder work) {
        return Item.newBuilder()
                .setStage(stage)
                .setWork(work)
                .setStatus(NOTSTARTED)
                .build();
    }

    static Mail.Builder mail(dev.pawl.definition.MailTemplate mail, Scope scope) {
        return Mail.newBuilder()
                .addAllTo(mail.recipients(scope))
                .setSubject(mail.subject().render(scope))
                .setBody(mail.body().render(scope))
                .addAllAttachments(mail.attachments().stream()
                        .map(each -> each.render(scope))
                        .toList())
                .addAllConfinedAttachments(mail.attachments().stream()
                        .filter(each -> ConfinedReads.occurIn(scope, each::render))
                        .map(each -> each.render(scope))
                        .toList());
    }

    /**
     * What a result may assign: the variables that the session sets, which are confined if it has read such a value.
     */
    static List<Binding> assignments(TaskDefinition task, Result result, Scope scope) {
        if (!(task.body() instanceof Session session)) {
            return List.of();
        }
        boolean confined =
                scope.isInstanceConfined() || VariableUses.inSession(session).anyMatch(scope::isConfined);
        return result.getAssignmentsList().stream()
                .filter(each ->
                        session.set().stream().anyMatch(query -> query.name().equalsIgnoreCase(each.getName())))
                .filter(RunValues::isWellFormed)
                .map(each -> RunValues.confined(each, confined))
                .toList();
    }

    /** The work that gives up a task's load, if a worker has ever been given that load. */
    static Optional<Work.Builder> discard(TaskStateOrBuilder state) {
        return state.getItemsList().stream()
                .filter(item -> !item.getWork().getSession().getLoadId().isEmpty() && item.getToken() != 0)
                .findFirst()
                .map(item -> Work.newBuilder()
                        .setSession(SessionWork.newBuilder()
                                .setAction(SessionWork.Action.DISCARD)
                                .setLoadId(item.getWork().getSession().getLoadId())
                                .setFolderDigest(state.getFolderDigest())
                                .setTask(state.getPath())));
    }

    /** Its target refuses an earlier attempt, so a later one need not wait until the earlier is known to be dead. */
    static boolean isFenced(Item item) {
        return item.getWork().hasSession() && !item.getWork().getSession().getUnfenced();
    }

    /** The insert targets that may hold rows of a session that has not succeeded. */
    static List<String> halfLoaded(TaskDefinition task, TaskState.Builder state, Scope scope) {
        if (!(task.body() instanceof Session session) || session.isRealTime()) {
            return List.of();
        }
        List<Item> items = state.getItemsList();
        boolean all = items.stream()
                .anyMatch(item -> item.getUnreported()
                        || (item.getStatus() == SUCCEEDED && item.getProgress().getRowsCommitted() > 0));
        return IntStream.range(0, session.targets().size())
                .filter(index -> all
                        || items.stream()
                                .anyMatch(item -> item.getTouchedTargetsList().contains(index)))
                .mapToObj(session.targets()::get)
                .filter(target -> !target.allowDuplicates() && (target.accumulates() || target.truncate()))
                .map(target -> name(target, scope))
                .distinct()
                .toList();
    }

    /** Those of the half-loaded targets that none of these tasks would empty before it loads. */
    static List<String> notTruncatedBy(List<TaskDefinition> tasks, List<String> halfLoaded, Scope scope) {
        Set<String> truncated = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (TaskDefinition task : tasks) {
            if (!task.disabled() && task.body() instanceof Session session) {
                session.targets().stream()
                        .filter(Target::truncate)
                        .forEach(target -> truncated.add(name(target, scope)));
            }
        }
        return halfLoaded.stream().filter(name -> !truncated.contains(name)).toList();
    }

    /** The half-loaded targets whose rows a restart of the task would add again. */
    static List<String> repeatedByRestart(LiveRun run, WorkflowDefinition workflow, TaskDefinition task) {
        TaskState state = run.task(task.path());
        return notTruncatedBy(
                List.of(task), state.getHalfLoadedList(), new RunScope(run, workflow, state, state.getStartMillis()));
    }

    private static String render(Template template, Scope scope) {
        try {
            return template.render(scope);
        } catch (ExpressionException e) {
            return template.text();
        }
    }

    private static String name(Target target, Scope scope) {
        return render(target.name(), scope) + (target.connection() == null ? "" : " on " + target.connection());
    }
}
