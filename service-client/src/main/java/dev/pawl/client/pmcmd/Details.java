package dev.pawl.client.pmcmd;

import com.google.protobuf.util.Timestamps;
import dev.pawl.api.RowCounts;
import dev.pawl.api.Statuses;
import dev.pawl.client.NamedWorkflow;
import dev.pawl.client.PawlClient;
import dev.pawl.v1.Cluster;
import dev.pawl.v1.ListWorkflowsRequest;
import dev.pawl.v1.Node;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import dev.pawl.v1.Task;
import dev.pawl.v1.Workflow;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The commands that only report. No label appears twice in the report of one workflow or task. */
final class Details {
    private static final String SESSION = "session";

    private final FoundService connection;
    private final PawlClient client;
    private final Screen screen;

    Details(FoundService connection, Screen screen) {
        this.connection = connection;
        this.client = connection.client();
        this.screen = screen;
    }

    void workflow(NamedWorkflow target) {
        Optional<Run> run = target.last("").map(last -> client.getRun(last.getId()));
        Workflow workflow = target.workflow();
        header();
        run.ifPresentOrElse(this::run, () -> idle(workflow));
    }

    void task(NamedWorkflow target, String path) {
        Run run = runOfTask(target, path);
        header();
        task(run, taskOf(run, path));
    }

    void statistics(NamedWorkflow target, String path) {
        Run run = runOfTask(target, path);
        Task whole = taskOf(run, path);
        Task task = Statuses.sessionOf(run, whole);
        if (!task.getType().equals(SESSION)) {
            throw Exit.NOT_FOUND.because("Task [" + task.getPath() + "] is not a session.");
        }
        names(run.getWorkflow(), run.getFolderVersion());
        screen.field("Instance", path);
        session(run, task);
        screen.status("Task run status", whole.getStatus());
        screen.line("-".repeat(60));
        if (task.getSourcesCount() == 0) {
            transformation(task, "Source", task.getRowsRead(), RowCounts.sourceFailed(task));
        }
        task.getSourcesList()
                .forEach(rows -> transformation(task, rows.getName(), RowCounts.success(rows), rows.getRowsRejected()));
        task.getTargetsList()
                .forEach(rows -> transformation(task, rows.getName(), rows.getRowsCommitted(), rows.getRowsRejected()));
    }

    void service(Invocation command) {
        List<Run> active = client.activeRuns();
        List<Workflow> scheduled =
                client.listWorkflows(ListWorkflowsRequest.getDefaultInstance()).getWorkflowsList().stream()
                        .filter(Details::isScheduled)
                        .toList();
        header();
        screen.field("Number of scheduled workflows on this Integration Service", scheduled.size());
        screen.field("Number of active workflows", active.size());
        screen.field(
                "Number of active sessions",
                active.stream().flatMap(run -> sessions(run, Status.RUNNING)).count());
        screen.field(
                "Number of waiting sessions",
                active.stream().flatMap(run -> sessions(run, Status.WAITING)).count());
        for (Run run : command.has(Flag.SCHEDULED) ? List.<Run>of() : active) {
            screen.line("");
            run(run);
        }
        for (Workflow workflow : command.has(Flag.RUNNING) ? List.<Workflow>of() : scheduled) {
            screen.line("");
            idle(workflow);
        }
    }

    void runningSessions() {
        List<Run> active = client.activeRuns();
        header();
        for (Run run : active) {
            sessions(run, Status.RUNNING).forEach(task -> {
                screen.line("");
                task(run, task);
            });
        }
    }

    void properties() {
        Cluster cluster = client.getCluster();
        screen.field("Domain", cluster.getDomain());
        screen.field("Integration Service name", connection.service().getService());
        screen.field("Integration Service version", "Pawl " + PawlClient.version());
        screen.field("Data movement mode", "UNICODE");
        screen.field("Operating mode", Screen.capitalised(cluster.getMode().name()));
        screen.field(
                "Nodes",
                cluster.getNodesList().stream()
                        .filter(node -> !node.getDown())
                        .map(Node::getName)
                        .collect(Collectors.joining(", ")));
        header(cluster);
    }

    private void header() {
        header(client.getCluster());
    }

    private void header(Cluster cluster) {
        screen.field("Integration Service status", "Running");
        screen.time("Integration Service startup time", cluster.getMasterSince());
        screen.time("Integration Service current time", cluster.getTime());
    }

    private void names(String workflow, int version) {
        String[] parts = workflow.split("/", 2);
        screen.field("Folder", parts[0]);
        screen.line("Workflow: [" + parts[1] + "] version [" + version + "].");
    }

    private void idle(Workflow workflow) {
        names(workflow.getName(), workflow.getFolderVersion());
        screen.field("Workflow run status", isScheduled(workflow) ? "Scheduled" : "Unscheduled");
        if (workflow.hasNextFireTime()) {
            screen.time("Schedule time", workflow.getNextFireTime());
        }
    }

    private void run(Run run) {
        names(run.getWorkflow(), run.getFolderVersion());
        screen.status("Workflow run status", run.getStatus());
        int code = run.getTasksList().stream()
                .mapToInt(Statuses::errorCode)
                .filter(each -> each != 0)
                .findFirst()
                .orElse(1);
        screen.field("Workflow run error code", run.getError().isEmpty() ? 0 : code);
        screen.field(
                "Workflow run error message",
                run.getStatus() == Status.SUCCEEDED ? "Completed successfully." : run.getError());
        screen.line("Workflow run id [" + run.getId() + "].");
        screen.time("Start time", run.getStartTime());
        screen.time("End time", run.getEndTime());
        screen.field("Workflow log file", "pawl logs " + run.getId());
        screen.field("Workflow run type", run.getStartedBy().isEmpty() ? "Schedule" : "User request");
        screen.field("Run workflow as user", run.getStartedBy());
        screen.field("Run instance name", run.getInstance());
        screen.field("Integration Service", run.getService().isEmpty() ? connection.main() : run.getService());
    }

    private void task(Run run, Task task) {
        boolean session = Statuses.sessionOf(run, task).getType().equals(SESSION);
        names(run.getWorkflow(), run.getFolderVersion());
        screen.line((session ? "Session Instance: [" : "Instance: [") + task.getPath() + "] version ["
                + run.getFolderVersion() + "].");
        screen.field("Task type", Screen.capitalised(session ? SESSION : task.getType()));
        screen.time("Start time", task.getStartTime());
        screen.time("End time", task.getEndTime());
        screen.status("Task run status", task.getStatus());
        screen.field("Task run error code", Statuses.errorCode(task));
        screen.field("Task run error message", task.getError());
        screen.field(
                "Task run mode",
                task.getAttemptsList().stream().anyMatch(attempt -> attempt.getNumber() > 1) ? "Recovery" : "Normal");
        if (session) {
            session(run, Statuses.sessionOf(run, task));
        }
    }

    private void session(Run run, Task task) {
        screen.field("Mapping", task.getPath());
        screen.field("Session log file", "pawl logs " + run.getId() + " --task " + task.getPath());
        screen.field("First error code", Statuses.errorCode(task));
        screen.field("First error message", task.getError().isEmpty() ? "No errors encountered." : task.getError());
        screen.field("Source success rows", RowCounts.sourceSuccess(task));
        screen.field("Source failed rows", RowCounts.sourceFailed(task));
        screen.field("Target success rows", task.getRowsCommitted());
        screen.field("Target failed rows", RowCounts.targetFailed(task));
        screen.field("Number of transformation errors", 0);
    }

    /** Exactly eleven lines, which scripts read by position. Pawl does not count bytes. */
    private void transformation(Task task, String name, long rows, long rejected) {
        long end = task.hasEndTime() ? Timestamps.toMillis(task.getEndTime()) : System.currentTimeMillis();
        screen.field("Partition", "Partition #1");
        screen.field("Transformation instance", name);
        screen.field("Transformation", name);
        screen.field("Applied rows", rows);
        screen.field("Affected rows", rows);
        screen.field("Rejected rows", rejected);
        screen.field("Throughput(Rows/Sec)", rows * 1000 / Math.max(1, end - Timestamps.toMillis(task.getStartTime())));
        screen.field("Throughput(Bytes/Sec)", 0);
        screen.line("Last error code [" + Statuses.errorCode(task) + "], message ["
                + (task.getError().isEmpty() ? "No errors encountered." : task.getError()) + "]");
        screen.time("Start time", task.getStartTime());
        screen.time("End time", task.getEndTime());
    }

    private Run runOfTask(NamedWorkflow target, String path) {
        return target.last(path).map(last -> client.getRun(last.getId())).orElseThrow(() -> noData(path));
    }

    private static Task taskOf(Run run, String path) {
        return Statuses.task(run, path).orElseThrow(() -> noData(path));
    }

    private static Exit.Failure noData(String path) {
        return Exit.NO_DATA.because("Task [" + path + "] has not run.");
    }

    private static Stream<Task> sessions(Run run, Status status) {
        return run.getTasksList().stream().filter(task -> task.getType().equals(SESSION) && task.getStatus() == status);
    }

    private static boolean isScheduled(Workflow workflow) {
        return workflow.getScheduleOn() && !workflow.getSchedule().isEmpty();
    }
}
