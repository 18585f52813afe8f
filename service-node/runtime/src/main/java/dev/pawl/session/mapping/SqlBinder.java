package dev.pawl.session.mapping;

import dev.pawl.definition.RowCall;
import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.definition.Target;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.expression.BuiltIn;
import dev.pawl.session.context.SessionValues;
import dev.pawl.spi.format.SqlEngine;
import dev.pawl.wire.Binding;
import java.io.IOException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.duckdb.DuckDBConnection;

/**
 * Runs sessions' SQL over empty tables of their sources' declared columns, which finds every unknown name and wrong
 * type without opening a file or a database. It may be called from several threads.
 */
public final class SqlBinder implements AutoCloseable {
    private final DuckDBConnection database;

    public SqlBinder() throws IOException {
        database = DuckDbInstance.connect();
        try (Statement statement = database.createStatement()) {
            statement.execute("SET threads = 1; SET enable_external_access = false; SET lock_configuration = true");
        } catch (SQLException e) {
            throw new IOException(e);
        }
    }

    /**
     * @param queryColumns for each source that is not a file, its columns' SQL types by name
     * @return the first query that does not bind, and why
     */
    public Optional<String> bind(
            WorkflowDefinition workflow, TaskDefinition task, Map<String, Map<String, String>> queryColumns) {
        Session session = task.session().orElseThrow();
        SessionValues values = samples(workflow);
        UnaryOperator<String> sql = text -> values.bind(
                text,
                value -> "CAST(NULL AS "
                        + (value.type().isText() ? "text" : value.type().key()) + ")");
        List<Map.Entry<String, String>> statements = new ArrayList<>();
        for (Source source : session.sources()) {
            statements.add(Map.entry(
                    "source " + source.name(),
                    "CREATE TEMP TABLE " + SqlEngine.quote(source.name()) + " (" + columns(source, queryColumns)
                            + ")"));
        }
        session.macros()
                .forEach(macro -> statements.add(Map.entry(
                        "macro " + macro.name(),
                        "CREATE TEMP MACRO " + macro.name() + " AS ("
                                + sql.apply(macro.sql().text()) + "\n)")));
        // A table and not a view, so that each step is bound once however many follow it.
        session.steps()
                .forEach(step -> statements.add(Map.entry(
                        "step " + step.name(),
                        "CREATE TEMP TABLE " + SqlEngine.quote(step.name()) + " AS "
                                + withAnswer(step, sql.apply(step.sql().text())))));
        Stream.of(session.checks(), session.rejects(), session.set())
                .flatMap(List::stream)
                .forEach(query -> statements.add(
                        Map.entry(query.name(), sql.apply(query.sql().text()))));
        session.targets().stream()
                .map(Target::sql)
                .filter(Objects::nonNull)
                .forEach(query -> statements.add(Map.entry("a target", sql.apply(query.text()))));
        String at = "";
        try (java.sql.Connection connection = database.duplicate();
                Statement statement = connection.createStatement()) {
            for (Map.Entry<String, String> each : statements) {
                at = each.getKey();
                statement.execute(each.getValue());
            }
            return Optional.empty();
        } catch (SQLException e) {
            return Optional.of(at + ": " + DuckDb.explain(String.valueOf(e.getMessage())));
        }
    }

    private static String withAnswer(Session.Query step, String query) {
        RowCall call = step.call();
        if (call == null || call.allColumns().isEmpty()) {
            return query;
        }
        String replaced = call.allColumns().stream()
                .map(column -> "'" + column.name().toLowerCase(Locale.ROOT).replace("'", "''") + "'")
                .collect(Collectors.joining(", "));
        return call.allColumns().stream()
                .map(column -> ", CAST(NULL AS " + column.type() + ") AS " + SqlEngine.quote(column.name()))
                .collect(Collectors.joining(
                        "", "SELECT COLUMNS(lambda c: lower(c) NOT IN (" + replaced + "))", " FROM (" + query + "\n)"));
    }

    private static SessionValues samples(WorkflowDefinition workflow) {
        List<Binding> variables = workflow.declared().values().stream()
                .map(each -> SessionValues.binding(
                        each.name(),
                        Objects.requireNonNullElse(
                                each.defaultValue(), each.type().initial())))
                .toList();
        return new SessionValues(
                variables,
                Arrays.stream(BuiltIn.values())
                        .map(each ->
                                SessionValues.binding(each.key(), each.type().initial()))
                        .toList());
    }

    private static String columns(Source source, Map<String, Map<String, String>> queryColumns) {
        Map<String, String> columns = new LinkedHashMap<>(queryColumns.getOrDefault(source.name(), Map.of()));
        if (source instanceof Source.File file) {
            file.layout().columns().forEach(column -> columns.putIfAbsent(column.name(), column.type()));
            Optional.ofNullable(file.fileNameColumn()).ifPresent(name -> columns.put(name, "text"));
        }
        return columns.entrySet().stream()
                .map(column -> SqlEngine.quote(column.getKey()) + " " + column.getValue())
                .collect(Collectors.joining(", "));
    }

    @Override
    public void close() throws IOException {
        try {
            database.close();
        } catch (SQLException e) {
            throw new IOException(e);
        }
    }
}
