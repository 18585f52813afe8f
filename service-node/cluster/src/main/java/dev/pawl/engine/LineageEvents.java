package dev.pawl.engine;

import static dev.pawl.v1.Status.ABORTED;
import static dev.pawl.v1.Status.STOPPED;
import static dev.pawl.v1.Status.SUCCEEDED;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import dev.pawl.definition.Body;
import dev.pawl.definition.DataAccess;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.v1.Status;
import dev.pawl.v1.TargetRows;
import dev.pawl.wire.FolderState;
import dev.pawl.wire.TaskState;
import dev.pawl.wire.Webhook;
import dev.pawl.wire.Work;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/** Tells an OpenLineage server when a session begins and ends, and what it reads and writes. */
record LineageEvents(RunAdvance advance) {
    private static final String TOKEN_VARIABLE = "OPENLINEAGE_API_KEY";
    private static final String PRODUCER = "urn:pawl";
    private static final String SPECIFICATION = "https://openlineage.io/spec/";
    private static final Gson JSON = new GsonBuilder().disableHtmlEscaping().create();

    void began(TaskDefinition task, TaskState.Builder state) {
        if (task.kind() == Body.Kind.SESSION
                && !advance.decisions().settings().lineageUrl().isEmpty()
                && !advance.run().state().hasReset()) {
            state.setLineageRun(
                    idOf(Long.toString(advance.decisions().nextToken().value())));
            send(task, state, "START", "", advance.scope(state));
        }
    }

    /** @param scope with the values that the session had */
    void ended(TaskDefinition task, TaskState.Builder state, Status status, String error, RunScope scope) {
        if (!state.getLineageRun().isEmpty()
                && !advance.decisions().settings().lineageUrl().isEmpty()) {
            send(
                    task,
                    state,
                    status == SUCCEEDED ? "COMPLETE" : status == STOPPED || status == ABORTED ? "ABORT" : "FAIL",
                    error,
                    scope);
        }
        state.clearLineageRun();
    }

    private void send(TaskDefinition task, TaskState.Builder state, String type, String error, RunScope scope) {
        LiveRun run = advance.run();
        String namespace = advance.decisions().settings().services().main();
        FolderState folder = run.state().getFolder();
        List<DataAccess> accesses = DataAccess.of(
                task, advance.decisions().catalog().folder(folder.getDigest()), folder.getWorkDir(), scope);
        Map<String, Object> facets = new TreeMap<>();
        facets.put(
                "parent",
                facet(
                        "1-1-0/ParentRunFacet",
                        Map.of(
                                "run",
                                Map.of("runId", idOf("")),
                                "job",
                                Map.of("namespace", namespace, "name", run.workflowName()))));
        facets.put(
                "nominalTime",
                facet(
                        "1-0-1/NominalTimeRunFacet",
                        Map.of(
                                "nominalStartTime",
                                RunDates.of(run)
                                        .atStartOfDay(scope.zone())
                                        .toInstant()
                                        .toString())));
        if (!error.isEmpty()) {
            facets.put(
                    "errorMessage",
                    facet("1-0-1/ErrorMessageRunFacet", Map.of("message", error, "programmingLanguage", "SQL")));
        }
        List<TargetRows> rows = SessionCounts.of(state.build()).getTargetsList();
        Map<String, Object> event = Map.of(
                "eventType", type,
                "eventTime", Instant.ofEpochMilli(advance.decisions().now()).toString(),
                "producer", PRODUCER,
                "schemaURL", SPECIFICATION + "2-0-2/OpenLineage.json#/$defs/RunEvent",
                "job", Map.of("namespace", namespace, "name", run.workflowName() + "." + task.writtenPath()),
                "run", Map.of("runId", state.getLineageRun(), "facets", facets),
                "inputs",
                        accesses.stream()
                                .filter(each -> !each.writes())
                                .map(each -> dataset(each, List.of()))
                                .distinct()
                                .toList(),
                "outputs",
                        accesses.stream()
                                .filter(DataAccess::writes)
                                .map(each -> dataset(each, type.equals("START") ? List.of() : rows))
                                .distinct()
                                .toList());
        new FollowUpWork(advance)
                .add(Work.newBuilder()
                        .setWebhook(Webhook.newBuilder()
                                .setUrl(advance.decisions().settings().lineageUrl())
                                .setTokenEnv(TOKEN_VARIABLE)
                                .setBody(JSON.toJson(event))));
    }

    private static Map<String, Object> dataset(DataAccess access, List<TargetRows> rows) {
        Map<String, Object> dataset =
                new TreeMap<>(Map.of("namespace", access.namespace(), "name", access.qualifiedName()));
        if (access.target() >= 0 && access.target() < rows.size()) {
            dataset.put(
                    "outputFacets",
                    Map.of(
                            "outputStatistics",
                            facet(
                                    "1-0-2/OutputStatisticsOutputDatasetFacet",
                                    Map.of("rowCount", rows.get(access.target()).getRowsCommitted()))));
        }
        return dataset;
    }

    private static Map<String, Object> facet(String schema, Map<String, Object> fields) {
        Map<String, Object> facet = new TreeMap<>(fields);
        facet.put("_producer", PRODUCER);
        facet.put(
                "_schemaURL",
                SPECIFICATION + "facets/" + schema + ".json#/$defs/" + schema.substring(schema.indexOf('/') + 1));
        return facet;
    }

    private String idOf(String part) {
        LiveRun run = advance.run();
        return UUID.nameUUIDFromBytes(
                        (run.workflowName() + " " + run.id() + " " + run.root().getStartMillis() + " " + part)
                                .getBytes(StandardCharsets.UTF_8))
                .toString();
    }
}
