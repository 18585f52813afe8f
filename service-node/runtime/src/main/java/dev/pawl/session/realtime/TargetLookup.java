package dev.pawl.session.realtime;

import com.google.common.collect.Lists;
import dev.pawl.session.database.Database;
import dev.pawl.spi.capture.ChangeStream;
import dev.pawl.spi.database.TableName;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Looks rows up in a target, in its open transaction. A key is its values' text, by the source's column names. */
final class TargetLookup {
    private static final int KEYS_AT_ONCE = 100;

    private final Database database;
    private final TableName table;
    private final List<String> spellings;

    TargetLookup(TableStore store, int target) {
        database = store.database();
        table = store.name(target);
        spellings = store.columns(target);
    }

    /** Those of the keys that the target has. */
    Set<Map<String, String>> present(List<Map<String, String>> keys) {
        Set<Map<String, String>> found = new HashSet<>();
        for (List<Map<String, String>> some : Lists.partition(keys, KEYS_AT_ONCE)) {
            String query = IntStream.range(0, some.size())
                    .mapToObj(at -> "SELECT " + at + from(some.get(at)))
                    .collect(Collectors.joining(" UNION ALL "));
            try (PreparedStatement statement = database.connection().prepareStatement(query);
                    ResultSet result = ask(statement, some)) {
                while (result.next()) {
                    found.add(some.get(result.getInt(1)));
                }
            } catch (SQLException e) {
                throw database.failure("looking up keys of " + table, e);
            }
        }
        return found;
    }

    Optional<String> value(Map<String, String> key, Field column) {
        String query = "SELECT " + quote(column.name()) + from(key);
        try (PreparedStatement statement = database.connection().prepareStatement(query);
                ResultSet result = ask(statement, List.of(key))) {
            if (!result.next()) {
                return Optional.empty();
            }
            return column.type().kind() == DataType.Kind.BINARY
                    ? Optional.ofNullable(result.getBytes(1)).map(ChangeStream::hex)
                    : Optional.ofNullable(result.getString(1));
        } catch (SQLException e) {
            throw database.failure("reading " + column.name() + " of " + table, e);
        }
    }

    private String from(Map<String, String> key) {
        return " FROM " + table.sql(database.dialect()) + " WHERE "
                + key.keySet().stream().map(name -> quote(name) + " = ?").collect(Collectors.joining(" AND "));
    }

    private ResultSet ask(PreparedStatement statement, List<Map<String, String>> keys) throws SQLException {
        int type = database.dialect().typeOfAnyText();
        int position = 0;
        for (Map<String, String> key : keys) {
            for (String value : key.values()) {
                statement.setObject(++position, value, type);
            }
        }
        return statement.executeQuery();
    }

    private String quote(String column) {
        int position = Field.find(spellings, column);
        return database.dialect().quote(position < 0 ? column : spellings.get(position));
    }
}
