package dev.pawl.client.cli;

import com.google.gson.stream.JsonWriter;
import dev.pawl.api.Statuses;
import dev.pawl.client.AttemptNames;
import dev.pawl.client.PawlClient;
import dev.pawl.v1.Attempt;
import dev.pawl.v1.LogMatches;
import dev.pawl.v1.LogPage;
import dev.pawl.v1.ReadLogRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.SearchLogRequest;
import dev.pawl.v1.Task;
import dev.pawl.v1.WaitRunRequest;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        description =
                "Show the log of each attempt of a run. Any node can read them, also when the task's own is down.")
final class LogsCommand extends RunCommands.OfRun {
    private static final int FOLLOW_POLL_MILLIS = 300;

    @Option(
            names = {"-f", "--follow"},
            description = "Go on until the run has ended or is suspended.")
    private boolean follow;

    @Option(names = "--search", paramLabel = "TEXT", description = "Only the lines that hold this text, in any case.")
    private String search = "";

    private final Map<Long, Long> offsets = new HashMap<>();
    private final Set<Long> finished = new HashSet<>();
    private final JsonWriter json = new JsonWriter(new OutputStreamWriter(System.out, StandardCharsets.UTF_8));
    private long lastShown = -1;
    private boolean midLine;

    @Override
    int run(PawlClient client) throws IOException {
        Run run = get(client);
        if (output.isJson()) {
            json.beginObject().name("logs").beginArray();
        }
        if (follow) {
            WaitRunRequest wait = WaitRunRequest.newBuilder()
                    .setRunId(runId)
                    .setTask(task)
                    .setTimeoutMillis(FOLLOW_POLL_MILLIS)
                    .build();
            run = client.await(wait, now -> showNew(client, now));
        }
        showNew(client, run);
        if (output.isJson()) {
            json.endArray().endObject().flush();
            System.out.println();
        } else if (lastShown < 0) {
            output.note(search.isEmpty() ? "Nothing was logged." : "No line holds that text.");
        }
        return Pawl.DONE;
    }

    private void showNew(PawlClient client, Run run) {
        for (Task owner : run.getTasksList()) {
            for (Attempt attempt : owner.getAttemptsList()) {
                if (!finished.contains(attempt.getLogId())) {
                    copy(client, attempt.getLogId(), text -> write(owner, attempt, text));
                }
                if (Statuses.hasEnded(attempt.getStatus()) && Statuses.hasEnded(owner.getStatus())) {
                    finished.add(attempt.getLogId());
                }
            }
        }
    }

    /** Up to the length that the log had at first, so that a busy one cannot hide the others. */
    private void copy(PawlClient client, long logId, Consumer<String> sink) {
        long end = Long.MAX_VALUE;
        long offset = offsets.getOrDefault(logId, 0L);
        while (offset < end) {
            LogPage page = search.isEmpty()
                    ? client.readLog(ReadLogRequest.newBuilder()
                            .setRunId(runId)
                            .setLogId(logId)
                            .setOffset(offset)
                            .setMaxBytes(1 << 20)
                            .build())
                    : matches(client, logId, offset);
            if (!page.getText().isEmpty()) {
                sink.accept(page.getText());
            }
            end = page.getNextOffset() == offset ? offset : Math.min(end, page.getSize());
            offset = page.getNextOffset();
        }
        offsets.put(logId, offset);
    }

    private LogPage matches(PawlClient client, long logId, long offset) {
        LogMatches found = client.searchLog(SearchLogRequest.newBuilder()
                .setRunId(runId)
                .setLogId(logId)
                .setOffset(offset)
                .setText(search)
                .build());
        return LogPage.newBuilder()
                .setText(found.getMatchesList().stream()
                        .map(match -> match.getLine() + "\n")
                        .collect(Collectors.joining()))
                .setNextOffset(found.getNextOffset())
                .setSize(found.getSize())
                .build();
    }

    private void write(Task owner, Attempt attempt, String text) {
        if (output.isJson()) {
            writeJson(owner, attempt, text);
        } else {
            if (lastShown != attempt.getLogId()) {
                System.out.println((midLine ? "\n" : "") + AttemptNames.heading(owner, attempt));
            }
            System.out.writeBytes(text.getBytes(StandardCharsets.UTF_8));
        }
        if (System.out.checkError()) {
            throw new CancellationException("standard output was closed");
        }
        lastShown = attempt.getLogId();
        midLine = !text.endsWith("\n");
    }

    private void writeJson(Task owner, Attempt attempt, String text) {
        try {
            json.beginObject();
            json.name("task").value(owner.getPath());
            json.name("partition").value(attempt.getPartition());
            json.name("attempt").value(attempt.getNumber());
            json.name("node").value(attempt.getNode());
            json.name("text").value(text);
            json.endObject().flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
