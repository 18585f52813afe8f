package dev.pawl.engine;

import com.google.common.hash.Hashing;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import dev.pawl.api.Refusal;
import dev.pawl.api.WorkflowNames;
import dev.pawl.definition.ParameterLines;
import dev.pawl.definition.Variable;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.ids.RunId;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.wire.Asked;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A start's request id. Sent again, it gives its run only if it asks for the same: what counts is the values, however
 * they are spelled, and whether the request or its parameter file has them.
 */
record RequestIds(DecisionLog decisions, StartRunRequest request) {
    private static final int LONGEST_KEPT = 80;
    private static final String SECRET = "\0secret ";
    private static final int MOST_RECOVERIES_KEPT = 10;

    static Asked whole(Message request) {
        return Asked.newBuilder()
                .setDigest(digest(TextFormat.printer().printToString(request)))
                .build();
    }

    /** The run of this id. */
    Optional<RunId> known() {
        return decisions.outcomeOf(call(), request.getRequestId()).map(RunId::new);
    }

    /**
     * @param file absent if the request names one that is gone
     * @param recovers the request recovers the run, so its values replace the run's
     */
    void check(Optional<NamedFile> file, boolean recovers) {
        List<Asked> earlier = decisions.askedBy(call(), request.getRequestId());
        if (earlier.isEmpty()) {
            return;
        }
        RunId runId = known().orElseThrow();
        boolean anyValues = recovers
                || (request.getToRecover()
                        && decisions
                                .state()
                                .findRun(runId)
                                .filter(run -> run.state().getHeld() || StatusGroups.isUnsuccessful(run.status()))
                                .isPresent());
        Asked now = asked(file);
        boolean fileGone = request.hasParameterFile() && file.isEmpty();
        Function<Asked, List<String>> differences = before -> Stream.concat(
                        ofOptions(before, now, anyValues).stream(),
                        anyValues ? Stream.<String>empty() : ofValues(before, now, fileGone).stream())
                .toList();
        if (earlier.stream().map(differences).noneMatch(List::isEmpty)) {
            throw refusal(runId, differences.apply(earlier.get(0)));
        }
    }

    /** Such an id has no record of its request, so the values are held against the run's. It may run off the loop. */
    Consumer<Run> checkOfOldId() {
        if (known().isEmpty()
                || !decisions.askedBy(call(), request.getRequestId()).isEmpty()) {
            return run -> {};
        }
        Map<String, String> given = asked(Optional.empty()).getValuesMap();
        return run -> {
            List<String> differences = new ArrayList<>();
            run.getParametersMap().forEach((name, text) -> {
                String before = shortened(text);
                differ(name, before, given.getOrDefault(fold(name), before), differences);
            });
            if (!differences.isEmpty() && run.getRecoveriesCount() == 0 && !request.getToRecover()) {
                throw refusal(new RunId(run.getId()), differences);
            }
        };
    }

    /** Call it once the request has been carried out. */
    void remember(RunId runId, Optional<NamedFile> file) {
        if (!request.getRequestId().isEmpty()) {
            List<Asked> asked = new ArrayList<>(decisions.askedBy(call(), request.getRequestId()));
            if (asked.size() > MOST_RECOVERIES_KEPT) {
                asked.remove(1);
            }
            // The recovery of an id that has no record does not show what its start asked for.
            if (known().isEmpty() || !asked.isEmpty()) {
                asked.add(asked(file));
            }
            decisions.remember(
                    call(),
                    request.getRequestId(),
                    runId.value(),
                    DecisionLog.CHOSEN_ID_LIFE,
                    asked.stream().distinct().toList());
        }
    }

    /** A scheduler may use one job id for several workflows and tasks. */
    private String call() {
        return String.join("\n", request.getWorkflow(), request.getInstance(), request.getOnlyTask());
    }

    private Optional<WorkflowDefinition> workflow() {
        return new Deployments(decisions).find(request.getWorkflow()).map(Deployments.Deployed::workflow);
    }

    private Optional<Variable> declared(String name) {
        return workflow().flatMap(workflow -> workflow.variable(name));
    }

    private Asked asked(Optional<NamedFile> file) {
        Asked.Builder asked = Asked.newBuilder()
                .setParameterFile(shortened(request.getParameterFile().getPath()))
                .setFromTask(fold(request.getFromTask()))
                .setOsProfile(request.getOsProfile())
                .setRunDate(request.getRunDate())
                .setRerunOf(request.getRerunOf())
                .setService(decisions.settings().services().chosen(request.getService()));
        Optional<WorkflowDefinition> workflow = workflow();
        if (request.hasParameterFile() && file.isPresent() && workflow.isPresent()) {
            ParameterLines content = file.get().content();
            String folder = WorkflowNames.folderOf(request.getWorkflow());
            String name = workflow.get().name();
            asked.putAllValues(values(
                    content.forWorkflow(decisions.settings().services().name(request.getService()), folder, name)));
            Map<String, Map<String, String>> ofTasks = new TreeMap<>();
            workflow.get()
                    .allTasks()
                    .forEach(task -> ofTasks.put(task.path(), values(content.forTask(folder, name, task.path()))));
            ofTasks.values().removeIf(Map::isEmpty);
            asked.setTaskValues(ofTasks.isEmpty() ? "" : digest(ofTasks.toString()));
        }
        request.getParametersMap().forEach((typed, text) -> {
            String name = typed.replaceFirst("^\\$+", "");
            asked.putValues(fold(name), canonical(name, text, type -> type.parse(text)));
        });
        return asked.build();
    }

    private Map<String, String> values(Map<String, ParameterLines.Entry> entries) {
        Map<String, String> values = new TreeMap<>();
        entries.values().stream()
                .filter(entry -> declared(entry.name()).isPresent())
                .forEach(entry -> values.put(fold(entry.name()), canonical(entry.name(), entry.text(), entry::as)));
        return values;
    }

    private String canonical(String name, String text, Function<ValueType, Value> parse) {
        if (!text.isEmpty() && declared(name).filter(Variable::secret).isPresent()) {
            return SECRET + digest(decisions.settings().secrets().encrypt(text));
        }
        try {
            return shortened(declared(name)
                    .map(variable -> parse.apply(variable.type()).asText())
                    .orElse(text));
        } catch (ExpressionException e) {
            return shortened(text);
        }
    }

    /** A recovery need not repeat what its run keeps. */
    private List<String> ofOptions(Asked before, Asked now, boolean recovers) {
        List<String> differences = new ArrayList<>();
        if (!recovers || !now.getFromTask().isEmpty()) {
            differ("--from", before.getFromTask(), now.getFromTask(), differences);
        }
        if (!recovers || !request.getService().isEmpty()) {
            Services services = decisions.settings().services();
            differ("the service", services.name(before.getService()), services.name(now.getService()), differences);
        }
        if (!now.getRunDate().isEmpty()) {
            differ("--date", before.getRunDate(), now.getRunDate(), differences);
        }
        if (before.getRerunOf() != now.getRerunOf() && !recovers) {
            differences.add(
                    "it was a rerun of " + (before.getRerunOf() == 0 ? "no run" : "run " + before.getRerunOf()));
        }
        if (!recovers || !now.getOsProfile().isEmpty()) {
            differ("--os-profile", before.getOsProfile(), now.getOsProfile(), differences);
        }
        return differences;
    }

    private List<String> ofValues(Asked before, Asked now, boolean fileGone) {
        List<String> differences = new ArrayList<>();
        Set<String> names = new TreeSet<>(now.getValuesMap().keySet());
        if (fileGone) {
            differ("the parameter file", before.getParameterFile(), now.getParameterFile(), differences);
        } else {
            names.addAll(before.getValuesMap().keySet());
            if (!before.getTaskValues().equals(now.getTaskValues())) {
                differences.add("its parameter file gave other values to single tasks");
            }
        }
        for (String name : names) {
            Optional<Variable> variable = declared(name);
            String otherwise = variable.filter(each -> !each.persistent())
                    .map(Variable::defaultValue)
                    .map(value -> shortened(value.asText()))
                    .orElse("");
            // With no value for a required parameter, a request can mean no other run.
            boolean required =
                    variable.filter(each -> each.defaultValue() == null).isPresent()
                            && workflow().map(WorkflowDefinition::parameterFile).isEmpty();
            String was = before.getValuesOrDefault(name, otherwise);
            differ(
                    variable.map(Variable::name).orElse(name),
                    was,
                    now.getValuesOrDefault(name, required ? was : otherwise),
                    differences);
        }
        return differences;
    }

    private static void differ(String what, String before, String now, List<String> differences) {
        if (!before.equals(now)) {
            differences.add(
                    before.startsWith(SECRET) || now.startsWith(SECRET)
                            ? what + ", which is secret, had another value"
                            : what + " was " + shown(before) + ", and is now " + shown(now));
        }
    }

    private Refusal refusal(RunId runId, List<String> differences) {
        return new Refusal(
                Reason.START_REFUSED,
                "the request id " + request.getRequestId() + " belongs to run " + runId
                        + ", which was asked for differently: " + EngineLimits.shorten(String.join("; ", differences))
                        + ". Give a new run an id of its own. Only --recover of a run that did not succeed takes other"
                        + " values under the same id");
    }

    private static String shown(String text) {
        return text.isEmpty() ? "not given" : '"' + text + '"';
    }

    private static String shortened(String text) {
        return text.length() <= LONGEST_KEPT
                ? text
                : text.substring(0, text.offsetByCodePoints(0, LONGEST_KEPT / 2)) + "... " + digest(text);
    }

    private static String digest(String text) {
        return Hashing.sha256()
                .hashString(text, StandardCharsets.UTF_8)
                .toString()
                .substring(0, 24);
    }

    private static String fold(String name) {
        return name.toLowerCase(Locale.ROOT);
    }
}
