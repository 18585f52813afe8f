package dev.pawl.hub;

import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import dev.pawl.api.Refusal;
import dev.pawl.api.Statuses;
import dev.pawl.client.NamedWorkflow;
import dev.pawl.definition.ParameterLines;
import dev.pawl.v1.EndRunRequest;
import dev.pawl.v1.ParameterFile;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.SetScheduleRequest;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Status;
import dev.pawl.v1.Task;
import dev.pawl.v1.WaitRunRequest;
import dev.pawl.v1.Workflow;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** The operations that start, recover, end or wait for a workflow, or one task of it. */
record HubSteering(HubCall call) {
    SoapValue start(String from, String only) {
        NamedWorkflow workflow = call.workflow();
        SoapElement request = call.request();
        boolean recovers = request.choice("RequestMode", "NORMAL", "RECOVERY").equals("RECOVERY");
        if (request.children().stream()
                .anyMatch(key -> key.name().equals("Key") && key.given("Key").isPresent() && key.is("mustUse"))) {
            throw new HubFault(
                    "Client",
                    "PAWL_NOT_SUPPORTED",
                    "Pawl has nothing like a Key that a run must use; ask for a node with resources in the workflow");
        }
        Optional<Run> unfinished = recovers && !only.isEmpty() ? workflow.unfinished(only) : Optional.empty();
        if (unfinished.isPresent()) {
            return recover(unfinished.get(), only);
        }
        StartRunRequest.Builder start = StartRunRequest.newBuilder()
                .setWorkflow(workflow.path())
                .setService(call.service())
                .setInstance(workflow.instance().orElse(""))
                .setFromTask(workflow.taskPath(from))
                .setOnlyTask(only)
                .setOsProfile(request.text("OSUser"))
                .setRecover(recovers && only.isEmpty());
        parameters().ifPresent(start::setParameterFile);
        return new SoapValue()
                .with("RunId", call.client().startRun(start.build()).getId());
    }

    SoapValue recover() {
        return recover(call.workflow().toRecover().orElseGet(() -> call.lastRun("")), "");
    }

    private SoapValue recover(Run run, String task) {
        if (!call.request().given("OSUser").orElse(run.getOsProfile()).equals(run.getOsProfile())) {
            throw new Refusal(Reason.BAD_REQUEST, "A recovery keeps the run's OS user [" + run.getOsProfile() + "].");
        }
        RecoverRunRequest.Builder recovery =
                RecoverRunRequest.newBuilder().setRunId(run.getId()).setTask(task);
        parameters().ifPresent(recovery::setParameterFile);
        call.client().recoverRun(recovery.build());
        return new SoapValue();
    }

    SoapValue end(String task) {
        Run run = call.workflow()
                .active()
                .orElseThrow(() -> new Refusal(Reason.WRONG_STATE, call.subject(task) + " is not running."));
        EndRunRequest end =
                EndRunRequest.newBuilder().setRunId(run.getId()).setTask(task).build();
        if (call.request().is("IsAbort")) {
            call.client().abortRun(end);
        } else {
            call.client().stopRun(end);
        }
        return new SoapValue();
    }

    /** Many clients learn of a failure only from this fault, so a run that has ended already gives its result too. */
    SoapValue await(String task) {
        Run awaited = call.workflow().active().orElseGet(() -> call.lastRun(task));
        Run run = call.client()
                .await(
                        WaitRunRequest.newBuilder()
                                .setRunId(awaited.getId())
                                .setTask(task)
                                .setThroughSuspension(true)
                                .build(),
                        progress -> {});
        Status status = Statuses.of(run, task);
        if (status != Status.SUCCEEDED) {
            throw new HubFault(
                    "Server",
                    "PAWL_RUN_FAILED",
                    "%s with run id [%d]: Execution %s. %s"
                            .formatted(
                                    call.subject(task),
                                    run.getId(),
                                    NamedWorkflow.badEnd(status),
                                    NamedWorkflow.causeOf(run, task)));
        }
        return new SoapValue();
    }

    SoapValue schedule(boolean on) {
        call.client()
                .setSchedule(SetScheduleRequest.newBuilder()
                        .setWorkflow(call.workflow().path())
                        .setOn(on)
                        .build());
        return new SoapValue();
    }

    /** An array is the lines of a parameter file, each under its scope as the heading. */
    private Optional<ParameterFile> parameters() {
        Map<String, StringBuilder> sections = new LinkedHashMap<>();
        for (SoapElement each : call.request().child("Parameters").children()) {
            String scope = each.text("Scope").replaceFirst("^\\[(.*)]$", "$1");
            String value = each.child("Value").raw();
            if ((scope + each.text("Name") + value).matches("(?s).*[\\r\\n].*")
                    || !each.text("Name").matches(value.isBlank() ? "[^=\\[]*" : "[^=\\[#;][^=]*")) {
                throw new Refusal(
                        Reason.BAD_REQUEST,
                        "the parameter [" + each.text("Name")
                                + "] needs a name with no = in it, and a value of one line, as in a parameter file");
            }

            each.given("Name")
                    .ifPresent(name -> sections.computeIfAbsent(
                                    scope.matches("(?i)|global") ? "Global" : scope,
                                    heading -> new StringBuilder("[" + heading + "]\n"))
                            .append(name)
                            .append('=')
                            .append(value)
                            .append('\n'));
        }
        requireOwn(sections.keySet());
        Optional<String> path = call.request().given("ParameterFileName");
        if (path.isPresent() && !sections.isEmpty()) {
            throw new Refusal(Reason.BAD_REQUEST, "give either Parameters or a ParameterFileName, and not both");
        }
        return sections.isEmpty()
                ? path.map(name -> ParameterFile.newBuilder().setPath(name).build())
                : Optional.of(ParameterFile.newBuilder()
                        .setPath("Parameters")
                        .setContent(ByteString.copyFromUtf8(String.join("", sections.values())))
                        .build());
    }

    /**
     * A file serves many workflows, but an array is sent for this one start, so a scope that misses it is a mistake.
     */
    private void requireOwn(Set<String> scopes) {
        if (scopes.isEmpty()) {
            return;
        }
        Workflow workflow = call.workflow().workflow();
        String[] names = workflow.getName().split("/", 2);
        Predicate<String> isOwn = ParameterLines.holdsIn(
                call.service(), names[0], names[1], Lists.transform(workflow.getTasksList(), Task::getPath));
        scopes.stream().filter(isOwn.negate()).findFirst().ifPresent(scope -> {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "the scope [%s] names no part of this workflow; write Global, or %s.WF:%s in that letter case"
                            .formatted(scope, names[0], names[1]));
        });
    }
}
