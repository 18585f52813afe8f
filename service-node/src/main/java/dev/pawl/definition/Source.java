package dev.pawl.definition;

import dev.pawl.expression.Template;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a session's rows come from. Its name is a table in the session's SQL. */
public sealed interface Source {
    enum Kind {
        FILE,
        DATABASE,
        QUEUE,
        CHANGES
    }

    Kind kind();

    String name();

    Place place();

    /**
     * Files of one layout.
     *
     * @param path a file or a glob; with {@code list}, a file that holds one path on each line
     * @param fileNameColumn a further column, which holds the name of each row's file
     * @param optionalColumns those that a file may lack, and that are NULL then
     */
    record File(
            String name,
            Template path,
            boolean list,
            Layout layout,
            @Nullable Template archive,
            boolean allowEmpty,
            @Nullable String fileNameColumn,
            List<String> optionalColumns,
            Place place)
            implements Source {
        @Override
        public Kind kind() {
            return Kind.FILE;
        }
    }

    /**
     * Exactly one of table and query is given.
     *
     * @param columns those that are read as another type than the database gives
     * @param optionalColumns those that it may have lost since the last run
     */
    record Database(
            String name,
            String connection,
            @Nullable Template table,
            @Nullable Sql query,
            List<Layout.Column> columns,
            List<String> optionalColumns,
            Place place)
            implements Source {
        /** With no optional column. */
        public Database(
                String name,
                String connection,
                @Nullable Template table,
                @Nullable Sql query,
                List<Layout.Column> columns,
                Place place) {
            this(name, connection, table, query, columns, List.of(), place);
        }

        @Override
        public Kind kind() {
            return Kind.DATABASE;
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
            String destination,
            boolean topic,
            @Nullable String subscription,
            Place place)
            implements Source {
        @Override
        public Kind kind() {
            return Kind.QUEUE;
        }
    }

    /**
     * The changes to a table.
     *
     * @param table SCHEMA.TABLE
     * @param snapshot whether a cold start first reads the rows that are there
     * @param ignoresCascades whether the user accepts that the log lacks what cascading foreign keys do
     */
    record Changes(String name, String connection, String table, boolean snapshot, boolean ignoresCascades, Place place)
            implements Source {
        @Override
        public Kind kind() {
            return Kind.CHANGES;
        }
    }
}
