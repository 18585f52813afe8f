package dev.pawl.connectors.mariadb;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * A table of MariaDB or MySQL at a place in the log, which does not name its rows' columns. It is made from what SHOW
 * CREATE TABLE gave at the cold start, and follows each ALTER TABLE since. Whatever is not known to leave the rows as
 * they are is taken to change them.
 */
final class BinlogTable {
    private static final String[] NOT_A_COLUMN = {
        "constraint",
        "primary key",
        "unique",
        "index",
        "key",
        "fulltext",
        "spatial",
        "vector index",
        "vector key",
        "foreign key",
        "check",
        "period for"
    };
    private static final String[] OPTIONS = ("algorithm,lock,force,engine,comment,auto_increment,row_format,default,"
                    + "character set,charset,collate,key_block_size,stats_persistent,stats_auto_recalc,"
                    + "stats_sample_pages,max_rows,min_rows,avg_row_length,pack_keys,checksum,delay_key_write,"
                    + "compression,encryption,encrypted,encryption_key_id,page_compressed,page_compression_level,"
                    + "page_checksum,tablespace,autoextend_size,disable keys,enable keys,with validation,alter,"
                    + "rename index,rename key,add partition,remove partitioning,partition by,coalesce partition")
            .split(",", -1);
    /** Each ends the statement, with a list. */
    private static final String[] UPKEEP = {
        "order by", "rebuild partition", "optimize partition", "analyze partition", "check partition"
    };

    private final List<BinlogColumn> columns = new ArrayList<>();
    private final Set<String> dropped = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final Set<String> key = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final List<String> harms = new ArrayList<>();
    private final boolean versioned;
    private String characterSet;
    private String engine = "";
    private boolean hides;

    /** @param definition CREATE TABLE, and any ALTER TABLE after it */
    BinlogTable(List<String> definition) {
        SqlWords create = SqlWords.of(definition.get(0));
        create.take("create table");
        create.tableName("");
        List<SqlWords> parts = create.list();
        characterSet = BinlogColumn.characterSet(create, "utf8mb4");
        versioned = create.has("with system versioning");
        readEngine(create);
        for (SqlWords part : parts) {
            hides |= part.has("using hash");
            if (part.sees(NOT_A_COLUMN)) {
                addKey(part, true);
            } else {
                columns.add(BinlogColumn.parse(part, characterSet));
            }
        }
        definition.stream().skip(1).forEach(statement -> alter(SqlWords.of(statement), true));
    }

    List<BinlogColumn> columns() {
        return columns;
    }

    /** The positions of the primary key's columns, or else of the first unique key's. */
    int[] key() {
        return IntStream.range(0, columns.size())
                .filter(column -> key.contains(columns.get(column).name()))
                .toArray();
    }

    /** In lower case. */
    String engine() {
        return engine;
    }

    boolean rollsBack() {
        return engine.equals("innodb");
    }

    /** Whether it has had an index for which the server may add a column. */
    boolean mayHideColumns() {
        return hides;
    }

    boolean isVersioned() {
        return versioned;
    }

    /** Passes the words before the table's name, if the statement is an ALTER TABLE. */
    static boolean takeAlter(SqlWords words) {
        boolean alters = words.take(
                "alter table",
                "alter online table",
                "alter ignore table",
                "alter online ignore table",
                "alter ignore online table");
        if (alters) {
            words.take("if exists");
        }
        return alters;
    }

    /**
     * Follows an ALTER TABLE.
     *
     * @param strict whether it would have failed sooner than clip a value
     * @return what it did to rows, as in "fills the column a"; empty if it left them as they were
     */
    Optional<String> alter(SqlWords statement, boolean strict) {
        harms.clear();
        if (statement.sees("alter ignore", "alter online ignore")) {
            harms.add("may delete or clip rows, because of IGNORE");
        }
        hides |= statement.hasAnywhere("unique");
        takeAlter(statement);
        statement.tableName("");
        if (!statement.take("nowait") && statement.take("wait")) {
            statement.name();
        }
        List<SqlWords> clauses = statement.split();
        // The server drops columns and sets the table's character set first, wherever those are written.
        clauses.removeIf(this::dropOrOption);
        List<BinlogColumn> before = List.copyOf(columns);
        for (SqlWords clause : clauses) {
            if (clause.sees(UPKEEP)) {
                break;
            } else if (clause.take("reorganize partition")) {
                harmIf(clauses.stream().anyMatch(part -> part.hasAnywhere("in")), "drops rows that fit no new list");
                break;
            }
            change(clause, before, strict);
        }
        return harms.stream().findFirst();
    }

    private boolean dropOrOption(SqlWords clause) {
        harmIf(clause.has("system versioning") && !clause.has("without"), "makes it keep old rows");
        if (clause.sees(OPTIONS)) {
            String was = engine;
            readEngine(clause.copy());
            harmIf(!engine.equals(was) && !rollsBack(), "gives it another engine");
            characterSet = BinlogColumn.characterSet(clause, characterSet);
        } else if (clause.take("drop primary key")) {
            key.clear();
        } else if (clause.sees("drop partition", "drop system versioning") || !clause.take("drop")) {
            return false;
        } else if (!clause.sees(NOT_A_COLUMN)) {
            clause.take("column");
            clause.take("if exists");
            String name = clause.name();
            if (columns.removeIf(column -> column.name().equalsIgnoreCase(name))) {
                dropped.add(name);
            }
        }
        return true;
    }

    private void change(SqlWords clause, List<BinlogColumn> before, boolean strict) {
        if (clause.take("add")) {
            clause.take("column");
            boolean optional = clause.take("if not exists");
            for (SqlWords part : clause.sees("(") ? clause.list() : List.of(clause)) {
                add(part, optional, strict);
            }
        } else if (clause.sees("modify", "change", "rename column")) {
            replace(clause, before, strict);
        } else if (clause.take("convert to")) {
            characterSet = BinlogColumn.characterSet(clause, characterSet);
            for (int at = 0; at < columns.size(); at++) {
                BinlogColumn old = columns.set(at, columns.get(at).converted(characterSet));
                harmIf(!columns.get(at).keepsTextOf(old, strict), "may change the text in " + old.name());
            }
        } else {
            harms.add("renames the table, or may add, change or remove rows");
        }
    }

    private void add(SqlWords part, boolean optional, boolean strict) {
        if (part.sees(NOT_A_COLUMN)) {
            addKey(part, strict);
            return;
        }
        BinlogColumn column = BinlogColumn.parse(part, characterSet);
        if (find(columns, column.name()) < 0) {
            harmIf(column.filled(), "fills the column " + column.name());
            harmIf(dropped.contains(column.name()), "empties the column " + column.name());
            columns.add(place(part, columns.size()), column);
        } else if (!optional) {
            throw outOfStep(column.name());
        }
    }

    private void replace(SqlWords clause, List<BinlogColumn> before, boolean strict) {
        String verb = clause.keyword();
        clause.take("column");
        boolean optional = clause.take("if exists");
        String name = (verb.equals("modify") ? clause.copy() : clause).name();
        int was = find(before, name);
        if (was < 0 && optional) {
            return;
        }
        int at = was < 0 ? -1 : columns.indexOf(before.get(was));
        if (at < 0) {
            throw outOfStep(name);
        }
        BinlogColumn old = columns.remove(at);
        BinlogColumn column = verb.equals("rename") && clause.take("to")
                ? old.renamed(clause.name())
                : BinlogColumn.parse(clause, characterSet);
        if (!column.name().equalsIgnoreCase(name)) {
            harms.add("moves the values of " + name + " to " + column.name());
            if (key.remove(name)) {
                key.add(column.name());
            }
        }
        harmIf(!column.keepsValuesOf(old, strict), "may change the values of " + name);
        columns.add(place(clause, at), column);
    }

    private int place(SqlWords clause, int otherwise) {
        if (clause.has("first") && !clause.has("after first")) {
            return 0;
        } else if (!clause.seek("after")) {
            return otherwise;
        }
        String name = clause.name();
        if (find(columns, name) < 0) {
            throw outOfStep(name);
        }
        return find(columns, name) + 1;
    }

    private void addKey(SqlWords part, boolean strict) {
        boolean primary = part.has("primary key");
        hides |= part.toString().matches("(?s).*[(,] \\(.*");
        if (primary || (key.isEmpty() && part.has("unique"))) {
            while (!part.isAtEnd() && !part.sees("(")) {
                part.skip();
            }
            key.clear();
            part.list().forEach(column -> key.add(column.name()));
        }
        harmIf(
                primary && !strict && columns.stream().anyMatch(each -> key.contains(each.name()) && !each.notNull()),
                "fills the NULLs of its new key");
    }

    private void readEngine(SqlWords options) {
        if (options.seek("engine")) {
            options.take("=");
            engine = options.name().toLowerCase(Locale.ROOT);
        }
    }

    private void harmIf(boolean harmful, String harm) {
        if (harmful) {
            harms.add(harm);
        }
    }

    private static int find(List<BinlogColumn> columns, String name) {
        return IntStream.range(0, columns.size())
                .filter(at -> columns.get(at).name().equalsIgnoreCase(name))
                .findFirst()
                .orElse(-1);
    }

    private static SessionException outOfStep(String column) {
        return new SessionException("an ALTER TABLE in the binary log does not fit the table's definition in the"
                + " restart token, at the column " + column + "; " + Capture.RESET);
    }
}
