package dev.pawl.client.pmcmd;

import dev.pawl.api.Refusal;
import dev.pawl.api.Statuses;
import dev.pawl.client.LocalFiles;
import dev.pawl.client.NamedWorkflow;
import dev.pawl.client.PawlClient;
import dev.pawl.v1.EndRunRequest;
import dev.pawl.v1.ParameterFile;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.SetScheduleRequest;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Status;
import dev.pawl.v1.WaitRunRequest;
import dev.pawl.v1.Workflow;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/** The commands that start, recover, end or wait for a workflow or one task of it. */
final class Steering {
    private final NamedWorkflow target;
    private final PawlClient client;
    private final Invocation command;
    private final Screen screen;
    private final String task;

    /** Such as {@code workflow [wf_load]}. */
    private final String subject;

    private final String service;
    private final String encoding;

    /** @param encoding of parameter files that are not UTF-8; empty if none is set */
    Steering(NamedWorkflow target, Invocation command, String service, String encoding, Screen screen) {
        this.target = target;
        this.client = target.client();
        this.command = command;
        this.service = service;
        this.encoding = encoding;
        this.screen = screen;
        this.task = target.taskPath(command.task());
        this.subject = task.isEmpty() ? "workflow [" + target.name() + "]" : "task [" + task + "]";
    }

    /** With a {@code requestId}, a rerun of the scheduler's job attaches to its run, recovers it or reports it. */
    Exit start(boolean wait, Optional<String> requestId) {
        if (!task.isEmpty() && command.has(Flag.RECOVERY) && requestId.isEmpty()) {
            Optional<Run> unfinished = target.unfinished(task);
            if (unfinished.isPresent()) {
                return recover(unfinished.get(), wait);
            }
        }
        StartRunRequest.Builder request = StartRunRequest.newBuilder()
                .setWorkflow(target.path())
                .setInstance(command.get(Flag.INSTANCE).orElse(""))
                .setFromTask(command.get(Flag.START_FROM).map(target::taskPath).orElse(""))
                .setOnlyTask(task)
                .setService(service)
                .setOsProfile(command.get(Flag.OS_PROFILE).orElse(""))
                .setRequestId(requestId.orElse(""))
                .setRecover(!command.has(Flag.NO_RECOVERY)
                        && (requestId.isPresent() || (task.isEmpty() && command.has(Flag.RECOVERY))))
                .setFresh(command.has(Flag.NO_RECOVERY));
        parameterFile().ifPresent(request::setParameterFile);
        screen.line("Starting " + subject);
        return follow(client.startRun(request.build()), wait, "started");
    }

    Exit recover(boolean wait) {
        Run last = target.toRecover()
                .orElseThrow(() -> Exit.CANNOT_RECOVER.because("There is no run of " + subject + " to recover."));
        try {
            return recover(last, wait);
        } catch (Refusal refusal) {
            Workflow workflow = target.workflow();
            boolean continuous =
                    workflow.getScheduleOn() && workflow.getSchedule().startsWith("continuous");
            throw continuous && Exit.of(refusal, command.verb()) == Exit.CANNOT_RECOVER
                    ? Exit.CONTINUOUS.because(
                            refusal.getMessage() + ". The workflow runs continuously; unschedule it first.")
                    : refusal;
        }
    }

    private Exit recover(Run run, boolean wait) {
        if (command.has(Flag.OS_PROFILE)
                && !command.get(Flag.OS_PROFILE).orElse("").equals(run.getOsProfile())) {
            throw Exit.USAGE.because("A recovery keeps the run's OS profile [" + run.getOsProfile() + "].");
        }
        RecoverRunRequest.Builder request =
                RecoverRunRequest.newBuilder().setRunId(run.getId()).setTask(task);
        parameterFile().ifPresent(request::setParameterFile);
        screen.line("Recovering " + subject);
        return follow(client.recoverRun(request.build()), wait, "recovered");
    }

    Exit end(boolean abort, boolean wait) {
        Run run = target.active().orElseThrow(() -> Exit.RUN_FAILED.because("The " + subject + " is not running."));
        screen.line((abort ? "Aborting " : "Stopping ") + subject);
        EndRunRequest request =
                EndRunRequest.newBuilder().setRunId(run.getId()).setTask(task).build();
        Run asked = abort ? client.abortRun(request) : client.stopRun(request);
        if (wait) {
            Status status = Statuses.of(await(asked, false), task);
            screen.line("INFO: " + Screen.capitalised(subject.substring(0, 1)) + subject.substring(1) + ": "
                    + Screen.word(status) + ".");
        }
        return Exit.DONE;
    }

    /** A run that ended a moment before this command still gives its result. */
    Exit await() {
        Run run = target.active()
                .or(() -> target.last(task))
                .orElseThrow(() -> Exit.RUN_FAILED.because("The " + subject + " has never run."));
        return report(await(run, true));
    }

    Exit schedule(boolean on) {
        client.setSchedule(SetScheduleRequest.newBuilder()
                .setWorkflow(target.path())
                .setOn(on)
                .build());
        screen.line("Workflow [" + target.name() + "] is " + (on ? "scheduled." : "unscheduled."));
        return Exit.DONE;
    }

    private Exit follow(Run run, boolean wait, String verb) {
        run.getWarningsList().forEach(warning -> screen.line("WARNING: " + warning));
        Exit exit = wait ? report(await(run, true)) : Exit.DONE;
        screen.line("Workflow %s with run instance name [%s] and run id [%s] %s successfully."
                .formatted(target.name(), run.getInstance(), run.getId(), verb));
        return exit;
    }

    private Run await(Run run, boolean throughSuspension) {
        screen.line("Waiting for " + subject + " to complete");
        AtomicBoolean told = new AtomicBoolean();
        WaitRunRequest request = WaitRunRequest.newBuilder()
                .setRunId(run.getId())
                .setTask(task)
                .setThroughSuspension(throughSuspension)
                .build();
        return client.await(request, now -> {
            boolean suspended = now.getStatus() == Status.SUSPENDED;
            if (!told.getAndSet(suspended) && suspended) {
                screen.line(
                        "INFO: Run id [" + now.getId() + "] is suspended, and waits for a person: " + now.getError());
            }
        });
    }

    private Exit report(Run run) {
        String about = (task.isEmpty() ? "Workflow [" + target.name() : "Task [" + task) + "]: Execution ";
        Status status = Statuses.of(run, task);
        if (status == Status.SUCCEEDED) {
            screen.line("INFO: " + about + "succeeded.");
            return Exit.DONE;
        }
        screen.line("ERROR: " + about + NamedWorkflow.badEnd(status) + ".");
        String cause = NamedWorkflow.causeOf(run, task);
        if (!cause.isEmpty()) {
            screen.line("Cause: " + cause);
        }
        return Exit.RUN_FAILED;
    }

    private Optional<ParameterFile> parameterFile() {
        return command.get(Flag.LOCAL_PARAMETER_FILE)
                .map(file -> LocalFiles.parameterFile(Path.of(file)))
                .or(() -> command.get(Flag.PARAMETER_FILE)
                        .map(path -> ParameterFile.newBuilder().setPath(path).build()))
                .map(file -> file.toBuilder().setEncoding(encoding).build());
    }
}
