package dev.pawl.session.database;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.database.Cursor;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The rows of a query, on a connection that is closed with them. */
public final class QueryRows implements RowStream {
    private final Database database;
    private final String name;
    private final RejectSink rejects;
    private final Cursor cursor;
    private final List<Field> fields;
    private final Batch.Builder builder;
    private long rows;
    private boolean ended;

    /**
     * @param name for messages, such as "source orders"
     * @param declared the columns that are read as another type than the database's
     */
    public QueryRows(Database database, String name, Query query, List<Field> declared, RejectSink rejects)
            throws SQLException {
        this.database = database;
        this.name = name;
        this.rejects = rejects;
        List<String> overridden = Field.names(declared);
        cursor = database.dialect().read(database.connection(), query, column -> Field.find(overridden, column) >= 0);
        fields = new ArrayList<>();
        for (TableColumn column : cursor.columns()) {
            int position = Field.find(overridden, column.name());

            fields.add(new Field(
                    column.name(), position >= 0 ? declared.get(position).type() : column.typeAsRead()));
        }
        for (String column : overridden) {
            if (Field.find(Field.names(fields), column) < 0) {
                throw new SessionException(
                        name + " has no column " + column + "; it has " + String.join(", ", Field.names(fields)));
            }
        }
        builder = new Batch.Builder(fields);
    }

    @Override
    public List<Field> fields() {
        return fields;
    }

    @Override
    public @Nullable Batch next() {
        try {
            while (!ended && !builder.isFull()) {
                ended = !cursor.next();
                if (!ended) {
                    takeRow();
                }
            }
        } catch (SQLException e) {
            throw database.failure(name, e);
        }
        return builder.size() == 0 ? null : builder.build(name + ", row ");
    }

    @Override
    public void close() {
        try {
            if (ended) {
                cursor.close();
            } else {
                // Closing a result politely would first fetch all the rest of it.
                database.abort();
            }
        } catch (SQLException e) {
            throw database.failure(name, e);
        } finally {
            database.close();
        }
    }

    private void takeRow() throws SQLException {
        rows++;
        int bytes = 0;
        int column = 0;
        try {
            for (; column < fields.size(); column++) {
                bytes += cursor.take(column, builder.column(column));
            }
            builder.endRow(rows, bytes);
        } catch (BadValue e) {
            builder.dropRow();
            String reason = e.about(fields.get(column).name(), String.valueOf(cursor.show(column)));
            rejects.reject(name + ", row " + rows, reason + " (columns can give it another type)", showRow());
        }
    }

    private String showRow() throws SQLException {
        StringJoiner row = new StringJoiner(",");
        for (int column = 0; column < fields.size(); column++) {
            row.add(Objects.requireNonNullElse(cursor.show(column), ""));
        }
        return row.toString();
    }
}
