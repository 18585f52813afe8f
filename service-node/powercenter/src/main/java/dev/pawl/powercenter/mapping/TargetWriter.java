package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.Conversions;
import dev.pawl.powercenter.sql.DateSql;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/** Writes a session's targets, in an order in which loading them one by one does what PowerCenter does side by side. */
final class TargetWriter {
    private record Written(MappingInstance node, Map<String, Object> target) {
        boolean isSameTable(Written other) {
            return target.containsKey("table")
                    && Objects.equals(target.get("table"), other.target.get("table"))
                    && isSameConnection(other);
        }

        boolean isSameConnection(Written other) {
            return Objects.equals(target.get("connection"), other.target.get("connection"));
        }

        /** A parent comes before its child, and a table's updates before its inserts, which they are not meant for.
         *
         * @param updatesOwnRows they are meant for them, as after a dynamic lookup
         */
        boolean mustFollow(Written other, boolean updatesOwnRows) {
            return isSameTable(other)
                    ? target.containsKey("mode") == updatesOwnRows && other.target.containsKey("mode") != updatesOwnRows
                    : node.ports().stream()
                            .anyMatch(field -> field.get("REFERENCEDTABLE")
                                    .equalsIgnoreCase(other.node.definition().name()));
        }
    }

    private final Pipeline pipeline;
    private final SessionDraft draft;

    TargetWriter(Pipeline pipeline) {
        this.pipeline = pipeline;
        this.draft = pipeline.draft();
    }

    /** A number rounded to a scale. Whether it fits its column is for the database to say. */
    static Scalar number(Conversions convert, Scalar value, int scale) {
        if (scale == 0 && convert.number(value).type().is(PortType.Kind.INTEGER)) {
            return convert.number(value);
        }
        return convert.scaled(value, scale);
    }

    void write(List<MappingInstance> nodes) {
        List<Written> open = new ArrayList<>();
        for (MappingInstance node : nodes) {
            open.add(new Written(node, draft.context().attempt(node.described(), () -> target(node), () -> {
                pipeline.standIn(node);
                return YamlTree.map();
            })));
        }
        List<Written> ordered = new ArrayList<>();
        boolean dynamic = draft.context().graph().nodes().stream()
                .anyMatch(node -> node.settings().is("Dynamic Lookup Cache"));
        while (!open.isEmpty()) {
            Written next = open.stream()
                    .filter(each -> open.stream().noneMatch(other -> each.mustFollow(other, dynamic)))
                    .findFirst()
                    .orElse(open.get(0));
            open.remove(next);
            ordered.add(next);
        }
        for (Written each : ordered) {
            if (each.target().containsKey("table")) {
                draft.context().attempt(each.node().described(), () -> surround(each, ordered), () -> each);
            } else if (each.target().containsKey("file")
                    && !each.target().containsKey("file-name-column")
                    && ordered.stream()
                                    .filter(other -> Objects.equals(
                                            other.target().get("file"),
                                            each.target().get("file")))
                                    .count()
                            > 1) {
                throw new Unconvertible(
                        "several targets write the file " + each.target().get("file"));
            }
            draft.targets().add(each.target());
        }
        draft.targets().addAll(draft.lastTargets());
    }

    private Map<String, Object> target(MappingInstance node) {
        return switch (node.medium()) {
            case TABLE -> table(node);
            case FLAT_FILE -> new FileOutput(pipeline, node).target();
            case RECORDS -> new RecordOutput(pipeline, node).target();
            case XML -> new XmlViews(draft, node).target(pipeline);
            case QUEUE -> new MessageQueues(draft, node).target(pipeline);
        };
    }

    /** PowerCenter runs pre-SQL and truncates before it reads or loads anything. Pawl reads first. */
    private Written surround(Written written, List<Written> all) {
        Attributes settings = written.node().settings();
        Connections.Link link = draft.context().connection(written.node());
        DollarNames names = draft.context().names();
        boolean truncates = settings.like("Truncate( target)? table( option)?").matches("(?i)yes|true");
        boolean readsDatabase = !draft.queryColumns().isEmpty();
        names.statements(settings.like("Pre[ -]SQL"), link).ifPresent(statements -> {
            if (readsDatabase || all.size() > 1 || truncates) {
                draft.before().add(statements);
            } else {
                written.target().put("pre-sql", statements.sql());
            }
        });
        if (truncates) {
            if (draft.reads(written.target())) {
                draft.before()
                        .add(new SessionDraft.Statements(
                                link.name(),
                                List.of(names.databaseSql("DELETE FROM " + tableName(written.node()), link))));
            } else {
                all.stream()
                        .filter(written::isSameTable)
                        .findFirst()
                        .orElseThrow()
                        .target()
                        .put("truncate", true);
            }
        }
        names.statements(settings.like("Post[ -]SQL"), link).ifPresent(statements -> {
            if (all.size() > 1) {
                draft.after().add(statements);
            } else {
                written.target().put("post-sql", statements.sql());
            }
        });
        return written;
    }

    static String tableName(MappingInstance node) {
        String prefix = node.settings().get("Table Name Prefix");
        String name = node.settings().get("Target Table Name");
        return (prefix.isEmpty() ? "" : prefix + ".")
                + (name.isEmpty() ? node.definition().name() : name);
    }

    private Map<String, Object> table(MappingInstance node) {
        List<Element> fields = node.ports().stream()
                .filter(field -> node.input(field).isPresent())
                .toList();
        StepWriter step = pipeline.open(node, fields, Optional.empty(), (each, field, value) -> value);
        List<String> items = new ArrayList<>();
        for (Element field : fields) {
            step.convert().failures().at(field.name());
            items.add(Scalar.alias(
                    column(step.convert(), draft.context().trimmed(step.port(field.name())), field)
                            .sql(),
                    Scalar.name(field.name())));
        }
        String operation = operation(step);
        List<String> key = List.of();
        boolean changes = !operation.equals(RowSet.INSERT);
        String override = changes ? node.settings().get("Update Override") : "";
        Connections.Link link = draft.context().connection(node);
        if (changes) {
            List<Element> declared = node.ports().stream()
                    .filter(field -> field.get("KEYTYPE").contains("PRIMARY"))
                    .toList();
            key = declared.stream().filter(fields::contains).map(Element::name).toList();
            if (key.isEmpty() && override.isEmpty()) {
                throw new Unconvertible(
                        "it is sent updates or deletes, but its primary key is not defined or not linked");
            }
            if (key.size() < declared.size() && override.isEmpty()) {
                draft.context()
                        .note("only a part of the key of " + node.name() + " is linked, so its rows are matched by "
                                + String.join(", ", key) + "; that PowerCenter does the same is not confirmed");
            }
            items.add(Scalar.alias(operation, RowSet.OPERATION));
        }
        return YamlTree.map(
                "connection",
                link.name(),
                "table",
                draft.context().names().template(tableName(node)),
                "mode",
                changes ? "data-driven" : null,
                "key",
                key,
                "update-sql",
                override.isEmpty()
                        ? null
                        : draft.context()
                                .names()
                                .databaseSql(override, link)
                                .replaceAll("(?i)('[^']*')|(:)TU\\.", "$1$2"),
                "sql",
                step.target(items, ""));
    }

    /** What the writer's switches make of each row's mark. A row that they do not allow is rejected. */
    private static String operation(StepWriter step) {
        Attributes settings = step.node().settings();
        // Bulk writers have one setting with a choice, where the relational writer has three switches.
        String update = settings.is("Update else Insert") || settings.says("Update", "else insert")
                ? "'upsert'"
                : settings.is("Update as Insert") || settings.says("Update", "as insert") ? RowSet.INSERT : "'update'";
        Map<String, Boolean> allowed = Map.of(
                RowSet.INSERT,
                !settings.isOff("Insert"),
                "'update'",
                !update.equals("'update'") || !(settings.isOff("Update as Update") || settings.says("Update", "none")),
                "'delete'",
                !settings.isOff("Delete"));
        String mark = step.rows().operation();
        boolean fixed = allowed.containsKey(mark);
        step.convert().failures().at(step.node().name());
        new TreeMap<>(allowed).forEach((operation, isAllowed) -> {
            if (!isAllowed && (!fixed || mark.equals(operation))) {
                step.convert()
                        .failures()
                        .add(mark + " = " + operation, "the session does not allow " + operation.replace("'", ""));
            }
        });
        if (fixed) {
            return mark.equals("'update'") ? update : mark;
        }
        return update.equals("'update'")
                ? mark
                : "CASE " + mark + " WHEN 'update' THEN " + update + " ELSE " + mark + " END";
    }

    private static Scalar column(Conversions convert, Scalar value, Element field) {
        PortType type = PortType.of(field);
        String name = field.get("DATATYPE").toLowerCase(Locale.ROOT);
        if (name.equals("bit")) {
            return Scalar.compound("upper(" + convert.text(value) + ") IN ('T', '1')", PortType.TRUTH);
        }
        return switch (type.kind()) {
            // A NUMBER that has no precision takes fractions too.
            case DECIMAL ->
                name.equals("number") && type.scale() == 0
                        ? convert.number(value)
                        : number(convert, value, type.scale());
            case INTEGER -> number(convert, value, 0);
            case TIME -> {
                Scalar time = convert.time(value);
                if (type.size() > 0 && type.size() <= "2027-01-31".length()) {
                    yield Scalar.of("CAST(" + time + " AS DATE)", type);
                }
                yield type.scale() > 3
                        ? time
                        : DateSql.truncate(time.sql(), type.scale() == 0 ? ChronoUnit.SECONDS : ChronoUnit.MILLIS);
            }
            default -> convert.to(value, type);
        };
    }
}
