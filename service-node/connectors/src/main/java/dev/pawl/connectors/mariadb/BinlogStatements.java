package dev.pawl.connectors.mariadb;

import dev.pawl.spi.capture.Capture.Table;
import dev.pawl.spi.capture.LogPosition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Says what a statement in a binary log does to the captured tables. */
final class BinlogStatements {
    enum Kind {
        EMPTIES,
        /** The detail is the ALTER TABLE. */
        ALTERS,
        REPAIRS,
        /** The log does not show what became of the rows. The detail says why. */
        ESCAPES
    }

    record Effect(int table, Kind kind, String detail) {}

    /** What is left when these are taken away is a client's INSERT, UPDATE or the like, logged as it was written. */
    private static final String[] CHANGE_NO_ROWS =
            "alter,analyze,create,drop,flush,grant,install,optimize,rename,revoke,set,uninstall".split(",", -1);

    private static final String AS_WRITTEN = "is logged as a statement, not as rows, because a client changed"
            + " binlog_format for itself. Stop it from doing so";
    private static final String GONE = "drops, replaces or renames the table";

    /** The names through which a statement can change a table that it does not name. */
    private static final String INDIRECT = "SELECT lower(table_name) FROM information_schema.views"
            + " WHERE table_schema <> 'sys' UNION SELECT lower(event_object_table) FROM information_schema.triggers"
            + " UNION SELECT lower(routine_name) FROM information_schema.routines WHERE routine_schema <> 'sys'";

    private static final String SEES_ALL = "SELECT count(DISTINCT privilege_type) = 3 FROM"
            + " information_schema.user_privileges WHERE privilege_type IN ('SELECT', 'TRIGGER', 'EXECUTE')"
            + " AND replace(grantee, '''', '') = current_user()";

    private final BinlogCapture capture;
    private final List<Table> tables;
    private final Set<String> letThrough = new HashSet<>();
    private Set<String> indirect = Set.of();
    /** The end of the log when those were looked up, if a statement has been let through because of them. */
    private @Nullable LogPosition lookedUp;

    BinlogStatements(BinlogCapture capture) throws IOException {
        this.capture = capture;
        this.tables = capture.tables();
    }

    /** @param database the one that names without a database are in */
    List<Effect> effects(SqlWords words, String database, BinlogEvent event, LogPosition place) throws IOException {
        SqlWords whole = words.copy();
        if (lookedUp != null && !lookedUp.isBefore(place) && mayHideAWayIn(words.copy())) {
            return all("drops or renames something that an earlier statement may have used. That one " + AS_WRITTEN);
        }
        if (BinlogTable.takeAlter(words)) {
            return alter(whole, words, database);
        } else if (words.take("truncate table", "truncate")) {
            // The table may be a temporary one that hides another of its name.
            return event.usesTemporaryTable()
                    ? named(words, database, Kind.ESCAPES, AS_WRITTEN)
                    : named(words, database, Kind.EMPTIES, "");
        } else if (words.take("drop table", "drop tables", "rename table", "rename tables")) {
            words.take("if exists");
            List<Effect> effects = new ArrayList<>();
            do {
                effects.addAll(named(words, database, Kind.ESCAPES, GONE));
            } while (words.seek(",", "to"));
            return effects;
        } else if (words.take(
                "drop database", "drop schema", "create or replace database", "create or replace schema")) {
            words.take("if exists");
            String name = words.name();
            return all(GONE).stream()
                    .filter(effect -> capture.isSame(tables.get(effect.table()).schema(), name))
                    .toList();
        } else if (words.take("repair")) {
            Set<String> names = words.names();
            return mentioned(names, Kind.REPAIRS, "");
        } else if (words.take("create or replace", "create")) {
            return create(words, database, place);
        }
        return words.isAtEnd() || words.sees(CHANGE_NO_ROWS) ? List.of() : asWritten(words, place);
    }

    /** The catalog was looked at after this statement, and so may lack what the ones that were let through met. */
    private boolean mayHideAWayIn(SqlWords words) {
        return words.sees("drop trigger", "drop view", "drop function", "drop database", "drop schema")
                || (words.sees("drop table", "drop tables", "rename", "create or replace", "alter")
                        && !Collections.disjoint(words.names(), letThrough));
    }

    private List<Effect> alter(SqlWords whole, SqlWords words, String database) throws IOException {
        List<Effect> effects = new ArrayList<>(named(words, database, Kind.ALTERS, whole.toString()));
        // Another table's statement can take this one's rows, or its name.
        while (words.seek("with table", "convert table", "to table", "rename to", "rename as", "rename")) {
            if (!words.sees("column", "index", "key")) {
                effects.addAll(named(words, database, Kind.ESCAPES, "replaces the table's rows"));
            }
        }
        return effects;
    }

    private List<Effect> create(SqlWords words, String database, LogPosition place) throws IOException {
        boolean temporary = words.take("temporary");
        if (words.take("table", "sequence")) {
            boolean replaces = !words.take("if not exists") && !temporary;
            List<Effect> effects = named(words, database, Kind.ESCAPES, GONE);
            if (replaces && !effects.isEmpty()) {
                return effects;
            }
            // The query is in the log only in statement format, and may call a function that changes anything.
            return words.hasAnywhere("select") ? asWritten(words, place) : List.of();
        }
        boolean unique = words.take("unique");
        if (words.take("index") && words.seek("on")) {
            List<String> name = words.tableName(database);
            int table = capture.find(name.get(0), name.get(1));
            String statement = "ALTER TABLE t ADD " + (unique ? "UNIQUE " : "INDEX ") + words.copy();
            return table < 0 ? List.of() : List.of(new Effect(table, Kind.ALTERS, statement));
        }
        return List.of();
    }

    /** It is let through only if the server shows that none of its names can lead to a captured table. */
    private List<Effect> asWritten(SqlWords words, LogPosition place) throws IOException {
        Set<String> names = words.names();
        List<Effect> direct = mentioned(names, Kind.ESCAPES, AS_WRITTEN);
        if (direct.isEmpty() && (lookedUp == null || lookedUp.isBefore(place))) {
            if (!capture.value(SEES_ALL).equals("1")) {
                return all(AS_WRITTEN + ", or grant Pawl's user SELECT, TRIGGER and EXECUTE on *.*, so that it can see"
                        + " that the statement leaves the table alone");
            }
            letThrough.clear();
            indirect = Set.copyOf(capture.values(INDIRECT));
            lookedUp = capture.probe();
        }
        letThrough.addAll(names);
        return names.stream().anyMatch(indirect::contains) ? all(AS_WRITTEN) : direct;
    }

    private List<Effect> named(SqlWords words, String database, Kind kind, String detail) throws IOException {
        List<String> name = words.tableName(database);
        int table = capture.find(name.get(0), name.get(1));
        return table < 0 ? List.of() : List.of(new Effect(table, kind, detail));
    }

    private List<Effect> mentioned(Set<String> names, Kind kind, String detail) {
        return IntStream.range(0, tables.size())
                .filter(table -> names.contains(tables.get(table).table().toLowerCase(Locale.ROOT)))
                .mapToObj(table -> new Effect(table, kind, detail))
                .toList();
    }

    private List<Effect> all(String why) {
        return IntStream.range(0, tables.size())
                .mapToObj(table -> new Effect(table, Kind.ESCAPES, why))
                .toList();
    }
}
