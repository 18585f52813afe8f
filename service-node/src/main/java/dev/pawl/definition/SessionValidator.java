package dev.pawl.definition;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds what is wrong with a session without opening a file or a database. */
final class SessionValidator {
    private final Folder folder;
    private final Task task;
    private final Session session;
    private final DeclaredNames names;
    private final Faults faults;

    SessionValidator(Folder folder, Task task, DeclaredNames names, Faults faults) {
        this.folder = folder;
        this.task = task;
        this.session = (Session) task.body();
        this.names = names;
        this.faults = faults;
    }

    void validate() {
        Set<String> tables = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Source source : session.sources()) {
            source(source);
            unique(tables, source.name(), source.place());
        }
        session.steps().forEach(step -> unique(tables, step.name(), step.sql().place()));
        Stream.of(session.macros(), session.steps(), session.checks(), session.rejects(), session.set())
                .flatMap(List::stream)
                .forEach(query -> sql(query.sql()));
        session.set().forEach(this::assignment);
        session.targets().forEach(this::target);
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

    private void partitions(Session.Partitions partitions, Source source) {
        if (partitions.count() == 0 && source.kind() != Source.Kind.FILE) {
            faults.error(task.place(), "partitions of a database source need a count");
        } else if (partitions.key() != null && partitions.count() == 0) {
            faults.error(task.place(), "partitions by key need a count");
        }
    }

    private void layout(Layout layout, Place place) {
        boolean widths = layout.columns().stream().allMatch(column -> column.width() > 0);
        if (layout.format() == Layout.Format.FIXED && (layout.columns().isEmpty() || !widths)) {
            faults.error(place, "format: fixed needs every column with its width, as in id: {type: bigint, width: 8}");
        }
        if (Objects.requireNonNullElse(layout.decimalSeparator(), ".").equals(layout.thousandsSeparator())) {
            faults.error(place, "thousands-separator is the same as the decimal separator; set decimal-separator too");
        }
    }

    private void file(Source.File source) {
        Stream.of(source.list() ? source.path() : null, source.archive())
                .filter(Objects::nonNull)
                .forEach(
                        path -> FileRules.ofPlace(path.text()).ifPresent(fault -> faults.error(source.place(), fault)));
        FileRules.ofSource(source.list() ? "*" : source.path().text(), source.layout())
                .forEach(fault -> faults.error(source.place(), fault));
    }

    private void unique(Set<String> tables, String name, Place place) {
        if (!tables.add(name)) {
            faults.error(place, "two sources or steps are named " + name + "; rename one");
        }
    }

    private void source(Source source) {
        Place place = source.place();
        switch (source.kind()) {
            case FILE -> {
                names.check(((Source.File) source).path(), place);
                names.check(((Source.File) source).archive(), place);
                layout(((Source.File) source).layout(), place);
                file((Source.File) source);
            }
            case DATABASE -> {
                Source.Database database = (Source.Database) source;
                connection(database.connection(), true, place);
                names.check(database.table(), place);
                sql(database.query());
            }
            case QUEUE -> connection(((Source.Queue) source).connection(), false, place);
            case CHANGES -> connection(((Source.Changes) source).connection(), true, place);
        }
    }

    private void target(Target target) {
        Place place = target.place();
        sql(target.sql());
        switch (target.kind()) {
            case TABLE -> {
                Target.Table table = (Target.Table) target;
                connection(table.connection(), true, place);
                names.check(table.table(), place);
                table.preSql().forEach(this::sql);
                table.postSql().forEach(this::sql);
                if (table.truncate() && (table.mode() == Target.Mode.UPDATE || table.mode() == Target.Mode.DELETE)) {
                    faults.error(place, "truncate would leave no rows to " + Names.key(table.mode()) + "; remove it");
                }
            }
            case FILE -> {
                names.check(((Target.File) target).path(), place);
                layout(((Target.File) target).layout(), place);
                FileRules.ofTarget(((Target.File) target).path().text(), ((Target.File) target).layout())
                        .forEach(fault -> faults.error(place, fault));
            }
            case QUEUE -> connection(((Target.Queue) target).connection(), false, place);
        }
        // Change capture starts warm from its tokens whatever the strategy, so a restart repeats nothing.
        boolean warm = session.sources().stream().anyMatch(source -> source.kind() == Source.Kind.CHANGES);
        if (task.strategy() == Task.Strategy.RESTART && target.accumulates() && !target.allowDuplicates() && !warm) {
            faults.error(
                    place,
                    "with recovery: restart, " + task.name() + " would write this target's rows twice;"
                            + " use recovery: resume, truncate: true or mode: upsert, or accept it with"
                            + " allow-duplicates: true");
        }
    }

    private void connection(String name, boolean database, Place place) {
        Optional<Connection> connection = folder.connection(name);
        if (connection.isEmpty()) {
            faults.unknown(
                    place,
                    Definitions.CONNECTIONS_FILE + " has no connection " + name,
                    name,
                    folder.connections().keySet());
        } else if (connection.get().isDatabase() != database) {
            faults.error(
                    place,
                    "connection " + name
                            + (database
                                    ? " is a broker, and this needs a database"
                                    : " is a database, and this needs a broker"));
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
