package dev.pawl.client.cli;

import dev.pawl.api.RowCounts;
import dev.pawl.v1.Run;
import dev.pawl.v1.SourceRows;
import dev.pawl.v1.Task;
import dev.pawl.v1.Timing;
import java.time.Duration;

/** What a run's sessions have moved, and where their time went. */
final class SessionTables {
    /** A wait that is shorter explains nothing. */
    private static final long LEAST_WAIT_MILLIS = 100;

    private SessionTables() {}

    /** Each source and target of each session that has begun. */
    static String rows(Run run) {
        Table table = new Table("SESSION", "SOURCE OR TARGET", "READ", "WRITTEN", "REJECTED");
        for (Task task : run.getTasksList()) {
            long untraced = RowCounts.sourceFailed(task);
            for (SourceRows source : task.getSourcesList()) {
                table.add(
                        task.getPath(),
                        "from " + source.getName(),
                        Table.count(source.getRowsRead()),
                        "",
                        Table.count(source.getRowsRejected()));
                untraced -= source.getRowsRejected();
            }
            if (untraced > 0) {
                table.add(task.getPath(), "before the targets", "", "", Table.count(untraced));
            }
            task.getTargetsList().stream()
                    .filter(target ->
                            !target.getName().isEmpty() && !task.getType().equals("sql"))
                    .forEach(target -> table.add(
                            task.getPath(),
                            "to " + target.getName(),
                            "",
                            Table.count(target.getRowsCommitted()),
                            Table.count(target.getRowsRejected())));
        }
        String text = table.or("");
        return text.isEmpty() ? "" : "\n" + text;
    }

    static String times(Run run) {
        Table table = new Table("TASK", "PART", "TIME", "USUAL", "ROWS", "USUAL ROWS", "NOTE");
        for (Task task : run.getTasksList()) {
            for (Timing part : task.getTimingsList()) {
                boolean waits = part.getKind().equals("wait");
                if (!waits || Math.max(part.getMillis(), part.getUsualMillis()) >= LEAST_WAIT_MILLIS) {
                    table.add(
                            task.getPath(),
                            part.getKind() + (waits ? " for a " : " ") + part.getName(),
                            time(part.getMillis()),
                            part.hasUsualMillis() ? time(part.getUsualMillis()) : "",
                            part.hasRows() ? Table.count(part.getRows()) : "",
                            part.hasUsualRows() ? Table.count(part.getUsualRows()) : "",
                            part.getWithin().isEmpty() ? "" : "computed with " + part.getWithin());
                }
            }
        }
        String text = table.or("");
        return text.isEmpty() ? "" : "\n" + text;
    }

    static String time(long millis) {
        return Times.text(Duration.ofMillis(millis));
    }
}
