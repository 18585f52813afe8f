package dev.pawl.definition;

import dev.pawl.expression.Template;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a session's rows go. */
public sealed interface Target {
    enum Kind {
        TABLE,
        FILE,
        QUEUE
    }

    enum Mode {
        INSERT,
        UPDATE,
        UPSERT,
        DELETE,
        /** Each row's {@code _op} says what to do with it. */
        DATA_DRIVEN
    }

    Kind kind();

    /** The query that gives its rows; null for a copy of the only source. */
    @Nullable
    Sql sql();

    /** The user accepts that a restart writes rows again. */
    boolean allowDuplicates();

    /** Whether loading it again from the start would leave rows in it twice. */
    boolean accumulates();

    Place place();

    /** False for a database target with no table, which only runs its pre-sql and post-sql. */
    default boolean takesRows() {
        return true;
    }

    /**
     * A database table.
     *
     * @param table empty for none
     * @param create makes the table from the rows' columns if there is none
     * @param sequence a column that is given new keys
     */
    record Table(
            String connection,
            Template table,
            Mode mode,
            List<String> key,
            boolean truncate,
            boolean create,
            boolean allowDuplicates,
            List<Sql> preSql,
            List<Sql> postSql,
            @Nullable String sequence,
            @Nullable Sql sql,
            Place place)
            implements Target {
        @Override
        public Kind kind() {
            return Kind.TABLE;
        }

        @Override
        public boolean accumulates() {
            return takesRows() && mode == Mode.INSERT && !truncate;
        }

        @Override
        public boolean takesRows() {
            return !table.text().isEmpty();
        }
    }

    /**
     * A file, which is replaced unless {@code append} is set.
     *
     * @param create makes its missing directories, wherever they are
     */
    record File(
            Template path,
            Layout layout,
            boolean append,
            boolean create,
            boolean allowDuplicates,
            @Nullable Sql sql,
            Place place)
            implements Target {
        @Override
        public Kind kind() {
            return Kind.FILE;
        }

        @Override
        public boolean accumulates() {
            return append;
        }
    }

    /** A queue, or a topic. */
    record Queue(
            String connection,
            String destination,
            boolean topic,
            boolean allowDuplicates,
            @Nullable Sql sql,
            Place place)
            implements Target {
        @Override
        public Kind kind() {
            return Kind.QUEUE;
        }

        @Override
        public boolean accumulates() {
            return true;
        }
    }
}
