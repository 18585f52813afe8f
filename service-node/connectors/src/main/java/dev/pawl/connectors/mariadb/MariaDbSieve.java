package dev.pawl.connectors.mariadb;

import com.google.common.base.Joiner;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.database.Sieve;
import dev.pawl.spi.database.Staging;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.TableName;
import dev.pawl.spi.rows.Batch;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Has the server insert staged rows one by one. A statement that fails undoes only itself. */
record MariaDbSieve(Connection connection, Dialect dialect, TableName table, List<TableColumn> columns)
        implements Sieve {
    private static final String LOOP = """
            BEGIN NOT ATOMIC
              DECLARE pawl_at, pawl_code INT DEFAULT 0;
              DECLARE pawl_state CHAR(5);
              DECLARE pawl_reason TEXT CHARACTER SET utf8mb4;
              FOR pawl_each IN (SELECT * FROM %s ORDER BY pawl_row) DO
                BEGIN
                  DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN
                    GET DIAGNOSTICS CONDITION 1
                      pawl_state = RETURNED_SQLSTATE, pawl_code = MYSQL_ERRNO, pawl_reason = MESSAGE_TEXT;
                    IF LEFT(pawl_state, 2) NOT IN ('22', '23', '44') AND pawl_code NOT IN (%s) THEN RESIGNAL; END IF;
                    SELECT pawl_at, pawl_reason;
                  END;
                  INSERT INTO %s (%s) VALUES (%s);
                END;
                SET pawl_at = pawl_at + 1;
              END FOR;
            END
            """;

    @Override
    public SortedMap<Integer, String> insert(Batch batch) throws SQLException {
        Staging staging = dialect.staging().orElseThrow();
        String staged = staging.create(connection, table, columns);
        try (RowWriter rows = dialect.inserter(connection, staged, columns)) {
            rows.write(batch);
            rows.finish();
        }
        String values = columns.stream()
                .map(column -> "pawl_each." + dialect.quote(column.name()))
                .collect(Collectors.joining(", "));
        String codes = Joiner.on(", ").join(MariaDbDialect.ABOUT_DATA);
        SortedMap<Integer, String> refused = new TreeMap<>();
        try (Statement loop = connection.createStatement()) {
            for (boolean more = loop.execute(
                            LOOP.formatted(staged, codes, table.sql(dialect), dialect.quoted(columns), values));
                    more;
                    more = loop.getMoreResults()) {
                try (ResultSet refusal = loop.getResultSet()) {
                    refusal.next();
                    refused.put(refusal.getInt(1), refusal.getString(2));
                }
            }
        }
        Dialect.execute(connection, staging.clear(staged));
        return refused;
    }
}
