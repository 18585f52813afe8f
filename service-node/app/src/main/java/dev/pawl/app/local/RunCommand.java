package dev.pawl.app.local;

import dev.pawl.api.NextSteps;
import dev.pawl.api.Refusal;
import dev.pawl.app.node.RunningNode;
import dev.pawl.app.settings.NodeSettings;
import dev.pawl.app.settings.Settings;
import dev.pawl.client.PawlClient;
import dev.pawl.client.cli.InputOptions;
import dev.pawl.client.cli.Output;
import dev.pawl.client.cli.Pawl;
import dev.pawl.client.cli.RecoverOptions;
import dev.pawl.client.cli.RunPrinter;
import dev.pawl.client.cli.StartOptions;
import dev.pawl.definition.FolderSchema;
import dev.pawl.v1.EndRunRequest;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "run",
        header = "Runs one workflow on a node inside this process.",
        description = "Ctrl-C stops the run so that it can be recovered, and a second Ctrl-C"
                + " aborts it. Schedules do not fire.",
        footer = {
            "",
            "  pawl run wf.yaml --param DAY=2027-01-31",
            "  pawl run wf.yaml --recover",
            "  pawl run wf.yaml -- logs 3 --task fetch"
        })
public final class RunCommand implements Callable<Integer> {
    private static final List<String> OTHER_COMMANDS =
            List.of("runs", "status", "logs", "rejects", "variables", "discard", "reset", "pool");

    @Parameters(index = "0", paramLabel = "FILE", description = "A workflow. Its connections.yaml is beside it.")
    private Path file = Path.of("");

    @Parameters(
            index = "1..*",
            paramLabel = "COMMAND",
            description = "After --, in place of a run: runs, status, logs, rejects, variables, discard,"
                    + " reset or pool, with its arguments.")
    private List<String> otherCommand = new ArrayList<>();

    @Option(
            names = "--home",
            paramLabel = "DIR",
            description = "Where state is kept; by default .pawl beside the file.")
    private @Nullable Path home;

    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "A setting of the node, such as max-tasks.")
    private Map<String, String> options = new LinkedHashMap<>();

    @Mixin
    private InputOptions inputs = new InputOptions();

    @Mixin
    private StartOptions start = new StartOptions();

    @Mixin
    private RecoverOptions recovery = new RecoverOptions();

    @Mixin
    private Output output = new Output();

    @Override
    public Integer call() throws IOException, InterruptedException {
        RunningNode.preload();
        if (!otherCommand.isEmpty() && !OTHER_COMMANDS.contains(otherCommand.get(0))) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "pawl run takes one file, and after it only one of the commands "
                            + String.join(", ", OTHER_COMMANDS));
        }
        LocalCluster.check(options);
        Settings settings = Settings.NONE.withEnvironment(System.getenv()).withOptions(options);
        WorkflowFile workflow =
                WorkflowFile.read(file, FolderSchema.checkedConnectors(new NodeSettings(settings, "", true).drivers()));
        // Each workflow has its own state, so that two in one folder can run at the same time.
        Path state = (home == null ? workflow.directory().resolve(".pawl") : home).resolve(workflow.name());
        try (EmbeddedNode node = new EmbeddedNode(state, settings)) {
            if (!otherCommand.isEmpty()) {
                Stream<String> connection =
                        Stream.of("--profile", node.profileFile().toString(), "--local-run", typed());
                return Pawl.execute(
                        Stream.concat(otherCommand.stream(), connection).toArray(String[]::new), Map.of());
            }
            if (workflow.hasSession()) {
                node.warmUp();
            }
            PawlClient client = node.client();
            StartRunRequest request = start.request(workflow.deploy(client, output), inputs);
            Interrupts interrupts = new Interrupts(client, output);
            Run run = begin(client, request, workflow.recoversOnStart());
            interrupts.applyTo(run.getId());
            RunPrinter.warn(run, output);
            node.keepGoing(run.getId());
            return new RunPrinter(client, output, ended -> NextSteps.afterLocal(ended, typed()), this::inOwnTerms)
                    .await(run);
        } catch (Refusal refusal) {
            throw new Refusal(refusal.reason(), inOwnTerms(refusal.getMessage()));
        }
    }

    private Run begin(PawlClient client, StartRunRequest request, boolean recoversOnStart) {
        ListRunsRequest ofInstance = ListRunsRequest.newBuilder()
                .setWorkflow(request.getWorkflow())
                .setInstance(request.getInstance())
                .build();
        // A run that was killed on its way to an end gets there by itself.
        client.listRuns(ofInstance.toBuilder()
                        .addStatuses(Status.STOPPING)
                        .addStatuses(Status.ABORTING)
                        .build())
                .getRunsList()
                .forEach(run -> client.await(run.getId()));
        // Safe mode holds a run that was killed with its process.
        List<Run> killed = client.listRuns(
                        ofInstance.toBuilder().addStatuses(Status.WAITING).build())
                .getRunsList();
        if (request.getFresh()) {
            killed.forEach(run -> giveUp(client, run));
            return client.startRun(request);
        }
        // A run that succeeded is kept while a failure that it tolerated has left a load unfinished.
        Optional<Run> unfinished =
                request.getRecover() && request.getRequestId().isEmpty()
                        ? client.listRuns(ofInstance.toBuilder().setLimit(1).build()).getRunsList().stream()
                                .filter(run -> run.getStatus() == Status.SUCCEEDED && run.getRecoverable())
                                .findFirst()
                        : Optional.empty();
        if (unfinished.isPresent()) {
            return client.recoverRun(recovery.request(unfinished.get().getId(), inputs));
        }
        if (killed.isEmpty() && !recovery.isGiven()) {
            return client.startRun(request);
        }
        if (!request.getRecover() && !recovery.isGiven() && !recoversOnStart) {
            throw new Refusal(
                    Reason.START_REFUSED,
                    ("run %d was interrupted when its process ended. Type one of:%n  %s --recover   to go on"
                                    + " with it%n  %2$s --fresh     to give it up, leave what it has"
                                    + " committed, and start again")
                            .formatted(killed.get(0).getId(), typed()));
        }
        Run earlier = request.getRequestId().isEmpty()
                ? client.listRuns(ofInstance.toBuilder().setLimit(1).build()).getRunsList().stream()
                        .findFirst()
                        .orElseThrow(() -> new Refusal(
                                Reason.NOT_FOUND, "there is no run to recover; this workflow has not run here"))
                : client.startRun(
                        request.toBuilder().setRecover(false).setToRecover(true).build());
        return earlier.getStatus() == Status.RUNNING || (earlier.getStatus() == Status.SUCCEEDED && !recovery.isGiven())
                ? earlier
                : client.recoverRun(recovery.request(earlier.getId(), inputs));
    }

    private static void giveUp(PawlClient client, Run run) {
        EndRunRequest request = EndRunRequest.newBuilder().setRunId(run.getId()).build();
        client.abortRun(request);
        client.await(run.getId());
        client.discardRun(request);
    }

    /** The engine's advice names a cluster's commands. */
    private String inOwnTerms(String message) {
        String typed = Matcher.quoteReplacement(typed());
        String instance = start.instance().isEmpty() ? "" : " --instance " + NextSteps.quoted(start.instance());
        return message.replace(", or start with --recover", "")
                .replaceAll("pawl recover \\d+", typed + Matcher.quoteReplacement(instance) + " --recover")
                .replaceAll("pawl (?=(" + String.join("|", OTHER_COMMANDS) + ") )", typed + " -- ");
    }

    private String typed() {
        return "pawl run " + NextSteps.quoted(file.toString())
                + (home == null ? "" : " --home " + NextSteps.quoted(home.toString()));
    }
}
