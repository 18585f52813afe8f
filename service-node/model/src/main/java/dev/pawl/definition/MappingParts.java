package dev.pawl.definition;

import com.google.common.collect.Maps;
import dev.pawl.expression.Template;
import dev.pawl.spi.Sql;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A session as a graph for people to look at. Which part reads which is told from the words of the SQL. */
public final class MappingParts {
    /**
     * @param kind source, macro, step, check, rejects, set, query or target
     * @param position among the session's targets; -1 for other parts
     * @param texts its SQL, under the keys that it has in YAML
     * @param reads ids of earlier parts
     */
    public record Part(
            String kind,
            String name,
            int position,
            String detail,
            String data,
            List<Map.Entry<String, Sql>> texts,
            List<String> reads) {
        public String id() {
            return kind + " " + (position < 0 ? name : position + 1);
        }
    }

    private final List<Part> parts = new ArrayList<>();
    private final Map<String, Part> relations = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, Part> macros = new LinkedHashMap<>();

    private MappingParts() {}

    public static List<Part> of(Session session) {
        MappingParts graph = new MappingParts();
        session.sources().forEach(source -> source.accept(graph.new Sources()));
        // A macro may read a step, and so stands just before the first part that calls it.
        Map<String, Session.Query> unused = new LinkedHashMap<>();
        session.macros().forEach(macro -> unused.put(macro.name().replaceFirst("(?s)\\s*\\(.*", ""), macro));
        session.steps().forEach(step -> graph.relations.put(step.name(), graph.query("step", step, -1, unused)));
        session.checks().forEach(check -> graph.query("check", check, -1, unused));
        session.rejects().forEach(rejects -> graph.query("rejects", rejects, -1, unused));
        session.set().forEach(set -> graph.query("set", set, -1, unused));
        List<Target> targets = session.withRejectsTarget().targets();
        for (int position = 0; position < targets.size(); position++) {
            Target target = targets.get(position);
            Sql sql = target.sql();
            Stream<Part> read = position == session.targets().size()
                    ? graph.parts.stream().filter(part -> part.kind().equals("rejects"))
                    : sql != null
                            ? Stream.of(
                                    graph.query("query", new Session.Query(queryName(position), sql), position, unused))
                            : graph.parts.stream().filter(part -> part.kind().equals("source") && target.takesRows());
            graph.parts.add(target.accept(new Targets(
                    position,
                    position == session.targets().size(),
                    read.map(Part::id).toList())));
        }
        return graph.parts;
    }

    /** What the rows of a source that no {@code rejects} query takes out are called where they are counted. */
    public static String keptName(String source) {
        return "kept of " + source;
    }

    /** What a target's query is called where it is timed. */
    public static String queryName(int position) {
        return "sql of target " + (position + 1);
    }

    private Part query(String kind, Session.Query query, int position, Map<String, Session.Query> unused) {
        SqlTables words = new SqlTables(query.sql().text());
        for (String name : List.copyOf(unused.keySet())) {
            Session.Query macro = words.mentions(name, true) ? unused.remove(name) : null;
            if (macro != null) {
                macros.put(name, query("macro", macro, -1, unused));
            }
        }
        List<Part> tables = words.read.stream()
                .flatMap(name -> Stream.ofNullable(relations.get(name)))
                .toList();
        // As after PIVOT, a table may stand where no FROM does.
        Stream<Part> read = !tables.isEmpty() || kind.equals("macro")
                ? tables.stream()
                : relations.values().stream().filter(part -> words.mentions(part.name(), false));
        Optional<RowCall> call = Optional.ofNullable(query.call());
        Optional<RowCall.Statement> statement = call.flatMap(RowCall::statement);
        Part part = new Part(
                kind,
                query.name(),
                position,
                call.map(any -> "makes a call for each row"
                                + statement.map(each -> on(each.connection())).orElse(""))
                        .orElse(""),
                "",
                Stream.concat(
                                texts("sql", query.sql()),
                                statement.stream().flatMap(each -> texts(each.changes() ? "run" : "ask", each.sql())))
                        .toList(),
                Stream.concat(read, Maps.filterKeys(macros, name -> words.mentions(name, true)).values().stream())
                        .map(Part::id)
                        .distinct()
                        .toList());
        parts.add(part);
        return part;
    }

    private static Stream<Map.Entry<String, Sql>> texts(String key, @Nullable Sql sql) {
        return sql == null ? Stream.empty() : Stream.of(Map.entry(key, sql));
    }

    private static String on(@Nullable String connection) {
        return connection == null ? "" : " on " + connection;
    }

    private final class Sources implements Source.Visitor {
        @Override
        public void file(Source.File source) {
            add(
                    source,
                    source.list() ? "the files listed in " : "file ",
                    source.path().text());
        }

        @Override
        public void database(Source.Database source) {
            Template table = source.table();
            add(source, table == null ? "query" : "table ", table == null ? "" : table.text());
        }

        @Override
        public void queue(Source.Queue source) {
            add(
                    source,
                    source.destination().topic() ? "topic " : "queue ",
                    source.destination().name());
        }

        @Override
        public void changes(Source.Changes source) {
            add(source, "changes to ", source.captured().table());
        }

        private void add(Source source, String sort, String data) {
            Part part = new Part(
                    "source",
                    source.name(),
                    -1,
                    sort + data + on(source.connection()),
                    data,
                    texts("query", source.query()).toList(),
                    List.of());
            parts.add(part);
            relations.put(source.name(), part);
        }
    }

    private record Targets(int position, boolean ofRejects, List<String> reads) implements Target.Visitor<Part> {
        @Override
        public Part table(Target.Table target) {
            return part(
                    target,
                    "table",
                    (target.truncate() ? "truncate and " : "")
                            + Names.key(target.mode())
                            + (target.key().isEmpty() ? "" : " by " + String.join(", ", target.key())),
                    texts("update-sql", target.updateSql()));
        }

        @Override
        public Part statements(Target.Statements target) {
            return part(target, "statements", "", Stream.empty());
        }

        @Override
        public Part file(Target.File target) {
            return part(
                    target,
                    "file",
                    target.append() ? "append" : "replace",
                    Stream.concat(texts("first-lines", target.firstLines()), texts("last-lines", target.lastLines())));
        }

        @Override
        public Part queue(Target.Queue target) {
            return part(target, target.destination().topic() ? "topic" : "queue", "", Stream.empty());
        }

        private Part part(Target target, String sort, String how, Stream<Map.Entry<String, Sql>> own) {
            return new Part(
                    "target",
                    target.name().text(),
                    position,
                    sort
                            + on(target.connection())
                            + (how.isEmpty() ? "" : ": " + how)
                            + (ofRejects ? "; it gets the rejected rows" : ""),
                    target.takesRows() ? target.name().text() : "",
                    Stream.of(
                                    target.preSql().stream()
                                            .flatMap(sql -> texts(target.takesRows() ? "pre-sql" : "sql", sql)),
                                    own,
                                    target.postSql().stream().flatMap(sql -> texts("post-sql", sql)))
                            .flatMap(each -> each)
                            .toList(),
                    reads);
        }
    }
}
