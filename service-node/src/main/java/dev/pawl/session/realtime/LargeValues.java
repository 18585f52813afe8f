package dev.pawl.session.realtime;

import dev.pawl.session.database.Database;
import dev.pawl.session.database.TableName;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.Field;
import java.io.IOException;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.postgresql.PGConnection;

/**
 * Finds the large values that PostgreSQL leaves out of its log when an update does not change them. A target that
 * mirrors the table has them as they were at the change. The source has them only as they are now, which is right in
 * the end: if they differ, a later change says so.
 */
final class LargeValues implements Changes.Lookup {
    private final Capture capture;
    private final List<Sink> sinks;
    private final Mapper mapper;
    private final Cursors cursors;

    LargeValues(Capture capture, List<Sink> sinks, Mapper mapper, Cursors cursors) {
        this.capture = capture;
        this.sinks = sinks;
        this.mapper = mapper;
        this.cursors = cursors;
    }

    @Override
    public Optional<String> inTarget(int table, Map<String, String> key, Field column) {
        for (int sink = 0; sink < sinks.size(); sink++) {
            for (int target : sinks.get(sink).targets()) {
                if (cursors.wanted(sink).get(table) && mapper.mirrors(target, table)) {
                    TableStore store = (TableStore) sinks.get(sink).store();
                    Optional<String> found =
                            ask(store.database(), store.name(target), store.columns(target), key, column);
                    if (found.isPresent()) {
                        return found;
                    }
                }
            }
        }
        return Optional.empty();
    }

    @Override
    public Optional<String> inSource(int table, Map<String, String> key, Field column) throws IOException {
        return capture.ask(
                connection -> ask(capture.database, capture.tables().get(table).name(), List.of(), key, column));
    }

    /** @param spellings the table's own names for the columns, where they may differ */
    private static Optional<String> ask(
            Database database, TableName table, List<String> spellings, Map<String, String> key, Field column) {
        if (key.isEmpty()) {
            return Optional.empty();
        }
        List<String> keyColumns = List.copyOf(key.keySet());
        String query = "SELECT %s FROM %s WHERE %s"
                .formatted(
                        quote(database, spellings, column.name()),
                        table.sql(database.dialect()),
                        keyColumns.stream()
                                .map(name -> quote(database, spellings, name) + " = ?")
                                .collect(Collectors.joining(" AND ")));
        try (PreparedStatement statement = database.connection().prepareStatement(query)) {
            // PostgreSQL compares a text with another type only if it is sent with none.
            boolean untyped = database.connection().isWrapperFor(PGConnection.class);
            for (int position = 0; position < keyColumns.size(); position++) {
                statement.setObject(
                        position + 1, key.get(keyColumns.get(position)), untyped ? Types.OTHER : Types.VARCHAR);
            }
            try (ResultSet result = statement.executeQuery()) {
                if (!result.next()) {
                    return Optional.empty();
                }
                return column.type().kind() == DataType.Kind.BINARY
                        ? Optional.ofNullable(result.getBytes(1)).map(Changes::hex)
                        : Optional.ofNullable(result.getString(1));
            }
        } catch (SQLException e) {
            throw database.failure("reading " + column.name() + " of " + table, e);
        }
    }

    private static String quote(Database database, List<String> spellings, String column) {
        int position = Field.find(spellings, column);
        return database.dialect().quote(position < 0 ? column : spellings.get(position));
    }
}
