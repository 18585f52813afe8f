package dev.pawl.definition;

import dev.pawl.spi.Place;
import dev.pawl.spi.Sql;
import dev.pawl.spi.capture.CapturedSource;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.spi.stream.StreamName;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Reads a session: its sources, its queries and its targets. */
record SessionReader(Connectors connectors, SharedMappings mappings) {
    static final List<String> ORIGINS = List.of("file", "file-list", "table", "query", "queue", "topic", "changes");
    private static final int MAX_PARTITIONS = 256;

    Session read(Yaml value) {
        return mappings.writtenOut(value).fields("a session", fields -> {
            List<Source> sources =
                    fields
                            .entries("sources", each -> each.fields("a source", source -> sources(each.key(), source)))
                            .stream()
                            .flatMap(List::stream)
                            .toList();
            boolean onlyJudges =
                    !sources.isEmpty() && Stream.of("checks", "set").anyMatch(fields::has);
            Yaml listed =
                    onlyJudges ? fields.find("targets").orElse(value.missing("targets")) : fields.require("targets");
            if (listed.items().isEmpty() && !onlyJudges) {
                listed.error("targets needs at least one target, unless the session has checks or set");
            }
            Session session = new Session(
                    sources,
                    fields.entries("macros", SessionReader::macro),
                    fields.entries("steps", SessionReader::step),
                    fields.entries("checks", SessionReader::query),
                    fields.entries("rejects", SessionReader::query),
                    fields.entries("set", SessionReader::query),
                    listed.items().stream()
                            .map(each -> each.fields("a target", target -> target(target, sources.size())))
                            .toList(),
                    fields.find("rejects-to")
                            .map(each -> each.fields("rejects-to", target -> target(target, 1)))
                            .orElse(null),
                    fields.find("partitions")
                            .map(each -> each.fields("partitions", partitions -> partitions(partitions, sources)))
                            .orElse(null),
                    fields.find("commit-interval")
                            .map(each -> rows(each, "all", 1))
                            .orElse(null),
                    fields.find("reject-limit")
                            .map(each -> rows(each, "unlimited", 0))
                            .orElse(null),
                    fields.find("time-zone").map(SessionReader::zone).orElse(ZoneOffset.UTC),
                    realTime(fields),
                    fields.flag("blanks-count", false),
                    fields.flag("store-steps", false),
                    false);
            for (String key :
                    session.isRealTime() ? List.<String>of() : List.of("until", "flush", "max-rows-per-commit")) {
                fields.refuse(key, given -> key + " is for a session with a queue or change source");
            }
            return session;
        });
    }

    Session readSql(Yaml value) {
        return value.fields("a sql task", fields -> {
            String connection = fields.require("connection").text();
            List<Sql> statements = fields.list("statements", Yaml::sql);
            List<Session.Query> set = new ArrayList<>(fields.entries("set", SessionReader::query));
            if (statements.isEmpty() && set.isEmpty()) {
                fields.error("a sql task needs statements, or a set");
            }
            Target target = new Target.Statements(
                    connection, statements, set.stream().map(Session.Query::sql).toList(), fields.place());
            statements.forEach(statement ->
                    Session.outNames(statement).forEach(name -> set.add(new Session.Query(name, statement))));
            return new Session(
                    List.of(),
                    List.of(),
                    List.of(),
                    List.of(),
                    List.of(),
                    set,
                    List.of(target),
                    null,
                    null,
                    null,
                    null,
                    fields.find("time-zone").map(SessionReader::zone).orElse(ZoneOffset.UTC),
                    new Session.RealTime(null, null, null, null, 0, null),
                    false,
                    false,
                    true);
        });
    }

    private static Session.Query query(Yaml entry) {
        return new Session.Query(entry.key(), entry.sql());
    }

    private static Session.Query step(Yaml entry) {
        return entry.isMap()
                ? entry.fields(
                        "a step that calls",
                        fields -> new Session.Query(
                                entry.key(), fields.require("each").sql(), RowCall.read(fields)))
                : query(entry);
    }

    private static long rows(Yaml value, String endless, long least) {
        return value.textOrEmpty().equals(endless) ? Long.MAX_VALUE : value.number(least, Long.MAX_VALUE);
    }

    private static Session.Partitions partitions(Fields fields, List<Source> sources) {
        String source = sources.size() == 1 && fields.find("source").isEmpty()
                ? sources.get(0).name()
                : fields.require("source").text();
        // A source with several kinds of record is split as its first is.
        return new Session.Partitions(
                sources.stream()
                        .filter(each -> source.equals(each.writtenName()))
                        .map(Source::name)
                        .findFirst()
                        .orElse(source),
                fields.find("count")
                        .map(each -> each.integer(1, MAX_PARTITIONS))
                        .orElse(0),
                fields.text("key"));
    }

    private static Session.RealTime realTime(Fields session) {
        return session.section(
                "until",
                until -> new Session.RealTime(
                        until.find("idle").map(Yaml::positiveDuration).orElse(null),
                        until.find("messages")
                                .map(each -> each.number(1, Long.MAX_VALUE))
                                .orElse(null),
                        until.find("time").map(Yaml::positiveDuration).orElse(null),
                        session.find("flush").map(Yaml::positiveDuration).orElse(null),
                        session.find("max-rows-per-commit")
                                .map(each -> each.number(0, Long.MAX_VALUE))
                                .orElse(0L),
                        session.text("recovery-queue")));
    }

    private List<Source> sources(String name, Fields fields) {
        Yaml origin = fields.oneOf(ORIGINS.toArray(String[]::new));
        return origin.key().startsWith("file")
                ? new FileKeysReader(connectors).sources(name, origin, fields)
                : List.of(source(name, origin, fields));
    }

    private Source source(String name, Yaml origin, Fields fields) {
        Place place = fields.place();
        String connection = fields.require("connection").text();
        return switch (origin.key()) {
            case "table" ->
                new Source.Database(
                        name,
                        connection,
                        origin.template(),
                        null,
                        new FileKeysReader(connectors).columns(fields),
                        optionalColumns(fields),
                        place);
            case "query" ->
                new Source.Database(
                        name,
                        connection,
                        null,
                        origin.sql(),
                        new FileKeysReader(connectors).columns(fields),
                        optionalColumns(fields),
                        place);
            case "queue" -> new Source.Queue(name, connection, new StreamName(origin.text(), false), null, place);
            case "topic" ->
                new Source.Queue(
                        name, connection, new StreamName(origin.text(), true), fields.text("subscription"), place);
            default ->
                new Source.Changes(
                        connection,
                        new CapturedSource(
                                name,
                                origin.text(),
                                fields.find("initial")
                                        .map(each -> each.oneOf(List.of("snapshot", "none"))
                                                .equals("snapshot"))
                                        .orElse(true),
                                fields.find("cascades")
                                        .map(each -> each.oneOf(List.of("refuse", "ignore"))
                                                .equals("ignore"))
                                        .orElse(false),
                                place));
        };
    }

    private Target target(Fields fields, int sources) {
        if (Stream.of("pre-sql", "post-sql").anyMatch(fields::has)
                && Stream.of("table", "sql").noneMatch(fields::has)) {
            return new Target.Statements(
                    fields.require("connection").text(),
                    fields.list("pre-sql", Yaml::sql),
                    fields.list("post-sql", Yaml::sql),
                    fields.place());
        }
        Yaml destination = fields.oneOf("table", "file", "queue", "topic");
        Sql sql = fields.find("sql").map(Yaml::sql).orElse(null);
        if (sql == null && sources != 1) {
            fields.error("a target needs sql, unless the session has exactly one source to copy");
        }
        boolean duplicates = fields.flag("allow-duplicates", false);
        if (destination.key().equals("file")) {
            return new FileKeysReader(connectors).target(destination, fields, duplicates, sql);
        }
        String connection = fields.require("connection").text();
        if (!destination.key().equals("table")) {
            return new Target.Queue(
                    connection,
                    new StreamName(destination.text(), destination.key().equals("topic")),
                    duplicates,
                    sql,
                    fields.place());
        }
        return new Target.Table(
                connection,
                destination.template(),
                fields.choice("mode", Target.Mode.INSERT),
                fields.list("key", Yaml::text),
                fields.flag("truncate", false),
                fields.flag("create", false),
                duplicates,
                fields.list("pre-sql", Yaml::sql),
                fields.list("post-sql", Yaml::sql),
                fields.text("sequence"),
                fields.find("update-sql").map(Yaml::sql).orElse(null),
                sql,
                fields.place());
    }

    private static ZoneId zone(Yaml value) {
        if (ZoneId.getAvailableZoneIds().contains(value.text())) {
            return ZoneId.of(value.text());
        }
        value.error("there is no time zone " + value.text() + "; they are named like Europe/Berlin");
        return ZoneOffset.UTC;
    }

    private static Session.Query macro(Yaml entry) {
        if (!entry.key().matches("\\w+\\([\\w, ]*\\)")) {
            entry.error("a macro is named with its arguments, such as net(gross, tax)");
        }
        return query(entry);
    }

    private static List<String> optionalColumns(Fields fields) {
        return fields.list("optional-columns", Yaml::text);
    }
}
