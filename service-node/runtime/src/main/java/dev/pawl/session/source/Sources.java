package dev.pawl.session.source;

import dev.pawl.definition.Source;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.database.Database;
import dev.pawl.session.database.QueryRows;
import dev.pawl.session.file.FileRows;
import dev.pawl.session.file.SourceFiles;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.format.Expected;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Objects;

/** Opens file and database sources. A lost connection is an {@link dev.pawl.spi.Outage}. */
public final class Sources {
    private Sources() {}

    /** All of a file or database source. */
    public static RowStream open(SessionContext context, Source source, Expected expected, RejectSink rejects)
            throws IOException {
        if (source instanceof Source.File file) {
            return new FileRows(context, file, SourceFiles.find(context, file), expected, rejects);
        }
        if (source instanceof Source.Database database) {
            return open(context, database, rejects);
        }
        throw new IllegalArgumentException("source " + source.name() + " has no end");
    }

    private static RowStream open(SessionContext context, Source.Database source, RejectSink rejects) {
        Database database = forReading(context, source);
        boolean opened = false;
        try {
            RowStream rows = read(database, source, query(database, source), rejects);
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

    static Database forReading(SessionContext context, Source.Database source) {
        Database database = new Database(context, source.connection());
        database.forbidWrites();
        return database;
    }

    static RowStream read(Database database, Source.Database source, Query query, RejectSink rejects)
            throws SQLException {
        return new QueryRows(
                database,
                "source " + source.name(),
                query,
                DeclaredColumn.fields(source.columns(), source.place()),
                rejects);
    }

    public static Query query(Database database, Source.Database source) throws SQLException {
        if (source.query() != null) {
            database.checkFiles(source.query());
            return database.context().query(source.query().text());
        }
        String table =
                Objects.requireNonNull(source.table()).render(database.context().values());
        return Query.of("SELECT * FROM " + database.tableName(table).sql(database.dialect()));
    }
}
