package dev.pawl.client;

import dev.pawl.api.Refusal;
import dev.pawl.api.Statuses;
import dev.pawl.v1.GetWorkflowRequest;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.ListWorkflowsRequest;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import dev.pawl.v1.Task;
import dev.pawl.v1.Workflow;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A workflow as PowerCenter's clients name it, and the way to the run and the task that they mean.
 *
 * @param service whose runs count, as a run names it: empty for the cluster's own
 * @param runId the one run that is meant, if it is given
 */
public record NamedWorkflow(
        PawlClient client,
        String folder,
        String name,
        String service,
        Optional<String> instance,
        Optional<Long> runId) {
    private static final int USUAL_RUNS = 50;
    private static final int RECENT_RUNS = 1000;

    /** Several things have the name. */
    public static final class Ambiguous extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private Ambiguous(String message) {
            super(message, null, false, false);
        }
    }

    /** @param task empty for the run */
    public static String causeOf(Run run, String task) {
        return Statuses.task(run, task)
                .map(Task::getError)
                .filter(error -> !error.isEmpty())
                .orElse(run.getError());
    }

    /** How PowerCenter says that an execution has ended badly. */
    public static String badEnd(Status status) {
        return Statuses.endedBadly(status) ? status.name().toLowerCase(Locale.ROOT) : "failed";
    }

    /** With no folder, the workflow's name must be unique. */
    public NamedWorkflow {
        if (folder.isEmpty()) {
            folder = only(
                    client.listWorkflows(ListWorkflowsRequest.getDefaultInstance()).getWorkflowsList().stream()
                            .map(workflow -> workflow.getName().split("/", 2))
                            .filter(parts -> parts[1].equalsIgnoreCase(name))
                            .map(parts -> parts[0])
                            .toList(),
                    "Workflow [" + name + "]",
                    "Name the folder.");
        }
    }

    /** FOLDER/WORKFLOW. */
    public String path() {
        return folder + "/" + name;
    }

    public Workflow workflow() {
        return client.getWorkflow(
                GetWorkflowRequest.newBuilder().setWorkflow(path()).build());
    }

    /** A task inside a worklet may be given by its own name, if no other has it. Empty stays empty. */
    public String taskPath(String given) {
        if (given.isEmpty()) {
            return given;
        }
        List<String> paths =
                workflow().getTasksList().stream().map(Task::getPath).toList();
        List<String> whole = paths.stream().filter(given::equalsIgnoreCase).toList();
        String suffix = "." + given.toLowerCase(Locale.ROOT);
        // An imported session with commands around it is in a worklet of its name, and they are one task.
        List<String> inner = paths.stream()
                .filter(path -> path.toLowerCase(Locale.ROOT).endsWith(suffix)
                        && !path.toLowerCase(Locale.ROOT).endsWith(suffix + suffix))
                .toList();
        return only(
                whole.isEmpty() ? inner : whole,
                "Task [" + given + "] of workflow [" + name + "]",
                "Give its whole path.");
    }

    /** The numbered run, or else the one that is under way. Refuses to choose among several. */
    public Optional<Run> active() {
        List<Run> all =
                numbered().map(List::of).orElseGet(() -> list(recent().addAllStatuses(Statuses.ACTIVE), run -> true));
        List<Run> unnamed =
                all.stream().filter(run -> run.getInstance().isEmpty()).toList();
        List<Run> runs = unnamed.isEmpty() ? all : unnamed;
        if (runs.size() > 1) {
            throw ambiguous(runs);
        }
        return runs.stream()
                .filter(run -> !Statuses.hasEnded(run.getStatus()))
                .findFirst()
                .map(run -> unrivalled(run, any -> true));
    }

    /** The numbered run, or else the last that was not of some other task alone. */
    public Optional<Run> last(String task) {
        return last(run -> task.isEmpty() || run.getOnlyTask().isEmpty() || overlap(run.getOnlyTask(), task));
    }

    /** The same, but a task that has succeeded by itself since is passed over. */
    public Optional<Run> toRecover() {
        return last(run -> run.getOnlyTask().isEmpty() || run.getStatus() != Status.SUCCEEDED);
    }

    private Optional<Run> last(Predicate<Run> counts) {
        return numbered().or(() -> newest(recent(), counts).map(run -> unrivalled(run, counts)));
    }

    /** A recovery counts as a start. */
    private Optional<Run> newest(ListRunsRequest.Builder request, Predicate<Run> counts) {
        return Stream.of(USUAL_RUNS, RECENT_RUNS)
                .flatMap(limit -> list(request.setByLastStart(true).setLimit(limit), counts).stream())
                .findFirst();
    }

    /**
     * Who names no instance may mean the last run, or the last with no name. Neither may stand for the other's failure.
     */
    private Run unrivalled(Run run, Predicate<Run> counts) {
        if (runId.isEmpty() && instance.isEmpty() && !run.getInstance().isEmpty()) {
            newest(recent().setInstance(""), counts)
                    .filter(other -> other.getStatus() != Status.SUCCEEDED || run.getStatus() != Status.SUCCEEDED)
                    .ifPresent(other -> {
                        throw ambiguous(List.of(run, other));
                    });
        }
        return run;
    }

    private Ambiguous ambiguous(List<Run> runs) {
        return new Ambiguous("Workflow [%s] may mean the runs %s. Choose by instance name (-rin) or run id (-wfrunid)."
                .formatted(
                        name,
                        runs.stream()
                                .map(run ->
                                        (run.getId() + " " + run.getInstance()).strip() + " (" + run.getStatus() + ")")
                                .toList()));
    }

    /** The last run of a task, if the task can be recovered in it. */
    public Optional<Run> unfinished(String task) {
        return last(task)
                .filter(run ->
                        run.getRecoverable() && Statuses.endedBadly(Statuses.of(client.getRun(run.getId()), task)));
    }

    private static boolean overlap(String one, String other) {
        return (one + ".").startsWith(other + ".") || (other + ".").startsWith(one + ".");
    }

    private Optional<Run> numbered() {
        return runId.map(id -> {
            Run run = client.getRun(id);
            if (!run.getWorkflow().equalsIgnoreCase(path())
                    || !instance.orElse(run.getInstance()).equals(run.getInstance())) {
                throw new Refusal(Reason.NOT_FOUND, "Run id [" + id + "] belongs to another workflow or instance.");
            }
            return run;
        });
    }

    private ListRunsRequest.Builder recent() {
        ListRunsRequest.Builder request = ListRunsRequest.newBuilder().setWorkflow(path());
        instance.ifPresent(request::setInstance);
        return request;
    }

    private List<Run> list(ListRunsRequest.Builder request, Predicate<Run> counts) {
        List<Run> runs = client.listRuns(request.build()).getRunsList();
        if (runs.isEmpty()) {
            // A workflow that does not exist must not pass for one that is idle.
            workflow();
        }
        return runs.stream()
                .filter(run -> run.getService().equals(service) && counts.test(run))
                .toList();
    }

    private static String only(List<String> candidates, String thing, String mend) {
        if (candidates.isEmpty()) {
            throw new Refusal(Reason.NOT_FOUND, thing + " was not found.");
        }
        if (candidates.size() > 1) {
            throw new Ambiguous(thing + " is ambiguous: " + candidates + ". " + mend);
        }
        return candidates.get(0);
    }
}
