package dev.pawl.gateway;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.pawl.api.Refusal;
import dev.pawl.api.WorkflowNames;
import dev.pawl.client.AttemptNames;
import dev.pawl.ids.RunId;
import dev.pawl.storage.Rejects;
import dev.pawl.storage.Storage;
import dev.pawl.storage.UserAreas;
import dev.pawl.v1.Attempt;
import dev.pawl.v1.GetRunRequest;
import dev.pawl.v1.ListRejectsRequest;
import dev.pawl.v1.ListRejectsResponse;
import dev.pawl.v1.LogMatches;
import dev.pawl.v1.LogPage;
import dev.pawl.v1.ReadLogRequest;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Run;
import dev.pawl.v1.SearchLogRequest;
import dev.pawl.v1.Task;
import dev.pawl.wire.Caller;
import dev.pawl.wire.RejectedRow;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A run's logs and rejected rows, read from shared storage for those who may see its folder. */
final class RunFiles {
    private static final Pattern FORMULA = Pattern.compile("\\s*[=+@'-]");

    private final Storage storage;
    private final LogReader logs;
    private final MasterCalls master;

    /** A run never changes its folder, so the master is asked for it once. */
    private final Cache<RunId, String> folders =
            CacheBuilder.newBuilder().maximumSize(10_000).build();

    RunFiles(Storage storage, MasterCalls master) {
        this.storage = storage;
        this.logs = new LogReader(storage.logs());
        this.master = master;
    }

    LogPage readLog(Caller caller, ReadLogRequest request) throws IOException {
        checkMaySee(caller, new RunId(request.getRunId()));
        return logs.read(request);
    }

    LogMatches searchLog(Caller caller, SearchLogRequest request) throws IOException {
        checkMaySee(caller, new RunId(request.getRunId()));
        return logs.search(request);
    }

    ListRejectsResponse listRejects(Caller caller, ListRejectsRequest request) throws IOException {
        Run run = run(caller, new RunId(request.getRunId()));
        Rejects.Page page;
        try {
            int limit = PageSizes.pageSize(request.getLimit());
            page = new Rejects(new UserAreas(storage).of(run.getOsUser()))
                    .read(new RunId(request.getRunId()), request.getTask(), request.getCursor(), limit);
        } catch (IllegalArgumentException e) {
            throw new Refusal(Reason.BAD_REQUEST, "the cursor is not one that ListRejects gave");
        }
        ListRejectsResponse.Builder response = ListRejectsResponse.newBuilder().setNextCursor(page.next());
        for (RejectedRow row : page.rows()) {
            response.addRejectsBuilder()
                    .setTask(row.getTask())
                    .setBy(row.getBy())
                    .setPlace(row.getPlace())
                    .setReason(row.getReason())
                    .setRow(row.getRow());
        }
        return response.build();
    }

    /** Writes every rejected row as CSV. */
    void copyRejects(Run run, String task, OutputStream output) throws IOException {
        Rejects rejects = new Rejects(new UserAreas(storage).of(run.getOsUser()));
        output.write("task,by,place,reason,row\r\n".getBytes(StandardCharsets.UTF_8));
        String cursor = "";
        do {
            Rejects.Page page = rejects.read(new RunId(run.getId()), task, cursor, Integer.MAX_VALUE);
            output.write(page.rows().stream()
                    .map(row -> Stream.of(row.getTask(), row.getBy(), row.getPlace(), row.getReason(), row.getRow())
                            .map(RunFiles::cell)
                            .collect(Collectors.joining(",", "", "\r\n")))
                    .collect(Collectors.joining())
                    .getBytes(StandardCharsets.UTF_8));
            cursor = page.next();
        } while (!cursor.isEmpty());
    }

    /** An apostrophe keeps a spreadsheet from taking the text for a formula. */
    private static String cell(String text) {
        return '"' + (FORMULA.matcher(text).lookingAt() ? "'" : "") + text.replace("\"", "\"\"") + '"';
    }

    /** The master refuses a run outside the caller's folders. */
    Run run(Caller caller, RunId runId) {
        GetRunRequest request =
                GetRunRequest.newBuilder().setRunId(runId.value()).build();
        Run run = (Run) master.call(caller, "GetRun", request).join();
        folders.put(runId, WorkflowNames.folderOf(run.getWorkflow()));
        return run;
    }

    /** Writes one log as it is stored. */
    void copyLog(Run run, long logId, OutputStream output) throws IOException {
        Path file = storage.logs().path(new RunId(run.getId()), logId);
        if (Files.exists(file)) {
            Files.copy(file, output);
        }
    }

    /** Writes the log of every attempt, each under a heading. */
    void copyLogs(Run run, OutputStream output) throws IOException {
        for (Task task : run.getTasksList()) {
            for (Attempt attempt : task.getAttemptsList()) {
                output.write((AttemptNames.heading(task, attempt) + "\n").getBytes(StandardCharsets.UTF_8));
                copyLog(run, attempt.getLogId(), output);
                output.write('\n');
            }
        }
    }

    private void checkMaySee(Caller caller, RunId runId) {
        if (!caller.getAllFolders() && !caller.getFoldersList().contains(folders.getIfPresent(runId))) {
            run(caller, runId);
        }
    }
}
