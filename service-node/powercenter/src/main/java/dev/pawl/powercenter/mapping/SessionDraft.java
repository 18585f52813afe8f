package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.Macros;
import dev.pawl.powercenter.sql.RowFailures;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.UniqueNames;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The session that is being written for a mapping, or for one of its load groups. */
public final class SessionDraft {
    /** Statements for one connection, which run in a task of their own. */
    public record Statements(String connection, List<String> sql) {}

    private final MappingContext context;
    private final Macros macros = new Macros();
    private final UniqueNames relations = new UniqueNames();
    private final Map<String, Map<String, Object>> sources = new LinkedHashMap<>();
    private final Map<String, Map<String, String>> queryColumns = new LinkedHashMap<>();
    private final Map<String, String> steps = new LinkedHashMap<>();
    private final Map<String, String> checks = new LinkedHashMap<>();
    private final Map<String, String> rejects = new LinkedHashMap<>();
    private final Map<String, String> set = new LinkedHashMap<>();
    private final List<Map<String, Object>> targets = new ArrayList<>();
    private final List<String> commandsBefore = new ArrayList<>();
    private final List<Statements> before = new ArrayList<>();
    private final List<Statements> after = new ArrayList<>();

    SessionDraft(MappingContext context) {
        this.context = context;
    }

    MappingContext context() {
        return context;
    }

    Conversions conversions() {
        return new Conversions(
                new RowFailures(), macros, context.settings().is("Enable high precision"), context.dateFormat());
    }

    /** Adds a source, and gives its name in SQL. */
    String source(String wanted, Map<String, Object> source) {
        String name = relations.take(UniqueNames.plain(wanted));
        sources.put(name, source);
        return Scalar.name(name);
    }

    /** @param columns what the mapping declares that the query gives, against which the steps are checked */
    String query(String wanted, String connection, String query, Map<String, String> columns) {
        String name = relations.take(UniqueNames.plain(wanted));
        sources.put(name, YamlTree.map("connection", connection, "query", query));
        queryColumns.put(name, columns);
        return Scalar.name(name);
    }

    String step(String wanted, String sql) {
        String name = relations.take(UniqueNames.plain(wanted));
        steps.put(name, sql);
        return Scalar.name(name);
    }

    void check(String step, String sql) {
        checks.put(step.replace("\"", ""), sql);
    }

    void reject(String step, String sql) {
        rejects.put(step.replace("\"", ""), sql);
    }

    /** What the session leaves in a variable so far: SQL for one value, which is the start value at first. */
    String finalValue(String variable) {
        return set.getOrDefault(variable, "$$" + variable);
    }

    void setFinalValue(String variable, String sql) {
        set.put(variable, sql);
    }

    public Set<String> assigned() {
        return set.keySet();
    }

    Map<String, Map<String, Object>> sources() {
        return sources;
    }

    public Map<String, Map<String, String>> queryColumns() {
        return queryColumns;
    }

    public List<Map<String, Object>> targets() {
        return targets;
    }

    public List<String> commandsBefore() {
        return commandsBefore;
    }

    public List<Statements> before() {
        return before;
    }

    public List<Statements> after() {
        return after;
    }

    /** Whether a source may read what this target writes. It errs towards yes. */
    public boolean reads(Map<String, Object> target) {
        if (target.containsKey("file")) {
            return sources.values().stream()
                    .anyMatch(source ->
                            source.containsKey("file-list") || Objects.equals(target.get("file"), source.get("file")));
        }
        String table = String.valueOf(target.get("table")).replaceFirst(".*\\.", "");
        Pattern word = Pattern.compile("(?i)(?<!\\w)" + Pattern.quote(table) + "(?!\\w)");
        return sources.values().stream()
                .anyMatch(source -> source.containsKey("query")
                        && word.matcher(String.valueOf(source.get("query"))).find());
    }

    public boolean writes(Map<String, Object> target) {
        return targets.stream()
                .anyMatch(own ->
                        Stream.of("file", "table").allMatch(key -> Objects.equals(own.get(key), target.get(key))));
    }

    public Map<String, Object> session() {
        Map<String, String> assignments = new LinkedHashMap<>();
        set.forEach((variable, sql) -> assignments.put(variable, "SELECT " + sql));
        long errors = context.errorThreshold();
        return YamlTree.map(
                "sources", sources,
                "macros", macros.usedBy(List.of(steps, assignments, targets).toString()),
                "steps", steps,
                "checks", checks,
                "rejects", rejects,
                "set", assignments,
                "targets", targets,
                "reject-limit", errors > 0 ? errors - 1 : "unlimited");
    }
}
