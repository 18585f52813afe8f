package dev.pawl.session.mapping;

import dev.pawl.definition.DefinitionFault;
import dev.pawl.definition.Folder;
import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.definition.Target;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.expression.BuiltIn;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.spi.Place;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.Sql;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.StyleKeys;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.DatePattern;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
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
    public static List<DefinitionFault> faults(Folder folder) throws IOException {
        List<DefinitionFault> faults = new ArrayList<>();
        folder.workflows().values().stream()
                .flatMap(SqlCheck::sessions)
                .forEach(session -> checkColumns(session, faults));
        if (needsEngine(folder)) {
            RunnerSettings settings = RunnerSettings.ofProcess();
            try (DuckDb engine = new DuckDb(settings, settings.mappingMemory(), ZoneOffset.UTC, () -> false)) {

                Grammar grammar = new Grammar(engine);
                for (WorkflowDefinition workflow : folder.workflows().values()) {
                    workflow.allTasks()
                            .forEach(task -> task.session()
                                    .filter(session -> !session.isSql())
                                    .ifPresent(
                                            session -> faults.addAll(faults(grammar, workflow, task.path(), session))));
                }
            } finally {
                DurableFiles.deleteTree(settings.scratch());
            }
        }
        return faults.stream().distinct().toList();
    }

    /** A query that has SQL pasted into it cannot be judged before its run, nor can what depends on that query. */
    private static List<DefinitionFault> faults(
            Grammar grammar, WorkflowDefinition workflow, String path, Session session) {
        if (session.sources().isEmpty() && session.targets().stream().anyMatch(SqlCheck::isCopy)) {
            return List.of();
        }
        SessionSql sql = new SessionSql(
                grammar, session, text -> isPasted(workflow, path, text) ? "(SELECT 1)" : withNulls(text));
        List<DefinitionFault> faults = sql.faults.isEmpty() ? UnknownNames.in(sql) : sql.faults;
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
                        session.targets().stream()
                                .flatMap(target ->
                                        Stream.concat(Stream.ofNullable(target.sql()), target.lines().stream())))
                .flatMap(each -> each);
    }

    private static boolean isPasted(WorkflowDefinition workflow, String path, String sql) {
        return Sql.PART
                .matcher(sql)
                .results()
                .flatMap(part -> Stream.ofNullable(part.group(1)))
                .flatMap(name -> workflow.variable(path, name).stream())
                .anyMatch(variable -> variable.type() == ValueType.SQL);
    }

    private static String withNulls(String sql) {
        return Sql.PART.matcher(sql).replaceAll(part -> {
            boolean isValue = part.group(1) != null
                    || (part.group(2) != null && BuiltIn.find(part.group(2)).isPresent());
            return isValue ? "getvariable('value')" : Matcher.quoteReplacement(part.group());
        });
    }

    private static Stream<Session> sessions(WorkflowDefinition workflow) {
        return workflow.allTasks().stream()
                .flatMap(task -> task.session().stream())
                .filter(session -> !session.isSql());
    }

    private static void checkColumns(Session session, List<DefinitionFault> faults) {
        session.sources(Source.File.class).forEach(file -> checkLayout(file.layout(), file.place(), faults));
        session.sources(Source.Database.class).forEach(source -> checkTypes(source.columns(), source.place(), faults));
        session.targets(Target.File.class).values().forEach(file -> checkLayout(file.layout(), file.place(), faults));
    }

    private static void checkLayout(Layout layout, Place place, List<DefinitionFault> faults) {
        checkTypes(layout.columns(), place, faults);
        try {
            layout.get(StyleKeys.DATE_FORMAT).ifPresent(DatePattern::new);
        } catch (SessionException e) {
            faults.add(DefinitionFault.error(place, e.getMessage()));
        }
    }

    private static void checkTypes(List<DeclaredColumn> columns, Place place, List<DefinitionFault> faults) {
        columns.stream()
                .filter(column -> DataType.parse(column.type()).isEmpty())
                .forEach(column -> faults.add(DefinitionFault.error(place, column.unknownType())));
    }
}
