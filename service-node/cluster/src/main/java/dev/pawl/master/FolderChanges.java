package dev.pawl.master;

import com.google.common.base.Strings;
import com.google.common.collect.Sets;
import dev.pawl.definition.Durations;
import dev.pawl.definition.Folder;
import dev.pawl.definition.Schedule;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Sql;
import dev.pawl.v1.Change;
import dev.pawl.wire.FolderState;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** How two versions of a folder differ in where they load and when they run. */
final class FolderChanges {
    static final String CONNECTION = "connection";

    private static final String HIDDEN = "***";
    /** Passwords are refused in a connection, but drivers have secrets under other names too. */
    private static final String SECRET_NAME = "(?i)(?:pass|pwd|secret|token|credential|key|auth|sig)[\\w.-]{0,60}";

    private static final Pattern SECRET_PROPERTY = Pattern.compile("^[\\w-]+\\..*" + SECRET_NAME);
    private static final Pattern SECRET_SETTING =
            Pattern.compile("(" + SECRET_NAME + "\\s*=\\s*)(?:\\{[^}]*}|\"[^\"]*\"|[^&;]+)");

    /** A connection or a schedule: in a few words, and by the keys of its definition. */
    private record Described(String summary, Map<String, String> keys) {}

    private final List<Change> changes = new ArrayList<>();

    static boolean isAddition(Change change) {
        return change.getKey().isEmpty() && change.getBefore().isEmpty();
    }

    List<Change> list() {
        return changes;
    }

    FolderChanges ofConnections(Folder old, Folder next) {
        for (String name : union(old.connections().keySet(), next.connections().keySet())) {
            compare(
                    CONNECTION,
                    name,
                    old.connection(name).map(FolderChanges::describe),
                    next.connection(name).map(FolderChanges::describe));
        }
        return this;
    }

    FolderChanges ofPlaces(FolderState old, FolderState next) {
        add("work-dir", "", "", old.getWorkDir(), next.getWorkDir());
        add("os-user", "", "", old.getOsUser(), next.getOsUser());
        add(
                "directories",
                "",
                "",
                String.join(", ", old.getDirectoriesList()),
                String.join(", ", next.getDirectoriesList()));
        return this;
    }

    FolderChanges ofWorkflows(Folder old, Folder next) {
        for (String name : union(old.workflows().keySet(), next.workflows().keySet())) {
            Optional<WorkflowDefinition> before = old.workflow(name);
            Optional<WorkflowDefinition> after = next.workflow(name);
            add("workflow", name, "", before.isPresent() ? name : "", after.isPresent() ? name : "");
            compare(
                    "schedule",
                    name,
                    before.map(WorkflowDefinition::schedule).map(FolderChanges::describe),
                    after.map(WorkflowDefinition::schedule).map(FolderChanges::describe));
        }
        return this;
    }

    private void compare(String kind, String name, Optional<Described> before, Optional<Described> after) {
        if (before.isEmpty() || after.isEmpty()) {
            add(
                    kind,
                    name,
                    "",
                    before.map(Described::summary).orElse(""),
                    after.map(Described::summary).orElse(""));
            return;
        }
        Map<String, String> old = before.get().keys();
        Map<String, String> next = after.get().keys();
        for (String key : union(old.keySet(), next.keySet())) {
            add(kind, name, key, old.getOrDefault(key, ""), next.getOrDefault(key, ""));
        }
    }

    private void add(String kind, String name, String key, String before, String after) {
        if (!before.equals(after)) {
            boolean secrets = kind.equals(CONNECTION);
            changes.add(Change.newBuilder()
                    .setKind(kind)
                    .setName(name)
                    .setKey(key)
                    .setBefore(secrets ? shown(key, before) : before)
                    .setAfter(secrets ? shown(key, after) : after)
                    .build());
        }
    }

    private static String shown(String key, String value) {
        return !value.isEmpty() && SECRET_PROPERTY.matcher(key).find()
                ? HIDDEN
                : SECRET_SETTING.matcher(value).replaceAll("$1" + HIDDEN);
    }

    private static Described describe(Endpoint connection) {
        Map<String, String> keys = new HashMap<>();
        keys.put(connection.addressKey(), connection.address());
        keys.put("dialect", Objects.toString(connection.dialect(), ""));
        keys.put("user", Objects.toString(connection.user(), ""));
        keys.put("password-env", Objects.toString(connection.password().variable(), ""));
        keys.put("password-file", Objects.toString(connection.password().file(), ""));
        keys.put("password-command", Objects.toString(connection.password().command(), ""));
        keys.put("on-connect", connection.onConnect().stream().map(Sql::text).collect(Collectors.joining("; ")));
        keys.put("retry-period", Durations.spell(connection.retryPeriod()));
        keys.put("chosen-by", Strings.nullToEmpty(connection.chosenBy()));
        keys.put("max-sessions", connection.maxSessions() == 0 ? "" : Integer.toString(connection.maxSessions()));
        keys.put("recovery-prefix", connection.recoveryPrefix());
        put(keys, "properties", connection.properties());
        connection.options().values().forEach((key, value) -> put(keys, key, value));
        return new Described(connection.address(), keys);
    }

    private static void put(Map<String, String> keys, String key, Object value) {
        if (value instanceof Map<?, ?> settings) {
            settings.forEach((name, each) -> put(keys, key + "." + name, each));
        } else {
            keys.put(key, value.equals("") ? "''" : value.toString());
        }
    }

    private static Described describe(Schedule schedule) {
        String trigger = schedule.trigger().describe(schedule.zone());
        Map<String, String> keys = Map.of(
                "when", trigger.replace(" (" + schedule.zone() + ")", ""),
                "from",
                        schedule.trigger() instanceof Schedule.Every every
                                ? every.from().toString()
                                : "",
                "zone", schedule.zone().getId(),
                "holidays",
                        schedule.holidays().stream()
                                .sorted()
                                .map(LocalDate::toString)
                                .collect(Collectors.joining(", ")),
                "enabled", Boolean.toString(schedule.enabled()),
                "missed", schedule.missed().name().toLowerCase(Locale.ROOT));
        return new Described(schedule.describe() + (schedule.enabled() ? "" : ", not enabled"), keys);
    }

    private static Set<String> union(Set<String> some, Set<String> others) {
        return new TreeSet<>(Sets.union(some, others));
    }
}
