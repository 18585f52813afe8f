package dev.pawl.session.mapping;

import dev.pawl.definition.Body;
import dev.pawl.definition.Fault;
import dev.pawl.definition.Folder;
import dev.pawl.definition.Layout;
import dev.pawl.definition.Place;
import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.definition.Sql;
import dev.pawl.definition.Target;
import dev.pawl.definition.Workflow;
import dev.pawl.expression.BuiltIn;
import dev.pawl.expression.ValueType;
import dev.pawl.session.context.Context;
import dev.pawl.session.context.Settings;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.DatePattern;
import dev.pawl.session.rows.SessionException;
import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.stream.Stream;

/** The faults of a folder's sessions that validation cannot find by itself. It opens no file and no database. */
public final class SqlCheck {
    private SqlCheck() {}

    /** Whether {@link #faults} would load DuckDB, which a node must not. */
    public static boolean needsEngine(Folder folder) {
        return folder.workflows().values().stream()
                .flatMap(SqlCheck::sessions)
                .anyMatch(session -> queries(session).findAny().isPresent());
    }

    /** SQL that does not parse or names what is not there, and column types and date formats that do not exist. */
    public static List<Fault> faults(Folder folder) throws IOException {
        List<Fault> faults = new ArrayList<>();
        folder.workflows().values().stream()
                .flatMap(SqlCheck::sessions)
                .forEach(session -> checkColumns(session, faults));
        if (needsEngine(folder)) {
            Settings settings = Settings.ofProcess();
            try (Engine engine = new Engine(settings, settings.mappingMemory(), ZoneOffset.UTC, () -> false)) {
                engine.confine();
                Grammar grammar = new Grammar(engine);
                for (Workflow workflow : folder.workflows().values()) {
                    sessions(workflow).forEach(session -> faults.addAll(faults(grammar, workflow, session)));
                }
            } finally {
                DurableFiles.deleteTree(settings.scratch());
            }
        }
        return faults.stream().distinct().toList();
    }

    /** A query that has SQL pasted into it cannot be judged before its run, nor can what depends on that query. */
    private static List<Fault> faults(Grammar grammar, Workflow workflow, Session session) {
        if (session.sources().isEmpty() && session.targets().stream().anyMatch(SqlCheck::isCopy)) {
            return List.of();
        }
        SessionSql sql =
                new SessionSql(grammar, session, text -> isPasted(workflow, text) ? "(SELECT 1)" : withNulls(text));
        List<Fault> faults = sql.faults.isEmpty() ? UnknownNames.in(sql) : sql.faults;
        return faults.isEmpty() ? new Rejections(sql).faults : faults;
    }

    private static boolean isCopy(Target target) {
        return target.takesRows() && target.sql() == null;
    }

    private static Stream<Sql> queries(Session session) {
        return Stream.of(
                        Stream.of(session.macros(), session.steps(), session.checks(), session.rejects(), session.set())
                                .flatMap(List::stream)
                                .map(Session.Query::sql),
                        session.targets().stream().map(Target::sql).filter(Objects::nonNull))
                .flatMap(each -> each);
    }

    private static boolean isPasted(Workflow workflow, String sql) {
        return Sql.PART
                .matcher(sql)
                .results()
                .flatMap(part -> Stream.ofNullable(part.group(1)))
                .flatMap(name -> workflow.variable(name).stream())
                .anyMatch(variable -> variable.type() == ValueType.SQL);
    }

    private static String withNulls(String sql) {
        return Sql.PART.matcher(sql).replaceAll(part -> {
            boolean isValue = part.group(1) != null
                    || (part.group(2) != null && BuiltIn.find(part.group(2)).isPresent());
            return isValue ? "getvariable('value')" : Matcher.quoteReplacement(part.group());
        });
    }

    private static Stream<Session> sessions(Workflow workflow) {
        return workflow.allTasks().stream()
                .filter(task -> task.kind() == Body.Kind.SESSION)
                .map(task -> (Session) task.body());
    }

    private static void checkColumns(Session session, List<Fault> faults) {
        for (Source source : session.sources()) {
            switch (source.kind()) {
                case FILE -> checkLayout(((Source.File) source).layout(), source.place(), faults);
                case DATABASE -> checkTypes(((Source.Database) source).columns(), source.place(), faults);
                case QUEUE, CHANGES -> {}
            }
        }
        for (Target target : session.targets()) {
            if (target instanceof Target.File file) {
                checkLayout(file.layout(), file.place(), faults);
            }
        }
    }

    private static void checkLayout(Layout layout, Place place, List<Fault> faults) {
        checkTypes(layout.columns(), place, faults);
        try {
            Optional.ofNullable(layout.dateFormat()).ifPresent(DatePattern::new);
        } catch (SessionException e) {
            faults.add(Fault.error(place, e.getMessage()));
        }
    }

    private static void checkTypes(List<Layout.Column> columns, Place place, List<Fault> faults) {
        columns.stream()
                .filter(column -> DataType.parse(column.type()).isEmpty())
                .forEach(column -> faults.add(Fault.error(place, Context.unknownType(column))));
    }
}
