package dev.pawl.engine;

import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The names under which a cluster is asked for, and what each gives the runs that are started on it. Names match in any
 * letter case.
 *
 * @param main the cluster's own
 * @param groups for each service, the nodes and resources that it runs on; any node, for one that is not here
 * @param variables by NAME for all services, or by SERVICE.NAME
 * @param codePage of parameter files that are not UTF-8
 */
public record Services(String main, Map<String, List<String>> groups, Map<String, String> variables, Charset codePage) {
    /** Starts the resource that a task of a service needs. */
    public static final String RESOURCE = "service:";

    private static final Pattern VARIABLE = Pattern.compile("(?<!\\$)\\$(PM\\w+)");
    private static final int MOST_NESTED = 5;
    private static final Map<String, String> UNDER_ROOT = Map.of(
            "PMSourceFileDir",
            "SrcFiles",
            "PMTargetFileDir",
            "TgtFiles",
            "PMLookupFileDir",
            "LkpFiles",
            "PMBadFileDir",
            "BadFiles",
            "PMCacheDir",
            "Cache",
            "PMTempDir",
            "Temp",
            "PMStorageDir",
            "Storage",
            "PMSessionLogDir",
            "SessLogs",
            "PMWorkflowLogDir",
            "WorkflowLogs",
            "PMExtProcDir",
            "ExtProc");

    public static Services of(String main) {
        return new Services(main, Map.of(), Map.of(), StandardCharsets.UTF_8);
    }

    public List<String> names() {
        return Stream.concat(
                        Stream.of(main),
                        groups.keySet().stream()
                                .filter(name -> !name.equalsIgnoreCase(main))
                                .sorted())
                .toList();
    }

    /** As a run records it: empty for the cluster's own. */
    String chosen(String asked) {
        if (asked.isEmpty() || asked.equalsIgnoreCase(main)) {
            return "";
        }
        return names().stream()
                .filter(asked::equalsIgnoreCase)
                .findFirst()
                .orElseThrow(() -> new Refusal(
                        Reason.NOT_FOUND,
                        "there is no service " + asked + "; the cluster has " + String.join(", ", names())));
    }

    String name(String chosen) {
        return chosen.isEmpty() ? main : chosen;
    }

    /** What a task of a run needs for its service's sake. */
    List<String> resources(String chosen) {
        return chosen.isEmpty() && find(groups, main).isEmpty() ? List.of() : List.of(RESOURCE + name(chosen));
    }

    /** A node meets such a need if it has one of these names or resources. */
    public List<String> members(String resource) {
        return find(groups, resource.substring(RESOURCE.length())).orElse(List.of());
    }

    /** The directories lie under PMRootDir unless they are set, as in PowerCenter. */
    Optional<String> variable(String chosen, String name) {
        return written(chosen, name).map(value -> expand(chosen, value));
    }

    /** The text with the values of the service variables that it names and that are set. */
    String expand(String chosen, String text) {
        String expanded = text;
        for (int depth = 0; depth < MOST_NESTED && expanded.contains("$"); depth++) {
            expanded = VARIABLE.matcher(expanded)
                    .replaceAll(name -> Matcher.quoteReplacement(
                            written(chosen, name.group(1)).orElse(name.group())));
        }
        return expanded;
    }

    private Optional<String> written(String chosen, String name) {
        return find(variables, name(chosen) + "." + name)
                .or(() -> find(variables, name))
                .or(() ->
                        Optional.of(name(chosen)).filter(service -> name.equalsIgnoreCase("PMIntegrationServiceName")))
                .or(() -> find(UNDER_ROOT, name)
                        .flatMap(directory -> written(chosen, "PMRootDir").map(root -> root + "/" + directory)));
    }

    private static <T> Optional<T> find(Map<String, T> map, String key) {
        return map.entrySet().stream()
                .filter(each -> each.getKey().equalsIgnoreCase(key))
                .map(Map.Entry::getValue)
                .findFirst();
    }
}
