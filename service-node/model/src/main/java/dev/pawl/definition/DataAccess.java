package dev.pawl.definition;

import com.google.common.base.Strings;
import dev.pawl.expression.Scope;
import dev.pawl.expression.Template;
import dev.pawl.spi.Sql;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A table, file, queue or topic that a task reads or writes, as far as its definition tells.
 *
 * @param connection empty for a file of the nodes
 * @param namespace the server, as OpenLineage names it
 * @param database the one that the connection opens; empty if it does not say
 * @param name with * for what is not known; a file of the nodes by its absolute path
 * @param target the position among the session's targets; -1 for anything else
 */
public record DataAccess(
        boolean writes, boolean isFile, String connection, String namespace, String database, String name, int target) {
    private static final Pattern SERVER =
            Pattern.compile("(?:jdbc:)?(\\w+):[^/]*//(?:[^/@]*@)?([^/;?,]*)(?:[^/;?]*/([^;?]*))?.*");
    private static final Pattern DATABASE_PROPERTY = Pattern.compile("(?i);database(?:Name)?=([^;]*)");
    private static final Map<String, String> SCHEMES =
            Map.of("postgresql", "postgres", "mariadb", "mysql", "sqlserver", "mssql");
    private static final Map<String, String> PORTS =
            Map.of("postgres", ":5432", "mysql", ":3306", "mssql", ":1433", "oracle", ":1521");

    /** @param scope its values; one that it does not have is a star */
    public static List<DataAccess> of(TaskDefinition task, Folder folder, String workDirectory, Scope scope) {
        Finder finder = new Finder(folder, workDirectory, scope);
        task.session().ifPresent(finder::session);
        task.body(Body.FileWait.class).ifPresent(wait -> finder.file(false, wait.connection(), wait.file(), -1));
        task.body(ForEach.class).map(ForEach::items).ifPresent(items -> {
            if (items instanceof ForEach.Rows rows) {
                finder.sql(rows.connection(), rows.query());
            }
            if (items instanceof ForEach.Matches files) {
                finder.file(false, files.connection(), files.pattern(), -1);
            }
        });
        return List.copyOf(finder.found);
    }

    /** With its database, and in PostgreSQL with its schema. */
    public String qualifiedName() {
        if (isFile || database.isEmpty()) {
            return name;
        }
        String schema = namespace.startsWith("postgres:") ? "public." : namespace.startsWith("mssql:") ? "dbo." : "";
        int parts = name.split("\\.", -1).length;
        return parts == 1
                ? database + "." + schema + name
                : parts == 2 && !schema.isEmpty() ? database + "." + name : name;
    }

    private static final class Finder {
        private final Folder folder;
        private final String workDirectory;
        private final Scope scope;
        private final Set<DataAccess> found = new LinkedHashSet<>();

        Finder(Folder folder, String workDirectory, Scope scope) {
            this.folder = folder;
            this.workDirectory = workDirectory;
            this.scope = scope;
        }

        void session(Session session) {
            session.sources(Source.File.class).forEach(source -> file(false, source.connection(), source.path(), -1));
            for (Source.Database source : session.sources(Source.Database.class)) {
                Optional.ofNullable(source.table())
                        .ifPresent(table -> named(false, source.connection(), rendered(table), -1));
                Optional.ofNullable(source.query()).ifPresent(query -> sql(source.connection(), query));
            }
            session.sources(Source.Queue.class)
                    .forEach(source -> named(
                            false, source.connection(), source.destination().name(), -1));
            session.sources(Source.Changes.class)
                    .forEach(source ->
                            named(false, source.connection(), source.captured().table(), -1));
            session.calls()
                    .flatMap(call -> call.statement().stream())
                    .forEach(statement -> sql(statement.connection(), statement.sql()));
            Session all = session.withRejectsTarget();
            all.targets(Target.File.class)
                    .forEach((position, target) -> file(
                            true,
                            target.connection(),
                            target.fileNameColumn() == null ? target.name() : new Template(target.name() + "/*"),
                            position));
            all.targets(Target.Queue.class)
                    .forEach((position, target) -> named(
                            true, target.connection(), target.destination().name(), position));
            all.targets(Target.Table.class)
                    .forEach((position, target) -> named(true, target.connection(), rendered(target.name()), position));
            all.targets(Target.OnDatabase.class)
                    .values()
                    .forEach(target -> target.statements().forEach(statement -> sql(target.connection(), statement)));
        }

        void sql(String connection, Sql sql) {
            SqlTables tables = new SqlTables(Sql.PART
                    .matcher(sql.text())
                    .replaceAll(part ->
                            Matcher.quoteReplacement(part.group(1) == null ? part.group() : pasted(part.group(1)))));
            tables.read.forEach(table -> named(false, connection, table, -1));
            tables.written.forEach(table -> named(true, connection, table, -1));
        }

        void file(boolean writes, @Nullable String connection, Template path, int target) {
            String text = rendered(path).replace("\0", "");
            if (connection == null) {
                found.add(new DataAccess(
                        writes,
                        true,
                        "",
                        "file",
                        "",
                        Path.of(workDirectory).resolve(text).normalize().toString(),
                        target));
            } else {
                add(writes, true, connection, Path.of(text).normalize().toString(), target);
            }
        }

        private void named(boolean writes, String connection, String name, int target) {
            add(writes, false, connection, SqlTables.unquoted(name), target);
        }

        private void add(boolean writes, boolean isFile, String connection, String name, int target) {
            folder.connection(connection).ifPresent(endpoint -> {
                Matcher server = SERVER.matcher(endpoint.address());
                String namespace = endpoint.isDatabase()
                        ? endpoint.address().replaceFirst("^jdbc:", "").replaceFirst("[;?].*", "")
                        : endpoint.addressKey() + "://" + endpoint.address();
                String database = "";
                if (server.matches()) {
                    String scheme = endpoint.isDatabase()
                            ? SCHEMES.getOrDefault(server.group(1), server.group(1))
                            : endpoint.addressKey();
                    namespace = scheme + "://" + server.group(2)
                            + (server.group(2).contains(":") ? "" : PORTS.getOrDefault(scheme, ""));
                    database = !endpoint.isDatabase()
                            ? ""
                            : DATABASE_PROPERTY
                                    .matcher(endpoint.address())
                                    .results()
                                    .map(property -> property.group(1))
                                    .findFirst()
                                    .orElse(Strings.nullToEmpty(server.group(3)));
                }
                found.add(new DataAccess(writes, isFile, connection, namespace, database, name, target));
            });
        }

        private String pasted(String variable) {
            try {
                Value value = scope.variable(variable);
                return value.type() == ValueType.SQL ? value.asText() : SqlTables.UNKNOWN;
            } catch (ExpressionException unknown) {
                return SqlTables.UNKNOWN;
            }
        }

        private String rendered(Template template) {
            return template.renderKnown(scope, "*");
        }
    }
}
