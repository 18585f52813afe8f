package dev.pawl.hub;

import com.google.common.base.Utf8;
import com.google.protobuf.Timestamp;
import com.google.protobuf.util.Timestamps;
import dev.pawl.api.Refusal;
import dev.pawl.api.Statuses;
import dev.pawl.v1.Attempt;
import dev.pawl.v1.LogPage;
import dev.pawl.v1.ReadLogRequest;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import dev.pawl.v1.Task;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A run's or a session's log, in lines of the shape that clients parse. A workflow's has the output of its commands.
 */
record HubLogs(HubCall call, HubAccess access, String session) {
    private static final int MOST_BYTES = 8 << 20;
    private static final int PAGE_BYTES = 1 << 20;
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("EEE MMM dd HH:mm:ss uuuu", Locale.US);
    private static final Pattern TIMED = Pattern.compile("(\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z) (.*)");

    /** @param task empty for the workflow's */
    SoapValue whole(String task) {
        return log(call.lastRun(task), task);
    }

    /** The first segment is the whole log, so a handle only says which one. */
    int handle(String task) {
        int handle = ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE);
        access.note(session, Integer.toString(handle), call.lastRun(task).getId() + " " + task);
        return handle;
    }

    SoapValue segment() {
        String[] noted = call.request()
                .positive("LogHandle")
                .flatMap(handle -> access.noted(session, handle.toString()))
                .orElseThrow(() -> new Refusal(Reason.NOT_FOUND, "this login has no such LogHandle"))
                .split(" ", 2);
        return log(call.client().getRun(Long.parseLong(noted[0])), noted[1]).with("EndOfLog", true);
    }

    private SoapValue log(Run run, String path) {
        List<Task> tasks = run.getTasksList().stream()
                .filter(task ->
                        task.hasStartTime() && (path.isEmpty() || (task.getPath() + ".").startsWith(path + ".")))
                .sorted(Comparator.comparing(Task::getStartTime, Timestamps.comparator()))
                .toList();
        Predicate<Task> shown = task -> !path.isEmpty() || !task.getType().equals("session");
        long share = MOST_BYTES
                / Math.max(
                        1,
                        tasks.stream()
                                .filter(shown)
                                .mapToLong(Task::getAttemptsCount)
                                .sum());
        StringBuilder log = new StringBuilder();
        if (path.isEmpty()) {
            line(log, "INFO", run.getStartTime(), run.getWorkflow(), "Run " + run.getId() + " started.");
            run.getWarningsList()
                    .forEach(warning -> line(log, "WARNING", run.getStartTime(), run.getWorkflow(), warning));
        }
        for (Task task : tasks) {
            line(log, "INFO", task.getStartTime(), task.getPath(), "Execution started.");
            task.getAttemptsList().stream()
                    .filter(attempt -> shown.test(task) && attempt.getLogId() != 0)
                    .forEach(attempt -> attempt(log, run, task, attempt, share));
            ending(log, task.getStatus(), task.getEndTime(), task.getPath(), task.getError());
        }
        if (path.isEmpty()) {
            ending(log, run.getStatus(), run.getEndTime(), run.getWorkflow(), run.getError());
        }
        int size = Utf8.encodedLength(log);
        return new SoapValue()
                .with("FileSize", size)
                .with("BufferSize", size)
                .with("Buffer", log.toString())
                .with("CodePage", HubCall.CODE_PAGE);
    }

    /** Of a log that is longer than its share, the end. */
    private void attempt(StringBuilder log, Run run, Task task, Attempt attempt, long share) {
        Deque<String> pages = new ArrayDeque<>();
        long offset = Long.MAX_VALUE;
        for (long left = share; offset > 0 && left > 0; ) {
            LogPage page = call.client()
                    .readLog(ReadLogRequest.newBuilder()
                            .setRunId(run.getId())
                            .setLogId(attempt.getLogId())
                            .setBackwards(true)
                            .setOffset(offset)
                            .setMaxBytes((int) Math.min(left, PAGE_BYTES))
                            .build());
            pages.push(page.getText());
            // Each line grows by its time and its task.
            left -= Math.max(
                    1,
                    page.getText().length()
                            + page.getText().lines().count() * (task.getPath().length() + 50));
            offset = page.getOffset();
        }
        if (offset > 0) {
            line(
                    log,
                    "WARNING",
                    attempt.getStartTime(),
                    task.getPath(),
                    "The first " + offset + " bytes are left out; see pawl logs " + run.getId());
        }
        String.join("", pages).lines().forEach(text -> {
            Matcher timed = TIMED.matcher(text);
            boolean own = task.getType().equals("session") && timed.matches();
            line(
                    log,
                    "INFO",
                    own ? Timestamps.fromMillis(Instant.parse(timed.group(1)).toEpochMilli()) : attempt.getStartTime(),
                    task.getPath(),
                    own ? timed.group(2) : text);
        });
    }

    private void ending(StringBuilder log, Status status, Timestamp time, String subject, String error) {
        if (Statuses.hasEnded(status)) {
            line(
                    log,
                    Statuses.endedBadly(status) ? "ERROR" : "INFO",
                    time,
                    subject,
                    ("Execution " + status.name().toLowerCase(Locale.ROOT) + ". " + error).strip());
        }
    }

    private void line(StringBuilder log, String severity, Timestamp time, String subject, String text) {
        log.append(severity)
                .append(" : ")
                .append(TIME.format(Instant.ofEpochSecond(time.getSeconds())
                        .atZone(call.settings().zone())))
                .append(" [PAWL] : ")
                .append(subject)
                .append(' ')
                .append(text.replaceAll("\\R", " "))
                .append('\n');
    }
}
