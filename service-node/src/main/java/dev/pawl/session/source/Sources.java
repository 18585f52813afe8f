package dev.pawl.session.source;

import dev.pawl.definition.Source;
import dev.pawl.session.context.Context;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.Query;
import dev.pawl.session.database.QueryRows;
import dev.pawl.session.rows.RejectSink;
import dev.pawl.session.rows.RowStream;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Objects;

/** Opens file and database sources. A lost connection is an {@link dev.pawl.session.context.Outage}. */
public final class Sources {
    private Sources() {}

    /** All of a file or database source. */
    public static RowStream open(Context context, Source source, Expected expected, RejectSink rejects)
            throws IOException {
        return source instanceof Source.File file
                ? new FileRows(context, file, SourceFiles.find(context, file), expected, rejects)
                : open(context, (Source.Database) source, rejects);
    }

    private static RowStream open(Context context, Source.Database source, RejectSink rejects) {
        Database database = new Database(context, source.connection());
        database.forbidWrites();
        boolean opened = false;
        try {
            RowStream rows = new QueryRows(
                    database,
                    "source " + source.name(),
                    query(database, source),
                    Context.fields(source.columns(), source.place()),
                    rejects);
            opened = true;
            return rows;
        } catch (SQLException e) {
            throw database.failure(source.place() + ": source " + source.name(), e);
        } finally {
            if (!opened) {
                database.abort();
            }
        }
    }

    public static Query query(Database database, Source.Database source) throws SQLException {
        if (source.query() != null) {
            database.checkFiles(source.query());
            return Query.of(source.query().text(), database.context());
        }
        String table =
                Objects.requireNonNull(source.table()).render(database.context().values());
        return Query.of("SELECT * FROM " + database.tableName(table).sql(database.dialect()));
    }
}
