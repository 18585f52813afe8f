package dev.pawl.definition;

import dev.pawl.expression.Template;
import java.nio.charset.Charset;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;

/** Reads a session: its sources, its queries and its targets. */
final class SessionReader {
    private static final int MAX_PARTITIONS = 256;

    private SessionReader() {}

    static Session read(Yaml value) {
        return value.fields("a session", fields -> {
            List<Source> sources =
                    fields.entries("sources", each -> each.fields("a source", source -> source(each.key(), source)));
            Yaml listed = fields.require("targets");
            if (listed.items().isEmpty()) {
                listed.error("targets needs at least one target");
            }
            Session session = new Session(
                    sources,
                    fields.entries("macros", SessionReader::macro),
                    fields.entries("steps", SessionReader::query),
                    fields.entries("checks", SessionReader::query),
                    fields.entries("rejects", SessionReader::query),
                    fields.entries("set", SessionReader::query),
                    listed.items().stream()
                            .map(each -> each.fields("a target", target -> target(target, sources)))
                            .toList(),
                    fields.find("partitions")
                            .map(each -> each.fields("partitions", partitions -> partitions(partitions, sources)))
                            .orElse(null),
                    fields.find("commit-interval")
                            .map(each -> rows(each, "all", 1))
                            .orElse(Session.DEFAULT_COMMIT_INTERVAL),
                    fields.find("reject-limit")
                            .map(each -> rows(each, "unlimited", 0))
                            .orElse(0L),
                    fields.find("time-zone").map(SessionReader::zone).orElse(ZoneOffset.UTC),
                    realTime(fields));
            for (String key :
                    session.isRealTime() ? List.<String>of() : List.of("until", "flush", "max-rows-per-commit")) {
                fields.refuse(key, given -> key + " is for a session with a queue or change source");
            }
            return session;
        });
    }

    private static Session.Query query(Yaml entry) {
        return new Session.Query(entry.key(), entry.sql());
    }

    private static long rows(Yaml value, String endless, long least) {
        return value.textOrEmpty().equals(endless) ? Long.MAX_VALUE : value.number(least, Long.MAX_VALUE);
    }

    private static Session.Partitions partitions(Fields fields, List<Source> sources) {
        String source = sources.size() == 1 && fields.find("source").isEmpty()
                ? sources.get(0).name()
                : fields.require("source").text();
        return new Session.Partitions(
                source,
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

    private static Source source(String name, Fields fields) {
        Yaml origin = fields.oneOf("file", "file-list", "table", "query", "queue", "topic", "changes");
        Place place = fields.place();
        if (origin.key().startsWith("file")) {
            return new Source.File(
                    name,
                    origin.template(),
                    origin.key().equals("file-list"),
                    layout(fields),
                    fields.find("archive").map(Yaml::template).orElse(null),
                    fields.flag("allow-empty", false),
                    fields.text("file-name-column"),
                    optionalColumns(fields),
                    place);
        }
        String connection = fields.require("connection").text();
        return switch (origin.key()) {
            case "table" ->
                new Source.Database(
                        name, connection, origin.template(), null, columns(fields), optionalColumns(fields), place);
            case "query" ->
                new Source.Database(
                        name, connection, null, origin.sql(), columns(fields), optionalColumns(fields), place);
            case "queue" -> new Source.Queue(name, connection, origin.text(), false, null, place);
            case "topic" -> new Source.Queue(name, connection, origin.text(), true, fields.text("subscription"), place);
            default ->
                new Source.Changes(
                        name,
                        connection,
                        origin.text(),
                        fields.find("initial")
                                .map(each ->
                                        each.oneOf(List.of("snapshot", "none")).equals("snapshot"))
                                .orElse(true),
                        fields.find("cascades")
                                .map(each ->
                                        each.oneOf(List.of("refuse", "ignore")).equals("ignore"))
                                .orElse(false),
                        place);
        };
    }

    private static Target target(Fields fields, List<Source> sources) {
        if (Stream.of("pre-sql", "post-sql").anyMatch(fields::has)
                && Stream.of("table", "sql").noneMatch(fields::has)) {
            return statements(fields);
        }
        Yaml destination = fields.oneOf("table", "file", "queue", "topic");
        Sql sql = fields.find("sql").map(Yaml::sql).orElse(null);
        if (sql == null && sources.size() != 1) {
            fields.error("a target needs sql, unless the session has exactly one source to copy");
        }
        boolean duplicates = fields.flag("allow-duplicates", false);
        if (destination.key().equals("file")) {
            return new Target.File(
                    destination.template(),
                    layout(fields),
                    fields.flag("append", false),
                    fields.flag("create", false),
                    duplicates,
                    sql,
                    fields.place());
        }
        String connection = fields.require("connection").text();
        if (!destination.key().equals("table")) {
            return new Target.Queue(
                    connection, destination.text(), destination.key().equals("topic"), duplicates, sql, fields.place());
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
                sql,
                fields.place());
    }

    private static Target statements(Fields fields) {
        return new Target.Table(
                fields.require("connection").text(),
                Template.literal(""),
                Target.Mode.INSERT,
                List.of(),
                false,
                false,
                false,
                fields.list("pre-sql", Yaml::sql),
                fields.list("post-sql", Yaml::sql),
                null,
                null,
                fields.place());
    }

    private static Layout layout(Fields fields) {
        return new Layout(
                fields.find("format")
                        .map(each -> each.choice(Layout.Format.class))
                        .orElse(null),
                columns(fields),
                fields.find("delimiter").map(SessionReader::delimiter).orElse(null),
                fields.find("header").map(Yaml::flag).orElse(null),
                fields.find("encoding").map(SessionReader::encoding).orElse(null),
                fields.text("date-format"),
                fields.find("decimal-separator")
                        .map(each -> each.oneOf(List.of(".", ",")))
                        .orElse(null),
                fields.find("thousands-separator").map(Yaml::textOrEmpty).orElse(null),
                fields.find("quote").map(SessionReader::quote).orElse("\""),
                fields.text("null-text"),
                fields.find("skip-rows").map(each -> each.integer(0, 1_000_000)).orElse(null),
                fields.find("ragged").map(SessionReader::ragged).orElse(Layout.Ragged.NONE),
                fields.find("trim").map(Yaml::flag).orElse(null),
                fields.find("width-unit")
                        .map(each -> each.choice(Layout.WidthUnit.class))
                        .orElse(null),
                fields.find("empty-rows")
                        .map(each -> each.choice(Layout.EmptyRows.class))
                        .orElse(null));
    }

    private static Layout.Ragged ragged(Yaml value) {
        if (value.textOrEmpty().equalsIgnoreCase("short")) {
            return Layout.Ragged.SHORT;
        }
        return value.flag() ? Layout.Ragged.SHORT_AND_LONG : Layout.Ragged.NONE;
    }

    private static String delimiter(Yaml value) {
        String text = value.textOrEmpty();
        if (!text.matches("[^\r\n]{1,8}")) {
            value.error("delimiter is 1 to 8 characters and no line end, such as \";\" or tab");
        }
        return text.equals("tab") || text.equals("\\t") ? "\t" : text;
    }

    private static String quote(Yaml value) {
        String text = value.textOrEmpty();
        if (!text.matches("none|\\p{Punct}")) {
            value.error("quote is one punctuation character, or none");
        }
        return text.equals("none") ? "" : text;
    }

    private static String encoding(Yaml value) {
        if (!value.text().matches("\\p{Alnum}[\\w.:+-]*") || !Charset.isSupported(value.text())) {
            value.error("there is no encoding " + value.text() + "; they are named like UTF-8 or windows-1252");
        }
        return value.text();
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

    private static List<Layout.Column> columns(Fields fields) {
        return fields.entries("columns", SessionReader::column);
    }

    private static List<String> optionalColumns(Fields fields) {
        return fields.list("optional-columns", Yaml::text);
    }

    private static Layout.Column column(Yaml entry) {
        if (entry.isMap()) {
            return entry.fields(
                    "a column",
                    fields -> new Layout.Column(
                            entry.key(),
                            fields.find("type").map(Yaml::text).orElse("varchar"),
                            fields.find("width")
                                    .map(each -> each.integer(1, 1_000_000))
                                    .orElse(0)));
        }
        if (entry.isNull() && entry.key().endsWith(")")) {
            entry.error("inside { }, put quotes around a type with a comma, as in \"decimal(18,2)\"");
            return new Layout.Column(entry.key(), "varchar", 0);
        }
        return new Layout.Column(entry.key(), entry.text(), 0);
    }
}
