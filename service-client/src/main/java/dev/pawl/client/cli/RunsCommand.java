package dev.pawl.client.cli;

import dev.pawl.api.Refusal;
import dev.pawl.api.Statuses;
import dev.pawl.client.PawlClient;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.ListRunsResponse;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "List runs, newest first.")
final class RunsCommand extends RemoteCommand {
    private static final int PAGE = 1000;

    @Option(names = "--workflow", paramLabel = "FOLDER/WORKFLOW")
    private String workflow = "";

    @Option(names = "--folder", paramLabel = "NAME")
    private String folder = "";

    @Option(names = "--instance", paramLabel = "NAME")
    private @Nullable String instance;

    @Option(names = "--status", paramLabel = "STATUS", split = ",", description = "Such as FAILED or SUSPENDED.")
    private List<String> statuses = new ArrayList<>();

    @Option(names = "--since", paramLabel = "TIME", description = "Such as 2027-01-31, 2027-01-31T02:00, 12h or 7d.")
    private @Nullable String since;

    @Option(names = "--recoverable", description = "Only runs that wait for a person.")
    private boolean recoverable;

    @Option(names = "--limit", paramLabel = "N", description = "Default: 100.")
    private int limit = 100;

    @Override
    int run(PawlClient client) {
        ListRunsRequest.Builder request = ListRunsRequest.newBuilder()
                .setWorkflow(workflow)
                .setFolder(folder)
                .setRecoverable(recoverable)
                .addAllStatuses(statuses.stream().map(RunsCommand::status).toList());
        if (instance != null) {
            request.setInstance(instance);
        }
        if (since != null) {
            request.setSince(Times.since(since));
        }
        ListRunsResponse.Builder all = ListRunsResponse.newBuilder();
        while (all.getRunsCount() < limit) {
            List<Run> page = client.listRuns(request.setLimit(Math.min(PAGE, limit - all.getRunsCount()))
                            .build())
                    .getRunsList();
            all.addAllRuns(page);
            if (page.size() < request.getLimit()) {
                return show(all.build(), () -> table(all.getRunsList()));
            }
            request.setBeforeId(page.get(page.size() - 1).getId());
        }
        output.note("There may be older runs; raise --limit to see them.");
        return show(all.build(), () -> table(all.getRunsList()));
    }

    private static Status status(String name) {
        List<String> names = Stream.of(Status.values())
                .filter(status -> Statuses.ACTIVE.contains(status) || Statuses.hasEnded(status))
                .map(Status::name)
                .toList();
        if (!names.contains(name.toUpperCase(Locale.ROOT))) {
            throw new Refusal(Reason.BAD_REQUEST, name + " is not a status; use " + String.join(", ", names));
        }
        return Status.valueOf(name.toUpperCase(Locale.ROOT));
    }

    private static String table(List<Run> runs) {
        Table table = new Table("RUN", "WORKFLOW", "INSTANCE", "DATE", "STATUS", "STARTED", "TIME", "CAUSE");
        for (Run run : runs) {
            table.add(
                    run.getId(),
                    run.getWorkflow(),
                    run.getInstance(),
                    run.getRunDate(),
                    run.getStatus(),
                    Times.text(run.getStartTime()),
                    SessionTables.time(run.getWorkingMillis()),
                    run.getError().lines().findFirst().orElse(Statuses.blemishes(run)));
        }
        return table.or("No runs.");
    }
}
