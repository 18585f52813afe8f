package dev.pawl.hub;

import dev.pawl.api.Refusal;
import dev.pawl.api.Statuses;
import dev.pawl.client.NamedWorkflow;
import dev.pawl.client.PawlClient;
import dev.pawl.v1.PingResponse;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Run;

/** A request of a user who has logged in, and the things that it names. */
record HubCall(PawlClient client, SoapElement request, PingResponse ping, String service, HubSettings settings) {
    /** PowerCenter's number for UTF-8. */
    static final int CODE_PAGE = 106;

    NamedWorkflow workflow() {
        return new NamedWorkflow(
                client,
                request.text("FolderName"),
                request.given("WorkflowName")
                        .orElseThrow(() -> new HubFault("Client", "WSH_95002", "Workflow name cannot be empty.")),
                service.equals(ping.getService()) ? "" : service,
                request.given("WorkflowRunInstanceName"),
                request.positive("WorkflowRunId"));
    }

    /** The path of the task that it must name. */
    String task() {
        NamedWorkflow workflow = workflow();
        return workflow.taskPath(request.given("TaskInstancePath")
                .orElseThrow(() -> new Refusal(Reason.BAD_REQUEST, "TaskInstancePath must name a task")));
    }

    /** With its tasks. @param task empty for the whole workflow */
    Run lastRun(String task) {
        return workflow()
                .last(task)
                .map(last -> client.getRun(last.getId()))
                .filter(run -> task.isEmpty() || Statuses.task(run, task).isPresent())
                .orElseThrow(() -> new HubFault(
                        "Server",
                        "PAWL_NO_DATA",
                        subject(task) + " has not run on the service [" + service + "]"
                                + request.given("WorkflowRunInstanceName")
                                        .map(name -> " as instance [" + name + "]")
                                        .orElse("")
                                + "."));
    }

    String subject(String task) {
        return task.isEmpty() ? "Workflow [" + request.text("WorkflowName") + "]" : "Task [" + task + "]";
    }
}
