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

        /** A parent comes before its child, and a table's updates before its inserts, which they are not meant for. */
        boolean mustFollow(Written other) {
            return isSameTable(other)
                    ? !target.containsKey("key") && other.target.containsKey("key")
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
        return convert.digits(value).cast(PortType.decimal(scale));
    }

    void write(List<MappingInstance> nodes) {
        List<Written> open = new ArrayList<>();
        for (MappingInstance node : nodes) {
            open.add(new Written(
                    node,
                    Unconvertible.in(
                            node.described(),
                            () -> node.isFile() ? new FileOutput(pipeline, node).target() : table(node))));
        }
        List<Written> ordered = new ArrayList<>();
        while (!open.isEmpty()) {
            Written next = open.stream()
                    .filter(each -> open.stream().noneMatch(each::mustFollow))
                    .findFirst()
                    .orElse(open.get(0));
            open.remove(next);
            ordered.add(next);
        }
        for (Written each : ordered) {
            if (each.target().containsKey("table")) {
                Unconvertible.in(each.node().described(), () -> surround(each, ordered));
            } else if (ordered.stream()
                            .filter(other -> Objects.equals(
                                    other.target().get("file"), each.target().get("file")))
                            .count()
                    > 1) {
                throw new Unconvertible(
                        "several targets write the file " + each.target().get("file"));
            }
            draft.targets().add(each.target());
        }
    }

    /** PowerCenter runs pre-SQL and truncates before it reads or loads anything. Pawl reads first. */
    private Written surround(Written written, List<Written> all) {
        Attributes settings = written.node().settings();
        Connections.Link link = draft.context().connection(written.node());
        DollarNames names = draft.context().names();
        boolean readsDatabase = !draft.queryColumns().isEmpty();
        names.statements(settings.get("Pre SQL"), link).ifPresent(statements -> {
            if (readsDatabase || all.size() > 1 || settings.is("Truncate target table option")) {
                draft.before().add(statements);
            } else {
                written.target().put("pre-sql", statements.sql());
            }
        });
        if (settings.is("Truncate target table option")) {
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
        names.statements(settings.get("Post SQL"), link).ifPresent(statements -> {
            if (all.size() > 1) {
                draft.after().add(statements);
            } else {
                written.target().put("post-sql", statements.sql());
            }
        });
        return written;
    }

    private static String tableName(MappingInstance node) {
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
                    column(step.convert(), step.port(field.name()), field).sql(), Scalar.name(field.name())));
        }
        String operation = operation(step);
        List<String> key = List.of();
        if (!operation.equals(RowSet.INSERT)) {
            node.settings().refuse("Update Override");
            List<Element> keyFields = node.ports().stream()
                    .filter(field -> field.get("KEYTYPE").contains("PRIMARY"))
                    .toList();
            if (keyFields.isEmpty() || !fields.containsAll(keyFields)) {
                throw new Unconvertible(
                        "it is sent updates or deletes, but its primary key is not defined or not linked");
            }
            key = keyFields.stream().map(Element::name).toList();
            items.add(Scalar.alias(operation, RowSet.OPERATION));
        }
        return YamlTree.map(
                "connection", draft.context().connection(node).name(),
                "table", draft.context().names().template(tableName(node)),
                "mode", key.isEmpty() ? null : "data-driven",
                "key", key,
                "sql", step.select(items, "", "ORDER BY " + RowSet.ORDER));
    }

    /** What the writer's switches make of each row's mark. A row that they do not allow is rejected. */
    private static String operation(StepWriter step) {
        Attributes settings = step.node().settings();
        String update = settings.is("Update else Insert")
                ? "'upsert'"
                : settings.is("Update as Insert") ? RowSet.INSERT : "'update'";
        Map<String, Boolean> allowed = Map.of(
                RowSet.INSERT,
                !settings.isOff("Insert"),
                "'update'",
                !update.equals("'update'") || !settings.isOff("Update as Update"),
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
