package dev.pawl.powercenter.mapping;

import com.google.common.collect.Maps;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.Macros;
import dev.pawl.powercenter.sql.RowFailures;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.UniqueNames;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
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
    private final Map<String, Object> steps = new LinkedHashMap<>();
    private final Map<String, String> checks = new LinkedHashMap<>();
    private final Map<String, String> rejects = new LinkedHashMap<>();
    private final Map<String, String> set = new LinkedHashMap<>();
    private final List<Map<String, Object>> targets = new ArrayList<>();
    private final List<String> commandsBefore = new ArrayList<>();
    private final List<Statements> before = new ArrayList<>();
    private final List<Statements> after = new ArrayList<>();

    private final List<String> commandsAfter = new ArrayList<>();
    private final List<Map<String, Object>> lastTargets = new ArrayList<>();
    private final Set<String> leftovers = new LinkedHashSet<>();
    private final Set<String> mentioned = new HashSet<>();
    private Map<String, Object> until = Map.of();
    private boolean hasEffects;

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
        return source(
                wanted, YamlTree.map("connection", connection, "query", SqlLayout.wrappedIfPlain(query)), columns);
    }

    /** For one whose keys do not show its columns. */
    String source(String wanted, Map<String, Object> source, Map<String, String> columns) {
        String name = source(wanted, source);
        queryColumns.put(name.replace("\"", ""), columns);
        return name;
    }

    String step(String wanted, String sql) {
        return add(wanted, SqlLayout.wrapped(sql));
    }

    /** A step that calls. */
    String step(String wanted, Map<String, Object> call) {
        call.computeIfPresent("each", (key, sql) -> SqlLayout.wrapped(sql.toString()));
        return add(wanted, call);
    }

    private String add(String wanted, Object step) {
        String name = relations.take(UniqueNames.plain(wanted));
        steps.put(name, step);
        return Scalar.name(name);
    }

    /** So that a description stands once, however many steps its transformation has. */
    boolean isFirstMention(MappingInstance node, String text) {
        return mentioned.add(node.name() + "\n" + text);
    }

    /** Notes work that Pawl cannot take back or make happen just once. */
    void affects(MappingInstance node, String how) {
        hasEffects = true;
        context.note(node.described() + " " + how
                + ". That is outside exactly-once: after a failure, a recovery or a new run may do it again");
    }

    public boolean hasEffects() {
        return hasEffects;
    }

    /** Its rows come from a queue until then. */
    void streams(Map<String, Object> end) {
        until = end;
    }

    /** Refuses what needs all rows at once, in a session that has only a batch of them at a time. */
    void requireAllRows() {
        if (sources.values().stream().anyMatch(source -> source.containsKey("queue") || source.containsKey("topic"))) {
            throw new Unconvertible("it depends on earlier rows, and those of a queue come a batch at a time");
        }
    }

    public List<String> commandsAfter() {
        return commandsAfter;
    }

    /** Those that hold the session's own state, and so are written when all else has been. */
    List<Map<String, Object>> lastTargets() {
        return lastTargets;
    }

    void check(String step, String sql) {
        checks.put(step.replace("\"", ""), SqlLayout.wrapped(sql));
    }

    void reject(String step, String sql) {
        rejects.put(step.replace("\"", ""), SqlLayout.wrapped(sql));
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

    /** The files that are one run's own, as a command names them. */
    public Set<String> leftovers() {
        return leftovers;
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
        return target.containsKey("table")
                && Stream.concat(
                                sources.values().stream().map(source -> source.get("query")),
                                steps.values().stream().filter(Map.class::isInstance))
                        .anyMatch(sql -> sql != null && names(sql.toString(), String.valueOf(target.get("table"))));
    }

    /** Whether SQL has the table's name, with whichever owner. */
    static boolean names(String sql, String table) {
        return Pattern.compile("(?i)(?<!\\w)" + Pattern.quote(table.replaceFirst(".*\\.", "")) + "(?!\\w)")
                .matcher(sql)
                .find();
    }

    public boolean writes(Map<String, Object> target) {
        return targets.stream()
                .anyMatch(own -> Stream.of("file", "table", "queue", "topic")
                        .allMatch(key -> Objects.equals(own.get(key), target.get(key))));
    }

    public Map<String, Object> session() {
        Map<String, String> assignments = new LinkedHashMap<>();
        set.forEach((variable, sql) -> assignments.put(variable, SqlLayout.wrapped("SELECT " + sql)));
        long errors = context.errorThreshold();
        return YamlTree.map(
                "sources",
                sources,
                "macros",
                new LinkedHashMap<>(Maps.transformValues(
                        macros.usedBy(List.of(steps, checks, rejects, assignments, targets)
                                .toString()),
                        SqlLayout::wrapped)),
                "steps",
                steps,
                "checks",
                checks,
                "rejects",
                rejects,
                "set",
                assignments,
                "targets",
                targets,
                "until",
                until,
                // PowerCenter compares a char(n) with its padding.
                "blanks-count",
                sources.values().stream().anyMatch(source -> source.containsKey("query")) ? true : null,
                "reject-limit",
                errors > 0 ? errors - 1 : "unlimited");
    }
}
