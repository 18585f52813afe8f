package dev.pawl.client.cli;

import dev.pawl.api.Refusal;
import dev.pawl.api.Statuses;
import dev.pawl.api.UsersText;
import dev.pawl.client.PawlClient;
import dev.pawl.v1.Backfill;
import dev.pawl.v1.GetBackfillRequest;
import dev.pawl.v1.ListBackfillsRequest;
import dev.pawl.v1.ListBackfillsResponse;
import dev.pawl.v1.Reason;
import dev.pawl.v1.StartBackfillRequest;
import dev.pawl.v1.Status;
import dev.pawl.v1.SteerBackfillRequest;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Run a workflow once for each fire time of a range of days, or for each day if it"
                    + " has no schedule, the oldest first. The master keeps the backfill, so this command may end.",
            "With no range, it lists backfills."
        })
final class BackfillCommand extends RemoteCommand {
    private static final int POLL_MILLIS = 30_000;

    @Parameters(arity = "0..1", paramLabel = "FOLDER/WORKFLOW")
    private String workflow = "";

    @Option(names = "--from", paramLabel = "DAY", description = "The first day, such as 2027-01-01.")
    private String from = "";

    @Option(names = "--to", paramLabel = "DAY", description = "The last day.")
    private String to = "";

    @Option(names = "--parallel", paramLabel = "N", description = "Runs at once. Default: 1, in order.")
    private int parallel = 1;

    @Option(names = "--again", description = "Also run the days that have succeeded.")
    private boolean again;

    @Option(names = "--instance", paramLabel = "NAME", description = "The runs' instance name.")
    private String instance = "";

    @Option(names = "--wait", description = "Wait for its end, through any failover.")
    private boolean wait;

    @Option(names = "--status", paramLabel = "BACKFILL", description = "Show the backfill of this number.")
    private long shown;

    @Option(names = "--stop", paramLabel = "BACKFILL", description = "Start no further run of it.")
    private long stopped;

    @Option(
            names = "--continue",
            paramLabel = "BACKFILL",
            description = "Recover its failed runs, and go on. Giving the first command again does the same.")
    private long continued;

    @Mixin
    private final InputOptions inputs = new InputOptions();

    @Override
    int run(PawlClient client) {
        boolean starts = !(from + to).isEmpty();
        long asked = LongStream.of(shown, stopped, continued, starts ? 1 : 0)
                .filter(number -> number != 0)
                .count();
        if (asked > 1
                || parallel < 1
                || (starts && Stream.of(workflow, from, to).anyMatch(String::isEmpty))
                || (asked == 0 && (wait || again))) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "give a workflow with --from and --to, or else one of --status, --stop and"
                            + " --continue; see pawl backfill --help");
        }
        if (asked == 0) {
            return list(client);
        }
        Backfill backfill = starts
                ? start(client)
                : shown != 0
                        ? client.getBackfill(
                                GetBackfillRequest.newBuilder().setId(shown).build())
                        : stopped != 0
                                ? client.stopBackfill(SteerBackfillRequest.newBuilder()
                                        .setId(stopped)
                                        .build())
                                : client.continueBackfill(SteerBackfillRequest.newBuilder()
                                        .setId(continued)
                                        .build());
        if (wait && !output.isJson()) {
            output.note("Waiting for backfill " + backfill.getId());
        }
        while (wait && !Statuses.hasEnded(backfill.getStatus())) {
            backfill = client.getBackfill(GetBackfillRequest.newBuilder()
                    .setId(backfill.getId())
                    .setWaitMillis(POLL_MILLIS)
                    .build());
        }
        Backfill last = backfill;
        show(last, () -> report(last));
        return !wait || stopped != 0 || last.getStatus() == Status.SUCCEEDED ? Pawl.DONE : Pawl.NOT_SUCCEEDED;
    }

    private Backfill start(PawlClient client) {
        StartBackfillRequest.Builder request = StartBackfillRequest.newBuilder()
                .setWorkflow(workflow)
                .setInstance(instance)
                .setFrom(from)
                .setTo(to)
                .setParallel(parallel)
                .setAgain(again)
                .setForce(inputs.force)
                .putAllParameters(inputs.parameters);
        inputs.parameterFile().ifPresent(request::setParameterFile);
        Backfill backfill = client.startBackfill(request.build());
        if (LocalDate.parse(backfill.getTo()).isAfter(LocalDate.now().plusDays(1))) {
            output.note("Some of its days are in the future.");
        }
        if (backfill.getParallel() < parallel) {
            output.note("Its runs go one at a time, since " + workflow + " does not say concurrent: true.");
        }
        return backfill;
    }

    private int list(PawlClient client) {
        ListBackfillsResponse all = client.listBackfills(
                ListBackfillsRequest.newBuilder().setWorkflow(workflow).build());
        Table table = new Table("BACKFILL", "WORKFLOW", "INSTANCE", "FROM", "TO", "STATUS", "DONE", "CAUSE");
        all.getBackfillsList()
                .forEach(each -> table.add(
                        each.getId(),
                        each.getWorkflow(),
                        each.getInstance(),
                        each.getFrom(),
                        each.getTo(),
                        each.getStatus(),
                        each.getSucceeded() + each.getSkipped() + "/" + each.getTotal(),
                        each.getError()));
        return show(all, () -> table.or("No backfills."));
    }

    private String report(Backfill backfill) {
        List<String> lines = new ArrayList<>(List.of(
                "Backfill %d of %s, %s to %s: %s"
                        .formatted(
                                backfill.getId(),
                                backfill.getWorkflow(),
                                backfill.getFrom(),
                                backfill.getTo(),
                                backfill.getStatus()),
                "%d of %d runs have succeeded".formatted(backfill.getSucceeded(), backfill.getTotal())
                        + (backfill.getSkipped() == 0
                                ? ""
                                : "; " + backfill.getSkipped()
                                        + " were skipped, since their days had succeeded (--again runs those too)")
                        + (backfill.getNextDate().isEmpty() ? "" : "; the next is for " + backfill.getNextDate())));
        if (!backfill.getWaitingFor().isEmpty()) {
            lines.add("It waits for " + backfill.getWaitingFor());
        }
        if (!backfill.getError().isEmpty()) {
            lines.add(UsersText.oneLine(backfill.getError()));
        }
        Table table = new Table("RUN", "DATE", "STATUS", "CAUSE");
        backfill.getRunsList()
                .forEach(run -> table.add(
                        run.getId(),
                        run.getRunDate(),
                        run.getStatus(),
                        run.getError().lines().findFirst().orElse("")));
        lines.add("\n" + table.or(""));
        if (Statuses.endedBadly(backfill.getStatus())) {
            lines.add("Next:\n  pawl backfill --continue " + backfill.getId() + suffix()
                    + "  # recover its failed runs, and go on");
        }
        return String.join("\n", lines);
    }
}
