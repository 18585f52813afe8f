package dev.pawl.client.cli;

import dev.pawl.api.Statuses;
import dev.pawl.v1.Run;
import dev.pawl.v1.Task;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A few lines on a terminal that are drawn again as a run goes on, and wiped at the end. */
final class LiveLines implements AutoCloseable {
    private static final int MOST_TASKS = 12;
    private static final Duration RATE_WINDOW = Duration.ofSeconds(5);

    private record Sample(long nanos, long rows, String phase) {}

    private final PrintStream terminal;
    private final Map<String, Deque<Sample>> samples = new HashMap<>();
    private int drawn;

    LiveLines(PrintStream terminal) {
        this.terminal = terminal;
    }

    void show(Run run) {
        draw(lines(run, System.nanoTime()));
    }

    List<String> lines(Run run, long nanos) {
        long ended = run.getTasksList().stream()
                .filter(task -> Statuses.hasEnded(task.getStatus()))
                .count();
        Table table = new Table("TASK", "STATUS", "TIME", "PROGRESS");
        run.getTasksList().stream()
                .filter(task -> Statuses.ACTIVE.contains(task.getStatus()))
                .limit(MOST_TASKS)
                .forEach(task -> table.add(
                        task.getPath(),
                        task.getStatus(),
                        Times.between(task.getStartTime(), task.getEndTime()),
                        task.getPhase().isEmpty() ? task.getWaitingFor() : rows(task, nanos)));
        String headline = RunPrinter.headline(run) + ", " + ended + " of " + run.getTasksCount() + " tasks ended\n";
        return (headline + table.or("")).lines().toList();
    }

    private String rows(Task task, long nanos) {
        long total = task.getRowsTotal();
        long rows = total > 0 ? Math.max(task.getRowsWritten(), task.getRowsCommitted()) : task.getRowsRead();
        long rate = rate(task.getPath(), new Sample(nanos, rows, task.getPhase()));
        return task.getPhase() + " " + Table.count(rows) + (total > 0 ? " of " + Table.count(total) : "") + " rows"
                + (rate > 0 ? ", " + Table.count(rate) + "/s" : "")
                + (task.getLagMillis() > 0 ? ", lag " + Times.text(Duration.ofMillis(task.getLagMillis())) : "")
                + (rate > 0 && total > rows
                        ? ", " + Times.text(Duration.ofMillis((total - rows) * 1000 / rate)) + " left"
                        : "");
    }

    private long rate(String path, Sample now) {
        Deque<Sample> recent = samples.computeIfAbsent(path, key -> new ArrayDeque<>());
        recent.removeIf(old -> now.nanos() - old.nanos() > RATE_WINDOW.toNanos()
                || !old.phase().equals(now.phase())
                || old.rows() > now.rows());
        recent.add(now);
        Sample first = recent.getFirst();
        return first == now ? 0 : Math.round((now.rows() - first.rows()) * 1e9 / (now.nanos() - first.nanos()));
    }

    /** Wrapping is off while drawing, so that a line takes one row whatever the terminal's width. */
    private void draw(List<String> lines) {
        String up = drawn == 0 ? "" : "\r\033[" + drawn + "A\033[J";
        terminal.print(
                up + "\033[?7l" + lines.stream().map(line -> line + "\n").collect(Collectors.joining()) + "\033[?7h");
        terminal.flush();
        drawn = lines.size();
    }

    @Override
    public void close() {
        draw(List.of());
    }
}
