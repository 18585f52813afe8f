package dev.pawl.definition;

import dev.pawl.expression.Template;
import dev.pawl.spi.Place;
import dev.pawl.spi.Sql;
import dev.pawl.spi.capture.CapturedSource;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.stream.StreamName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a session's rows come from. Its name is a table in the session's SQL. */
public sealed interface Source {
    /** Has a case for each sort of source. */
    interface Visitor {
        void file(File source);

        void database(Database source);

        void queue(Queue source);

        void changes(Changes source);
    }

    String name();

    Place place();

    /** Null for a file of the node's own file system. */
    @Nullable
    String connection();

    /** As under sources, where one entry may give several tables. */
    default String writtenName() {
        return name();
    }

    void accept(Visitor visitor);

    /** Whether its rows keep coming. */
    default boolean isRealTime() {
        return false;
    }

    /** Its paths and names, which may have parameters. */
    default List<Template> templates() {
        return List.of();
    }

    default @Nullable Sql query() {
        return null;
    }

    /** Those whose types it declares. */
    default List<DeclaredColumn> columns() {
        return List.of();
    }

    /** Those that it may lack, or may have lost since the last run. */
    default List<String> optionalColumns() {
        return List.of();
    }

    /**
     * Files of one layout.
     *
     * @param connection where they are; null for the node's own file system
     * @param path a file or a glob; with {@code list}, a file that holds one path on each line
     * @param fileNameColumn a further column, which holds the name of each row's file
     */
    record File(
            String name,
            @Nullable String connection,
            Template path,
            boolean list,
            Layout layout,
            Wrapping wrapping,
            @Nullable Template archive,
            boolean allowEmpty,
            @Nullable String fileNameColumn,
            List<String> optionalColumns,
            Place place)
            implements Source {
        @Override
        public void accept(Visitor visitor) {
            visitor.file(this);
        }

        @Override
        public List<Template> templates() {
            return archive == null ? List.of(path) : List.of(path, archive);
        }

        @Override
        public List<DeclaredColumn> columns() {
            return layout.columns();
        }

        @Override
        public String writtenName() {
            return layout.kind() == null ? name : layout.kind().source();
        }
    }

    /** Exactly one of table and query is given. */
    record Database(
            String name,
            String connection,
            @Nullable Template table,
            @Nullable Sql query,
            List<DeclaredColumn> columns,
            List<String> optionalColumns,
            Place place)
            implements Source {
        @Override
        public void accept(Visitor visitor) {
            visitor.database(this);
        }

        @Override
        public List<Template> templates() {
            return table == null ? List.of() : List.of(table);
        }
    }

    /**
     * A queue, or a topic.
     *
     * @param subscription the durable subscription's name, for a topic
     */
    record Queue(
            String name,
            String connection,
            StreamName destination,
            @Nullable String subscription,
            Place place) implements Source {
        @Override
        public void accept(Visitor visitor) {
            visitor.queue(this);
        }

        @Override
        public boolean isRealTime() {
            return true;
        }
    }

    /** The changes to a table. */
    record Changes(String connection, CapturedSource captured) implements Source {
        @Override
        public String name() {
            return captured.name();
        }

        @Override
        public Place place() {
            return captured.place();
        }

        @Override
        public void accept(Visitor visitor) {
            visitor.changes(this);
        }

        @Override
        public boolean isRealTime() {
            return true;
        }
    }
}
