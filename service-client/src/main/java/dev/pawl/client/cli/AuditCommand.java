package dev.pawl.client.cli;

import dev.pawl.client.PawlClient;
import dev.pawl.v1.AuditEvent;
import dev.pawl.v1.ListAuditRequest;
import dev.pawl.v1.ListAuditResponse;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "Show who changed what, and who was refused, newest first.")
final class AuditCommand extends RemoteCommand {
    @Option(names = "--user", paramLabel = "USER")
    private String user = "";

    @Option(names = "--run", paramLabel = "RUN")
    private long runId;

    @Option(names = "--since", paramLabel = "TIME", description = "Such as 2027-01-31, 2027-01-31T02:00, 12h or 7d.")
    private @Nullable String since;

    @Option(names = "--before", paramLabel = "TIME")
    private @Nullable String before;

    @Option(names = "--limit", paramLabel = "N", description = "Default: 100. At most 1000.")
    private int limit;

    @Override
    int run(PawlClient client) {
        ListAuditRequest.Builder request =
                ListAuditRequest.newBuilder().setUser(user).setRunId(runId).setLimit(limit);
        Optional.ofNullable(since).map(Times::since).ifPresent(request::setSince);
        Optional.ofNullable(before).map(Times::since).ifPresent(request::setBefore);
        ListAuditResponse trail = client.listAudit(request.build());
        Table table = new Table("TIME", "USER", "FROM", "ACTION", "SUBJECT", "RUN", "OUTCOME", "DETAIL");
        for (AuditEvent event : trail.getEventsList()) {
            table.add(
                    Times.text(event.getTime()),
                    event.getUser(),
                    event.getAddress(),
                    event.getAction(),
                    event.getSubject(),
                    event.getRunId() == 0 ? "" : event.getRunId(),
                    event.getOutcome(),
                    event.getDetail());
        }
        return show(trail, () -> table.or("No events."));
    }
}
