package dev.pawl.definition;

import dev.pawl.expression.Template;
import dev.pawl.spi.Place;
import dev.pawl.spi.Sql;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.stream.StreamName;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a session's rows go. */
public sealed interface Target {
    enum Mode {
        INSERT,
        UPDATE,
        UPSERT,
        DELETE,
        /** Each row's {@code _op} says what to do with it. */
        DATA_DRIVEN
    }

    /** Has a case for each sort of target. */
    interface Visitor<R> {
        R table(Table target);

        R statements(Statements target);

        R file(File target);

        R queue(Queue target);
    }

    <R> R accept(Visitor<R> visitor);

    /** Null for a file of the node's own file system. */
    @Nullable
    String connection();

    /** Its table, path or destination, which may have parameters. */
    Template name();

    /** Without a schema, a directory or extensions, as an expression names it. */
    String shortName();

    Place place();

    /** The query that gives its rows; null for a copy of the only source. */
    @Nullable
    Sql sql();

    /** The user accepts that a restart writes rows again. */
    boolean allowDuplicates();

    /** Whether loading it again from the start would leave rows in it twice. */
    boolean accumulates();

    /** Whether it is emptied first. */
    default boolean truncate() {
        return false;
    }

    /** Whether the next run replaces what this one writes. */
    default boolean isReplaced() {
        return truncate();
    }

    default boolean takesRows() {
        return true;
    }

    /** The queries for the lines around its rows. */
    default List<Sql> lines() {
        return List.of();
    }

    default List<Sql> preSql() {
        return List.of();
    }

    default List<Sql> postSql() {
        return List.of();
    }

    default Stream<Sql> statements() {
        return Stream.concat(preSql().stream(), postSql().stream());
    }

    /** One that is loaded in a database's transactions. */
    sealed interface OnDatabase extends Target {
        @Override
        String connection();
    }

    /**
     * A database table.
     *
     * @param create makes the table from the rows' columns if there is none
     * @param sequence a column that is given new keys
     */
    record Table(
            String connection,
            Template name,
            Mode mode,
            List<String> key,
            boolean truncate,
            boolean create,
            boolean allowDuplicates,
            List<Sql> preSql,
            List<Sql> postSql,
            @Nullable String sequence,
            @Nullable Sql updateSql,
            @Nullable Sql sql,
            Place place)
            implements OnDatabase {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.table(this);
        }

        @Override
        public String shortName() {
            return name.text().replaceAll("^.*\\.|[\"`\\[\\]]", "");
        }

        @Override
        public boolean accumulates() {
            return mode == Mode.INSERT && !truncate;
        }
    }

    /** Statements alone, which run in their turn among the targets and are checkpointed as rows are. */
    record Statements(String connection, List<Sql> preSql, List<Sql> postSql, Place place) implements OnDatabase {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.statements(this);
        }

        /** Checkpoints are stored under it. */
        @Override
        public Template name() {
            return Template.literal("SQL");
        }

        @Override
        public String shortName() {
            return "";
        }

        @Override
        public @Nullable Sql sql() {
            return null;
        }

        @Override
        public boolean allowDuplicates() {
            return false;
        }

        @Override
        public boolean accumulates() {
            return false;
        }

        @Override
        public boolean takesRows() {
            return false;
        }
    }

    /**
     * A file, which is replaced unless {@code append} is set.
     *
     * @param create makes its missing directories, wherever they are
     * @param fileNameColumn names the file that each row goes to; {@code name} is then their directory */
    record File(
            @Nullable String connection,
            Template name,
            Layout layout,
            Wrapping wrapping,
            @Nullable String fileNameColumn,
            @Nullable Sql firstLines,
            @Nullable Sql lastLines,
            boolean append,
            boolean create,
            boolean allowDuplicates,
            @Nullable Sql sql,
            Place place)
            implements Target {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.file(this);
        }

        @Override
        public String shortName() {
            return name.text().replaceFirst("/$", "").replaceFirst("^.*/", "").replaceFirst("\\..*", "");
        }

        @Override
        public List<Sql> lines() {
            return Stream.of(firstLines, lastLines).filter(Objects::nonNull).toList();
        }

        @Override
        public boolean accumulates() {
            return append;
        }

        @Override
        public boolean isReplaced() {
            return !append;
        }
    }

    /** A queue, or a topic. */
    record Queue(
            String connection,
            StreamName destination,
            boolean allowDuplicates,
            @Nullable Sql sql,
            Place place) implements Target {
        @Override
        public <R> R accept(Visitor<R> visitor) {
            return visitor.queue(this);
        }

        @Override
        public Template name() {
            return Template.literal(destination.name());
        }

        @Override
        public String shortName() {
            return destination.name().replaceFirst("^.*\\.", "");
        }

        @Override
        public boolean accumulates() {
            return true;
        }
    }
}
