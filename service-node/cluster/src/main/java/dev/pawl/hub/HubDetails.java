package dev.pawl.hub;

import com.google.protobuf.Timestamp;
import com.google.protobuf.util.Timestamps;
import dev.pawl.api.Refusal;
import dev.pawl.api.RowCounts;
import dev.pawl.api.Statuses;
import dev.pawl.client.PawlClient;
import dev.pawl.v1.Cluster;
import dev.pawl.v1.ListWorkflowsRequest;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import dev.pawl.v1.Task;
import dev.pawl.v1.Timing;
import dev.pawl.v1.Workflow;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** The operations that report on the service, its runs and their tasks. */
record HubDetails(HubCall call) {
    /** PowerCenter's code for a workflow that a task has failed. */
    private static final int FAILED_BY_TASK = 36_331;

    static String name(Task task) {
        return task.getPath().substring(task.getPath().lastIndexOf('.') + 1);
    }

    /** The path of the task that it is in; empty at the top. */
    static String worklet(Task task) {
        return task.getPath().substring(0, Math.max(0, task.getPath().lastIndexOf('.')));
    }

    SoapValue properties() {
        return server().with("DIServerName", call.service())
                .with("Repositoryname", call.settings().repository().orElse("pawl"))
                .with("DIServerMode", "UNICODE")
                .with("DIServerVersion", PawlClient.version())
                .with("ProductName", "Pawl");
    }

    SoapValue workflow() {
        return call.workflow()
                .last("")
                .map(this::workflow)
                .orElseGet(() -> idle(call.workflow().workflow()));
    }

    SoapValue workflowWithTasks() {
        return call.workflow()
                .last("")
                .map(last -> withTasks(List.of(call.client().getRun(last.getId())), List.of()))
                .orElseGet(() -> withTasks(List.of(), List.of(call.workflow().workflow())));
    }

    SoapValue task() {
        String path = call.task();
        Run run = call.lastRun(path);
        return task(run, Statuses.task(run, path).orElseThrow());
    }

    SoapValue taskWithWorkflow() {
        String path = call.task();
        Run run = call.lastRun(path);
        return server().with("WorkflowDetails", List.of(workflow(run)))
                .with("TaskDetails", List.of(task(run, Statuses.task(run, path).orElseThrow())));
    }

    /** Of the service that is named. */
    SoapValue monitor() {
        String mode = call.request().choice("MonitorMode", "ALL", "RUNNING", "SCHEDULED");
        return withTasks(
                mode.equals("SCHEDULED")
                        ? List.of()
                        : call.client().activeRuns().stream()
                                .filter(run -> service(run).equals(call.service()))
                                .toList(),
                mode.equals("RUNNING") || !call.service().equals(call.ping().getService())
                        ? List.of()
                        : call
                                .client()
                                .listWorkflows(ListWorkflowsRequest.getDefaultInstance())
                                .getWorkflowsList()
                                .stream()
                                .filter(HubDetails::isScheduled)
                                .toList());
    }

    SoapValue statistics() {
        return ofSession((run, task) -> {
            List<SoapValue> tables = Stream.concat(
                            task.getSourcesList().stream()
                                    .map(rows -> table(
                                            task,
                                            "Source Qualifier",
                                            rows.getName(),
                                            RowCounts.success(rows),
                                            rows.getRowsRejected())),
                            task.getTargetsList().stream()
                                    .map(rows -> table(
                                            task,
                                            "Target Definition",
                                            rows.getName(),
                                            rows.getRowsCommitted(),
                                            rows.getRowsRejected())))
                    .toList();
            return of(run).with("MappingName", name(task))
                    .with("NumSrcSuccessRows", RowCounts.sourceSuccess(task))
                    .with("NumSrcFailedRows", RowCounts.sourceFailed(task))
                    .with("NumTgtSuccessRows", task.getRowsCommitted())
                    .with("NumTgtFailedRows", RowCounts.targetFailed(task))
                    .with("NumTables", tables.size())
                    .with("LogFileName", "pawl logs " + run.getId() + " --task " + task.getPath())
                    .with("FirstErrorCode", Statuses.errorCode(task))
                    .with("FirstErrorMessage", task.getError())
                    .with("TableStatistics", tables);
        });
    }

    /** The counters are Pawl's own: the time and the rows of each source, step and target. */
    SoapValue performance() {
        return ofSession((run, task) -> of(run).with(
                        "PerformanceCounter",
                        task.getTimingsList().stream()
                                .flatMap(timing -> Stream.concat(
                                        Stream.of(counter(timing, "millis", timing.getMillis())),
                                        timing.hasRows()
                                                ? Stream.of(counter(timing, "rows", timing.getRows()))
                                                : Stream.empty()))
                                .toList()));
    }

    private static SoapValue counter(Timing timing, String unit, long value) {
        return new SoapValue()
                .with("CounterName", timing.getKind() + "_" + unit)
                .with("WidgetName", timing.getName())
                .with("CounterValue", value)
                .with("CounterStringValue", Long.toString(value))
                .with("CounterType", "INTEGER");
    }

    private SoapValue ofSession(BiFunction<Run, Task, SoapValue> report) {
        String path = call.task();
        Run run = call.lastRun(path);
        Task whole = Statuses.task(run, path).orElseThrow();
        if (!Statuses.sessionOf(run, whole).getType().equals("session")) {
            throw new Refusal(Reason.NOT_FOUND, "Task [" + path + "] is not a session.");
        }
        return report.apply(run, Statuses.sessionOf(run, whole))
                .with("InstanceName", name(whole))
                .with("TaskRunStatus", status(whole.getStatus()));
    }

    private SoapValue table(Task task, String kind, String name, long rows, long rejected) {
        long end = task.hasEndTime() ? Timestamps.toMillis(task.getEndTime()) : System.currentTimeMillis();
        return new SoapValue()
                .with("WidgetName", name)
                .with("WidgetType", kind)
                .with("WidgetInstanceName", name)
                .with("LastErrorCode", Statuses.errorCode(task))
                .with("LastErrorMessage", task.getError())
                .with("StartTime", date(task.getStartTime()))
                .with("EndTime", date(task.getEndTime()))
                .with("NumAppliedRows", rows)
                .with("NumAffectedRows", rows)
                .with("NumRejectedRows", rejected)
                .with("Throughput", rows * 1000 / Math.max(1, end - Timestamps.toMillis(task.getStartTime())))
                .with("PartitionName", "Partition #1");
    }

    private SoapValue server() {
        Cluster cluster = call.client().getCluster();
        return new SoapValue()
                .with("DIServerStatus", "RUNNING")
                .with("CurrentTime", date(cluster.getTime()))
                .with("ReferenceTime", date(cluster.getTime()))
                .with("StartupTime", date(cluster.getMasterSince()));
    }

    private SoapValue withTasks(List<Run> runs, List<Workflow> idle) {
        List<SoapValue> tasks = new ArrayList<>();
        List<SoapValue> links = new ArrayList<>();
        for (Run run : runs) {
            Map<String, SoapValue> begun = new LinkedHashMap<>();
            run.getTasksList().stream()
                    .filter(task -> task.getStatus() != Status.NOTSTARTED)
                    .forEach(task -> begun.put(task.getPath(), task(run, task)));
            tasks.addAll(begun.values());
            run.getTasksList().stream()
                    .filter(task -> begun.containsKey(task.getPath()))
                    .forEach(task -> task.getAfterList().stream()
                            .flatMap(from -> Stream.ofNullable(begun.get(from)))
                            .forEach(from -> links.add(of(run).with("WorkletInstanceName", worklet(task))
                                    .with("FromTaskInstanceDetails", from)
                                    .with(
                                            "ToTaskInstanceDetails",
                                            Objects.requireNonNull(begun.get(task.getPath()))))));
        }
        return server().with(
                        "WorkflowDetails",
                        Stream.concat(
                                        runs.stream().map(this::workflow),
                                        idle.stream().map(this::idle))
                                .toList())
                .with("LinkDetails", links)
                .with("TaskDetails", tasks);
    }

    private SoapValue workflow(Run run) {
        boolean wrong = Statuses.endedBadly(run.getStatus()) || run.getStatus() == Status.SUSPENDED;
        String blemishes = Statuses.blemishes(run);
        return of(run).with("WorkflowRunStatus", status(run.getStatus()))
                .with("WorkflowRunType", run.getStartedBy().isEmpty() ? "SCHEDULE" : "USER_REQUEST")
                .with("RunErrorCode", wrong ? FAILED_BY_TASK : 0)
                .with(
                        "RunErrorMessage",
                        run.getStatus() != Status.SUCCEEDED
                                ? run.getError()
                                : blemishes.isEmpty() ? "Completed successfully." : "Completed, but " + blemishes + ".")
                .with("StartTime", date(run.getStartTime()))
                .with("EndTime", date(run.getEndTime()))
                .with("UserName", run.getStartedBy())
                .with("LogFileName", "pawl logs " + run.getId())
                .with("OSUser", run.getOsUser());
    }

    private SoapValue idle(Workflow workflow) {
        return of(Run.newBuilder().setWorkflow(workflow.getName()).build())
                .with("WorkflowRunStatus", isScheduled(workflow) ? "SCHEDULED" : "UNSCHEDULED")
                .with("WorkflowRunType", isScheduled(workflow) ? "SCHEDULE" : "USER_REQUEST")
                .with("RunErrorMessage", "")
                .with("StartTime", date(workflow.getNextFireTime()))
                .with("EndTime", date(Timestamp.getDefaultInstance()));
    }

    private SoapValue task(Run run, Task task) {
        String type = Statuses.sessionOf(run, task).getType();
        return of(run).with("TaskRunStatus", status(task.getStatus()))
                .with("RunErrorCode", Statuses.errorCode(task))
                .with("RunErrorMessage", task.getError())
                .with("StartTime", date(task.getStartTime()))
                .with("EndTime", date(task.getEndTime()))
                .with("WorkletInstanceName", worklet(task))
                .with("InstanceName", name(task))
                .with("IsSessionTask", type.equals("session"))
                .with("ChildRunId", task.getCalledRun())
                .with(
                        "TaskType",
                        switch (type) {
                                    case "session", "decision", "email", "timer" -> type.toUpperCase(Locale.ROOT);
                                    case "command", "sql" -> "COMMAND";
                                    case "assign" -> "ASSIGNMENT";
                                    case "wait" -> "EVENTWAIT";
                                    case "raise" -> "EVENTRAISE";
                                    case "call" -> "STARTWORKFLOW";
                                    case "control" -> "STOPWORKFLOW";
                                    default -> "WORKLET";
                                }
                                + "_TASK");
    }

    /** The fields that most replies about a run share. */
    private SoapValue of(Run run) {
        String[] names = run.getWorkflow().split("/", 2);
        return new SoapValue()
                .with(
                        "DIServiceInfo",
                        new SoapValue()
                                .with("DomainName", call.ping().getDomain())
                                .with("ServiceName", service(run)))
                .with("FolderName", names[0])
                .with("WorkflowName", names[1])
                .with("WorkflowRunId", run.getId())
                .with("WorkflowRunInstanceName", run.getInstance())
                .with("LogFileCodePage", HubCall.CODE_PAGE);
    }

    private String service(Run run) {
        return run.getService().isEmpty() ? call.ping().getService() : run.getService();
    }

    /** Never nil, which some clients cannot take: a time that is not set is the start of 1970. */
    private SoapValue date(Timestamp time) {
        ZonedDateTime local =
                Instant.ofEpochSecond(time.getSeconds()).atZone(call.settings().zone());
        return new SoapValue()
                .with("Date", local.getDayOfMonth())
                .with("NanoSeconds", time.getNanos())
                .with("Seconds", local.getSecond())
                .with("Minutes", local.getMinute())
                .with("Hours", local.getHour())
                .with("Month", local.getMonthValue())
                .with("Year", local.getYear())
                .with("UTCTime", time.getSeconds());
    }

    private static String status(Status status) {
        return status == Status.NOTSTARTED ? "UNKNOWN" : status.name();
    }

    private static boolean isScheduled(Workflow workflow) {
        return workflow.getScheduleOn() && !workflow.getSchedule().isEmpty();
    }
}
