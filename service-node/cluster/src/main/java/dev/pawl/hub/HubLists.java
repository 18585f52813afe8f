package dev.pawl.hub;

import com.google.common.base.CaseFormat;
import dev.pawl.api.Refusal;
import dev.pawl.api.Statuses;
import dev.pawl.client.NamedWorkflow;
import dev.pawl.v1.ListWorkflowsRequest;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Run;
import dev.pawl.v1.Task;
import dev.pawl.v1.Workflow;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The metadata service: what is deployed, as far as the user may see it. */
record HubLists(HubCall call) {
    static SoapValue named(String field, List<String> names) {
        return new SoapValue()
                .with(
                        field,
                        names.stream()
                                .map(name -> new SoapValue().with("Name", name))
                                .toList());
    }

    SoapValue folders() {
        return named("FolderInfo", paths("").map(parts -> parts[0]).distinct().toList());
    }

    SoapValue workflows() {
        String folder = call.request()
                .given("Name")
                .orElseThrow(() -> new Refusal(Reason.BAD_REQUEST, "Name must name a folder"));
        return new SoapValue()
                .with(
                        "WorkflowInfo",
                        paths(folder)
                                .map(parts -> new SoapValue()
                                        .with("Name", parts[1])
                                        .with("IsValid", true)
                                        .with("FolderName", parts[0]))
                                .toList());
    }

    /** With no Depth, at every depth. */
    SoapValue tasks() {
        SoapElement info = call.request().child("WorkflowInfo");
        Workflow workflow = new NamedWorkflow(
                        call.client(),
                        info.text("FolderName"),
                        info.text("Name"),
                        "",
                        Optional.empty(),
                        Optional.empty())
                .workflow();
        Map<String, List<Task>> children =
                workflow.getTasksList().stream().collect(Collectors.groupingBy(HubDetails::worklet));
        return new SoapValue()
                .with(
                        "TaskInstanceInfo",
                        inside(children, "", call.request().positive("Depth").orElse(Long.MAX_VALUE)));
    }

    private static List<SoapValue> inside(Map<String, List<Task>> children, String path, long depth) {
        return children.getOrDefault(path, List.of()).stream()
                .filter(task -> depth > 0)
                .map(task -> {
                    Task shown = Statuses.sessionOf(
                            Run.newBuilder()
                                    .addAllTasks(children.getOrDefault(task.getPath(), List.of()))
                                    .build(),
                            task);
                    return new SoapValue()
                            .with("Name", HubDetails.name(task))
                            .with("IsValid", true)
                            .with(
                                    "Type",
                                    switch (shown.getType()) {
                                        case "assign" -> "Assignment";
                                        case "wait" -> "Event Wait";
                                        case "raise" -> "Event Raise";
                                        default -> CaseFormat.LOWER_HYPHEN.to(CaseFormat.UPPER_CAMEL, shown.getType());
                                    })
                            .with(
                                    "ChildTask",
                                    shown.equals(task) ? inside(children, task.getPath(), depth - 1) : List.of());
                })
                .toList();
    }

    private Stream<String[]> paths(String folder) {
        return call
                .client()
                .listWorkflows(
                        ListWorkflowsRequest.newBuilder().setFolder(folder).build())
                .getWorkflowsList()
                .stream()
                .map(workflow -> workflow.getName().split("/", 2));
    }
}
