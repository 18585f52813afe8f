package dev.pawl.client.pmcmd;

import dev.pawl.api.Statuses;
import dev.pawl.client.PawlClient;
import dev.pawl.v1.GetWorkflowRequest;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.ListWorkflowsRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.Task;
import dev.pawl.v1.Workflow;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The workflow that a command names, and the way to the run and the task that it means. */
final class NamedWorkflow {
    private static final int RECENT_RUNS = 1000;

    final PawlClient client;
    final Invocation command;
    final String folder;
    final String name;

    /** With no folder, the workflow's name must be unique. */
    NamedWorkflow(PawlClient client, Invocation command, String defaultFolder) {
        this.client = client;
        this.command = command;
        this.name = command.get(Flag.WORKFLOW).orElse(command.name());
        String given = command.get(Flag.FOLDER).orElse(defaultFolder);
        this.folder = given.isEmpty() ? onlyFolder() : given;
    }

    /** FOLDER/WORKFLOW. */
    String path() {
        return folder + "/" + name;
    }

    Workflow workflow() {
        return client.getWorkflow(
                GetWorkflowRequest.newBuilder().setWorkflow(path()).build());
    }

    /** The path of the command's task, or empty for a command about the whole workflow. */
    String task() {
        return command.verb().about == Verb.About.TASK ? taskPath(command.name()) : "";
    }

    /** A task inside a worklet may be given by its own name, if no other has it. */
    String taskPath(String given) {
        List<String> paths =
                workflow().getTasksList().stream().map(Task::getPath).toList();
        List<String> whole = paths.stream().filter(given::equalsIgnoreCase).toList();
        String suffix = "." + given.toLowerCase(Locale.ROOT);
        return only(
                whole.isEmpty()
                        ? paths.stream()
                                .filter(path -> path.toLowerCase(Locale.ROOT).endsWith(suffix))
                                .toList()
                        : whole,
                "Task [" + given + "] of workflow [" + name + "]",
                "Give its whole path.");
    }

    /** The run that {@code -wfrunid} names, or else the one that is under way. Refuses to choose among several. */
    Optional<Run> active() {
        List<Run> runs = numbered().map(List::of).orElseGet(() -> list(recent().addAllStatuses(Statuses.ACTIVE)));
        if (runs.size() > 1) {
            throw Exit.AMBIGUOUS.because("Workflow [%s] has the runs %s under way. Choose with -rin or -wfrunid."
                    .formatted(name, runs.stream().map(Run::getId).toList()));
        }
        return runs.stream().filter(run -> !Statuses.hasEnded(run.getStatus())).findFirst();
    }

    /** The run that {@code -wfrunid} names, or else the last that was not of some other task alone. */
    Optional<Run> last(String task) {
        return numbered()
                .or(() -> list(recent().setLimit(task.isEmpty() ? 1 : RECENT_RUNS)).stream()
                        .filter(run ->
                                task.isEmpty() || run.getOnlyTask().isEmpty() || overlap(run.getOnlyTask(), task))
                        .findFirst());
    }

    private static boolean overlap(String one, String other) {
        return (one + ".").startsWith(other + ".") || (other + ".").startsWith(one + ".");
    }

    private Optional<Run> numbered() {
        return command.get(Flag.RUN_ID).map(text -> {
            Run run = client.getRun(Invocation.number(Flag.RUN_ID.toString(), text));
            if (!run.getWorkflow().equalsIgnoreCase(path())
                    || !command.get(Flag.INSTANCE).orElse(run.getInstance()).equals(run.getInstance())) {
                throw Exit.NOT_FOUND.because("Run id [" + text + "] belongs to another workflow or instance.");
            }
            return run;
        });
    }

    private ListRunsRequest.Builder recent() {
        ListRunsRequest.Builder request = ListRunsRequest.newBuilder().setWorkflow(path());
        command.get(Flag.INSTANCE).ifPresent(request::setInstance);
        return request;
    }

    private List<Run> list(ListRunsRequest.Builder request) {
        // A workflow that does not exist must not pass for one that is idle.
        return client.listRuns(request.setWorkflow(workflow().getName()).build())
                .getRunsList();
    }

    private String onlyFolder() {
        List<String> folders =
                client.listWorkflows(ListWorkflowsRequest.getDefaultInstance()).getWorkflowsList().stream()
                        .map(workflow -> workflow.getName().split("/", 2))
                        .filter(parts -> parts[1].equalsIgnoreCase(name))
                        .map(parts -> parts[0])
                        .toList();
        return only(folders, "Workflow [" + name + "]", "Name the folder with -f.");
    }

    private static String only(List<String> candidates, String thing, String mend) {
        if (candidates.isEmpty()) {
            throw Exit.NOT_FOUND.because(thing + " was not found.");
        }
        if (candidates.size() > 1) {
            throw Exit.AMBIGUOUS.because(thing + " is ambiguous: " + candidates + ". " + mend);
        }
        return candidates.get(0);
    }
}
