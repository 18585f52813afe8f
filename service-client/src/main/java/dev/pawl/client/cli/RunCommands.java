package dev.pawl.client.cli;

import dev.pawl.api.NextSteps;
import dev.pawl.api.Refusal;
import dev.pawl.api.Statuses;
import dev.pawl.client.PawlClient;
import dev.pawl.v1.EndRunRequest;
import dev.pawl.v1.GetRunRequest;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.RecoveryPlan;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartPlan;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.WaitRunRequest;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that start, watch and steer one run. */
final class RunCommands {
    private RunCommands() {}

    /** A command about a run, or one task of it. */
    abstract static class OfRun extends RemoteCommand {
        @Parameters(paramLabel = "RUN", description = "The run's number.")
        long runId;

        @Option(names = "--task", paramLabel = "PATH", description = "Only this task, such as worklet.task.")
        String task = "";

        Run get(PawlClient client) {
            return client.getRun(
                    GetRunRequest.newBuilder().setRunId(runId).setTask(task).build());
        }

        EndRunRequest end() {
            return EndRunRequest.newBuilder().setRunId(runId).setTask(task).build();
        }
    }

    @Command(description = "Start a run.")
    static final class Start extends Starting {
        @Parameters(paramLabel = "FOLDER/WORKFLOW")
        private String workflow = "";

        @Override
        StartRunRequest.Builder name(StartRunRequest.Builder request) {
            return request.setWorkflow(workflow);
        }
    }

    @Command(
            description = "Start a new run with an earlier one's date, instance and parameters, on the newest version.")
    static final class Rerun extends Starting {
        @Parameters(paramLabel = "RUN", description = "The earlier run's number.")
        private long runId;

        @Override
        StartRunRequest.Builder name(StartRunRequest.Builder request) {
            if (runId <= 0 || request.getRecover()) {
                throw new Refusal(
                        Reason.BAD_REQUEST,
                        "a rerun is a new run like one that exists; to go on with that one: pawl recover RUN");
            }
            return request.setRerunOf(runId);
        }
    }

    /** A command that starts a run. */
    abstract static class Starting extends RemoteCommand {

        @Option(names = "--wait", description = "Wait for its end, through any failover.")
        private boolean wait;

        @Option(names = "--dry-run", description = "Show the values that it would use, and start nothing.")
        private boolean dryRun;

        @Mixin
        private final InputOptions inputs = new InputOptions();

        @Mixin
        private final StartOptions options = new StartOptions();

        /** Says what is to run. */
        abstract StartRunRequest.Builder name(StartRunRequest.Builder request);

        @Override
        int run(PawlClient client) {
            StartRunRequest request =
                    name(options.request("", inputs).toBuilder()).build();
            if (dryRun) {
                StartPlan plan = client.planStart(request);
                return show(plan, () -> PlanTables.start(plan));
            }
            Run run = client.startRun(request);
            RunPrinter.warn(run, output);
            if (!wait) {
                return show(run, () -> RunPrinter.headline(run));
            }
            if (!output.isJson() && !output.isLive()) {
                output.note("Waiting for run " + run.getId());
            }
            return printer(client).await(run);
        }
    }

    @Command(description = "Go on with a run that failed, was stopped or is suspended. Finished work is kept.")
    static final class Recover extends OfRun {
        @Option(names = "--wait", description = "Wait for its end, through any failover.")
        private boolean wait;

        @Option(
                names = "--dry-run",
                description = "Show what would be kept, resumed and run again, and change nothing.")
        private boolean dryRun;

        @Mixin
        private final InputOptions inputs = new InputOptions();

        @Mixin
        private final RecoverOptions options = new RecoverOptions();

        @Override
        int run(PawlClient client) {
            RecoverRunRequest request =
                    options.request(runId, inputs).toBuilder().setTask(task).build();
            if (dryRun) {
                RecoveryPlan plan = client.planRecovery(request);
                return show(plan, () -> PlanTables.recovery(plan, NextSteps.insteadOf(plan, runId, suffix())));
            }
            Run run = client.recoverRun(request);
            RunPrinter.warn(run, output);
            return wait ? printer(client).await(runId, task) : show(run, () -> RunPrinter.headline(run));
        }
    }

    @Command(
            description = "Wait until a run has ended or is suspended, through any failover. Exit code 0"
                    + " means that it succeeded.")
    static final class Wait extends OfRun {
        @Override
        int run(PawlClient client) {
            return printer(client).await(runId, task);
        }
    }

    @Command(description = "Show a run, why it failed or waits, and what to type next.")
    static final class Show extends OfRun {
        @Override
        int run(PawlClient client) {
            printer(client).print(get(client));
            return Pawl.DONE;
        }
    }

    /** A command that asks for an end, which takes a while to come. */
    abstract static class Ending extends OfRun {
        @Option(names = "--wait", description = "Return only when it has ended.")
        private boolean wait;

        int report(PawlClient client, Run asked) {
            Run run = wait
                    ? printer(client)
                            .watch(WaitRunRequest.newBuilder().setRunId(runId).setTask(task))
                    : asked;
            return show(
                    run,
                    () -> RunPrinter.headline(run)
                            + (task.isEmpty() ? "" : "\n" + task + ": " + Statuses.of(run, task)));
        }
    }

    @Command(description = "Let running work reach a checkpoint, and start nothing more. The run can be recovered.")
    static final class Stop extends Ending {
        @Override
        int run(PawlClient client) {
            return report(client, client.stopRun(end()));
        }
    }

    @Command(description = "Kill running work now. The run can be recovered.")
    static final class Abort extends Ending {
        @Override
        int run(PawlClient client) {
            return report(client, client.abortRun(end()));
        }
    }

    @Command(
            description = "Give up a run that did not succeed: it can no longer be recovered, and blocks"
                    + " no start. Rows that it committed stay.")
    static final class Discard extends OfRun {
        @Override
        int run(PawlClient client) {
            Run run = client.discardRun(end());
            RunPrinter.warn(run, output);
            return show(run, () -> RunPrinter.headline(run));
        }
    }
}
