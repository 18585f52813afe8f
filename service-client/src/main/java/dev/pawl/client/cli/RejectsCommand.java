package dev.pawl.client.cli;

import dev.pawl.client.PawlClient;
import dev.pawl.v1.ListRejectsRequest;
import dev.pawl.v1.ListRejectsResponse;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "Show the rows that a run's sessions rejected, each with its place and the reason.")
final class RejectsCommand extends RunCommands.OfRun {
    @Option(names = "--limit", paramLabel = "N", description = "Default: 10000.")
    private int limit = 10_000;

    @Override
    int run(PawlClient client) {
        // A run or a task that does not exist must not pass for one with no rejects.
        get(client);
        ListRejectsResponse.Builder all = ListRejectsResponse.newBuilder();
        do {
            ListRejectsResponse page = client.listRejects(ListRejectsRequest.newBuilder()
                    .setRunId(runId)
                    .setTask(task)
                    .setCursor(all.getNextCursor())
                    .setLimit(Math.max(1, limit - all.getRejectsCount()))
                    .build());
            all.addAllRejects(page.getRejectsList()).setNextCursor(page.getNextCursor());
        } while (!all.getNextCursor().isEmpty() && all.getRejectsCount() < limit);
        if (!all.getNextCursor().isEmpty()) {
            output.note("There are more; raise --limit to see them.");
        }
        Table table = new Table("TASK", "PLACE", "REASON", "ROW");
        all.getRejectsList().forEach(row -> table.add(row.getTask(), row.getPlace(), row.getReason(), row.getRow()));
        return show(all.build(), () -> table.or("No rows were rejected."));
    }
}
