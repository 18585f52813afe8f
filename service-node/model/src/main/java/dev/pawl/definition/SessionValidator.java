package dev.pawl.definition;

import com.google.common.base.Splitter;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Place;
import dev.pawl.spi.Sql;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.StyleKeys;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.stream.LogStream;
import dev.pawl.spi.stream.StreamName;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds what is wrong with a session without opening a file or a database. */
final class SessionValidator implements Source.Visitor, Target.Visitor<List<String>> {
    static final String DATABASE = "a database";
    private static final String BROKER = "a broker";
    static final String LOCATION = "a place for files";

    private final Folder folder;
    private final TaskDefinition task;
    private final Session session;
    private final DeclaredNames names;
    private final Faults faults;

    SessionValidator(Folder folder, TaskDefinition task, Session session, DeclaredNames names, Faults faults) {
        this.folder = folder;
        this.task = task;
        this.session = session;
        this.names = names;
        this.faults = faults;
    }

    void validate() {
        Set<String> tables = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Source source : session.sources()) {
            source.templates().forEach(each -> names.check(each, source.place()));
            sql(source.query());
            source.accept(this);
            unique(tables, source.name(), source.place());
        }
        session.steps().forEach(step -> unique(tables, step.name(), step.sql().place()));
        Stream.of(session.macros(), session.steps(), session.checks(), session.rejects(), session.set())
                .flatMap(List::stream)
                .forEach(query -> sql(query.sql()));
        session.set().forEach(this::assignment);
        for (Session.Query step : session.steps()) {
            Optional.ofNullable(step.call())
                    .ifPresent(call -> call(call, step.sql().place()));
        }
        if (session.isSql()) {
            session.targets().get(0).statements().forEach(this::leavesTheTransactionAlone);
            session.targets().get(0).postSql().stream()
                    .filter(query -> !Session.outNames(query).isEmpty())
                    .forEach(query -> faults.error(
                            query.place(), "OUT values belong under statements; set takes the first value of a query"));
        }
        if (session.targets().isEmpty() && (session.partitions() != null || session.isRealTime())) {
            faults.error(
                    task.place(),
                    "a session with no target reads its sources once and whole; give it a target, or"
                            + " remove partitions and real-time sources");
        }
        session.targets().forEach(this::target);
        Target rejectsTo = session.rejectsTo();
        if (rejectsTo != null) {
            rejectsTo(rejectsTo);
        }
        Session.Partitions partitions = session.partitions();
        List<String> sources = session.sources().stream().map(Source::name).toList();
        if (partitions != null && !sources.contains(partitions.source())) {
            faults.unknown(
                    task.place(),
                    "partitions: there is no source " + partitions.source(),
                    partitions.source(),
                    sources);
        } else if (partitions != null && !session.isRealTime()) {
            partitions(partitions, session.sources().get(sources.indexOf(partitions.source())));
        }
    }

    @Override
    public void file(Source.File source) {
        List<String> found = layout(source.connection(), source.layout(), source.place());
        Stream.of(source.list() ? source.path() : null, source.archive())
                .filter(Objects::nonNull)
                .forEach(path -> FileRules.ofPlace(path.text()).ifPresent(found::add));
        found.addAll(new FileRules(folder.connectors())
                .ofSource(source.list() ? "*" : source.path().text(), source));
        found.forEach(fault -> faults.error(source.place(), fault));
    }

    @Override
    public void database(Source.Database source) {
        connection(source.connection(), DATABASE, source.place());
    }

    @Override
    public void queue(Source.Queue source) {
        connection(source.connection(), BROKER, source.place());
        requireTopic(source.connection(), source.destination()).forEach(fault -> faults.error(source.place(), fault));
    }

    @Override
    public void changes(Source.Changes source) {
        connection(source.connection(), DATABASE, source.place());
    }

    @Override
    public List<String> table(Target.Table target) {
        connection(target.connection(), DATABASE, target.place());
        return target.truncate() && (target.mode() == Target.Mode.UPDATE || target.mode() == Target.Mode.DELETE)
                ? List.of("truncate would leave no rows to " + Names.key(target.mode()) + "; remove it")
                : List.of();
    }

    @Override
    public List<String> statements(Target.Statements target) {
        connection(target.connection(), DATABASE, target.place());
        return List.of();
    }

    @Override
    public List<String> file(Target.File target) {
        List<String> found = layout(target.connection(), target.layout(), target.place());
        found.addAll(new FileRules(folder.connectors())
                .ofTarget(target.fileNameColumn() == null ? target.name().text() : "*", target));
        if (target.fileNameColumn() != null) {
            FileRules.ofPlace(target.name().text()).ifPresent(found::add);
        }
        return found;
    }

    @Override
    public List<String> queue(Target.Queue target) {
        connection(target.connection(), BROKER, target.place());
        return requireTopic(target.connection(), target.destination());
    }

    private List<String> requireTopic(String connection, StreamName destination) {
        return !destination.topic()
                        && folder.connection(connection)
                                .flatMap(folder.connectors()::stream)
                                .filter(LogStream.class::isInstance)
                                .isPresent()
                ? List.of("connection " + connection + " has topics and no queues; write topic: " + destination.name())
                : List.of();
    }

    private void rejectsTo(Target target) {
        Session alone = session.withRejectsTarget();
        int last = session.targets().size();
        Target.Table table = alone.targets(Target.Table.class).get(last);
        Target.File file = alone.targets(Target.File.class).get(last);
        boolean isPlain = table != null
                ? table.mode() == Target.Mode.INSERT
                : file != null && file.fileNameColumn() == null && file.lines().isEmpty();
        if (!isPlain || target.sql() != null || target.statements().findAny().isPresent()) {
            faults.error(
                    target.place(),
                    "rejects-to is one table or one file, which gets the rejects as they are; it takes"
                            + " no SQL, mode or file-name-column");
        }
        if (session.targets().stream()
                .anyMatch(other -> other.name().equals(target.name())
                        && Objects.equals(other.connection(), target.connection()))) {
            faults.error(target.place(), "rejects-to names one of the session's targets; give the rejects their own");
        }
        names.check(target.name(), target.place());
        target.accept(this).forEach(fault -> faults.error(target.place(), fault));
    }

    private List<String> layout(@Nullable String connection, Layout layout, Place place) {
        if (connection != null) {
            connection(connection, LOCATION, place);
        }
        List<String> found = new ArrayList<>();
        if (layout.get(StyleKeys.DECIMAL_SEPARATOR)
                .orElse(".")
                .equals(layout.get(StyleKeys.THOUSANDS_SEPARATOR).orElse(""))) {
            found.add("thousands-separator is the same as the decimal separator; set decimal-separator too");
        }
        return found;
    }

    /** Its checkpoint is in that transaction, and in a table that the connection's schema finds. */
    private void leavesTheTransactionAlone(Sql sql) {
        String code = new Query(List.of(sql.text()), List.of(), ZoneOffset.UTC).code();
        List<String> parts = code.matches("(?s).*(\\$|\\bend\\b|^do\\b).*")
                ? List.of()
                : Splitter.on(';').trimResults().omitEmptyStrings().splitToList(code);
        for (String part : parts) {
            if (part.matches("(?s)(rollback|abort|savepoint|save tran|release|begin|start\\s+transaction)\\b.*")
                    || (part.matches("commit(\\s+\\w+)?") && parts.size() > 1)) {
                faults.error(
                        sql.place(),
                        "Pawl begins and ends this task's transaction itself. Write COMMIT as a statement of its own;"
                                + " to undo a part, use a block or a procedure");
            } else if (part.matches("(?s)(set\\s+(local\\s+|session\\s+)?(search_path|schema)|use"
                    + "|alter\\s+session\\s+set\\s+current_schema)\\b.*")) {
                faults.error(
                        sql.place(),
                        "in another schema Pawl would not find its recovery tables; put this into the connection's"
                                + " on-connect, or name the schema with each table");
            }
        }
    }

    private void call(RowCall call, Place place) {
        call.statement().ifPresent(statement -> {
            connection(statement.connection(), DATABASE, place);
            sql(statement.sql());
        });
        if (call.callee() instanceof RowCall.Counter counter) {
            names.check(counter.file(), place);
        }
        if (call.columns().isEmpty() && !call.hasEffects()) {
            faults.error(place, "ask needs the columns of its answer, with their types");
        }
        call.columns().stream()
                .filter(column -> DataType.parse(column.type()).isEmpty())
                .forEach(column -> faults.error(place, column.unknownType()));
    }

    private void target(Target target) {
        if (target instanceof Target.Table table && table.updateSql() != null) {
            sql(table.updateSql());
            if (table.mode() != Target.Mode.DATA_DRIVEN || session.isRealTime()) {
                faults.error(table.place(), "update-sql is for a batch session's target with mode: data-driven");
            }
        }
        Place place = target.place();
        sql(target.sql());
        target.lines().forEach(this::sql);
        names.check(target.name(), place);
        target.statements().forEach(this::sql);
        target.accept(this).forEach(fault -> faults.error(place, fault));
        // Change capture starts warm from its tokens whatever the strategy, so a restart repeats nothing.
        boolean warm = !session.sources(Source.Changes.class).isEmpty();
        if (task.strategy() == TaskDefinition.Strategy.RESTART
                && target.accumulates()
                && !target.allowDuplicates()
                && !warm) {
            faults.error(
                    place,
                    "with recovery: restart, " + task.name() + " would write this target's rows twice;"
                            + " use recovery: resume, truncate: true or mode: upsert, or accept it with"
                            + " allow-duplicates: true");
        }
    }

    private void connection(String name, String needed, Place place) {
        connection(folder, name, needed, place, faults);
    }

    static void connection(Folder folder, String name, String needed, Place place, Faults faults) {
        Endpoint connection = folder.connection(name).orElse(null);
        if (connection == null) {
            faults.unknown(
                    place,
                    Definitions.CONNECTIONS_FILE + " has no connection " + name,
                    name,
                    folder.connections().keySet());
            return;
        }
        String sort = connection.isDatabase()
                ? DATABASE
                : folder.connectors().stream(connection).isPresent() ? BROKER : LOCATION;
        if (!sort.equals(needed)) {
            faults.error(place, "connection " + name + " is " + sort + ", and this needs " + needed);
        }
    }

    private void partitions(Session.Partitions partitions, Source source) {
        if (partitions.count() == 0 && !session.sources(Source.File.class).contains(source)) {
            faults.error(task.place(), "partitions of a database source need a count");
        } else if (partitions.key() != null && partitions.count() == 0) {
            faults.error(task.place(), "partitions by key need a count");
        }
    }

    private void unique(Set<String> tables, String name, Place place) {
        if (!tables.add(name)) {
            faults.error(place, "two sources or steps are named " + name + "; rename one");
        }
    }

    private void assignment(Session.Query query) {
        names.assigned(query.name(), query.sql().place());
        Sql.PART
                .matcher(query.sql().text())
                .results()
                .map(part -> part.group(1))
                .filter(Objects::nonNull)
                .forEach(name -> names.checkNotSecret(name, query.sql().place()));
    }

    private void sql(@Nullable Sql sql) {
        sql(sql, names, faults);
    }

    static void sql(@Nullable Sql sql, DeclaredNames names, Faults faults) {
        if (sql == null || !sql.text().contains("$$")) {
            return;
        }
        Matcher part = Sql.PART.matcher(sql.text());
        while (part.find()) {
            String name = part.group(1);
            if (name != null) {
                names.checkDeclared(name, sql.place());
            } else if (part.group().startsWith("'")
                    && Sql.VARIABLE.matcher(part.group()).find()) {
                faults.error(
                        sql.place(),
                        "a $$NAME is a bound value, and is not replaced inside quotes; remove the quotes around"
                                + " it, or join the parts with ||");
            }
        }
    }
}
