package dev.pawl.connectors.postgres;

import dev.pawl.spi.database.TableColumn;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A table's constraints on the loaded columns, as conditions that hold for a staged row {@code s} that breaks one.
 *
 * @param broken for each CHECK and foreign key
 * @param taken for each unique key: the table has it already, or an earlier row that is not {@code pawl_broken} has
 * @param columns those that the conditions name
 */
record PostgresConstraints(List<String> broken, List<String> taken, Set<String> columns) {
    /** A subquery that gives a value is run for each row, by the index; EXISTS might read the whole table each time. */
    private static final String CONDITIONS = """
        WITH loaded AS (SELECT attrelid AS id, array_agg(attnum) AS numbers FROM pg_attribute
          WHERE attrelid = CAST(? AS regclass) AND attname = ANY (string_to_array(?, chr(10))) GROUP BY 1),
        found (kind, condition, used) AS (
        SELECT contype, format('(%s) IS FALSE', pg_get_expr(conbin, id)), conkey
        FROM loaded JOIN pg_constraint ON conrelid = id WHERE contype = 'c' AND conkey <@ numbers
        UNION ALL
        SELECT 'f', format('(%s) IS NOT NULL AND (SELECT 1 FROM %s p WHERE %s LIMIT 1) IS NULL',
          string_agg(format('s.%I', own.attname), ', '), CAST(confrelid AS regclass),
          string_agg(format('p.%I = s.%I', other.attname, own.attname), ' AND ')), conkey
        FROM loaded JOIN pg_constraint c ON conrelid = id CROSS JOIN unnest(conkey, confkey) pair (mine, theirs)
          JOIN pg_attribute own ON own.attrelid = id AND own.attnum = mine
          JOIN pg_attribute other ON other.attrelid = confrelid AND other.attnum = theirs
        WHERE contype = 'f' AND conkey <@ numbers AND NOT condeferred AND confrelid <> id
          AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = c.conparentid AND conrelid = id)
          AND has_table_privilege(confrelid, 'SELECT') AND NOT row_security_active(confrelid)
        GROUP BY c.oid, confrelid, conkey
        UNION ALL
        SELECT 'u', format('(%s) IS NOT NULL AND (row_number() OVER (PARTITION BY pawl_broken, %1$s ORDER BY pawl_row)'
          ' > 1 OR (SELECT 1 FROM %s p WHERE %s LIMIT 1) = 1)', string_agg(format('s.%I', attname), ', '),
          CAST(id AS regclass), string_agg(format('p.%I = s.%1$I', attname), ' AND ')), array_agg(attnum)
        FROM loaded JOIN pg_index ON indrelid = id
          JOIN pg_attribute ON attrelid = id AND attnum = ANY (indkey[0:indnkeyatts - 1])
        WHERE indisunique AND indimmediate AND indpred IS NULL AND indkey[0:indnkeyatts - 1] <@ numbers
          AND has_table_privilege(id, 'SELECT')
        GROUP BY indexrelid, id)
        SELECT kind, condition, (SELECT string_agg(attname, chr(10)) FROM pg_attribute
          WHERE attrelid = id AND attnum = ANY (used)) FROM found, loaded
        """;

    static PostgresConstraints of(Connection connection, String table, List<TableColumn> columns) throws SQLException {
        PostgresConstraints found = new PostgresConstraints(new ArrayList<>(), new ArrayList<>(), new HashSet<>());
        try (PreparedStatement query = connection.prepareStatement(CONDITIONS)) {
            query.setString(1, table);
            query.setString(2, columns.stream().map(TableColumn::name).collect(Collectors.joining("\n")));
            try (ResultSet each = query.executeQuery()) {
                while (each.next()) {
                    (each.getString(1).equals("u") ? found.taken : found.broken).add(each.getString(2));
                    each.getString(3).lines().forEach(found.columns::add);
                }
            }
        }
        return found;
    }

    boolean isEmpty() {
        return broken.isEmpty() && taken.isEmpty();
    }

    /** A query of the numbers of the staged rows that break one. */
    String suspects(String staged, boolean withKeys) {
        return ("SELECT pawl_row FROM (SELECT pawl_row, pawl_broken OR %s AS suspect FROM (SELECT *, (%s) IS TRUE AS"
                        + " pawl_broken FROM %s s OFFSET 0) s) judged WHERE suspect")
                .formatted(any(withKeys ? taken : List.of()), any(broken), staged);
    }

    private static String any(List<String> conditions) {
        return conditions.isEmpty() ? "false" : String.join(" OR ", conditions);
    }
}
