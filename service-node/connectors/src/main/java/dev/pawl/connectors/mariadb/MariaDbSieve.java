package dev.pawl.connectors.mariadb;

import com.google.common.base.Joiner;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.RowOperation;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.database.Sieve;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.database.TableName;
import dev.pawl.spi.rows.Batch;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** Has the server apply staged rows one by one. A statement that fails undoes only itself. */
record MariaDbSieve(
        Connection connection,
        Dialect dialect,
        TableName table,
        List<TableColumn> columns,
        MariaDbConstraints constraints)
        implements Sieve {
    private static final String LOOP = """
            BEGIN NOT ATOMIC
              DECLARE pawl_at, pawl_code, pawl_unmatched INT DEFAULT 0;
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
                  %s;
                END;
                SET pawl_at = pawl_at + 1;
              END FOR;
              SELECT pawl_unmatched, NULL;
            END
            """;

    private static final String SUSPECTS = """
            SELECT n FROM (SELECT row_number() OVER (ORDER BY pawl_row) AS n, %s AS suspect FROM %s s) judged
            WHERE suspect""";

    private static final String CHANGE = """
            IF %1$s THEN %2$s;
            ELSEIF %3$s THEN
              DELETE t FROM %4$s;
              SET pawl_unmatched = pawl_unmatched + (ROW_COUNT() = 0);
            ELSE %5$s THEN
              IF %6$s THEN %2$s; ELSE SET pawl_unmatched = pawl_unmatched + 1; END IF;
              END IF;
            END IF""";

    @Override
    public Optional<BitSet> suspects(Batch batch, boolean inserted) throws SQLException {
        List<String> conditions = new ArrayList<>(constraints.broken());
        conditions.addAll(inserted ? constraints.taken() : List.of());
        if (conditions.isEmpty()) {
            return Optional.empty();
        }
        String staged = stage(batch);
        BitSet suspects = Sieve.numbers(connection, SUSPECTS.formatted(String.join(" OR ", conditions), staged));
        Dialect.execute(connection, dialect.staging().orElseThrow().clear(staged));
        return Optional.of(suspects);
    }

    @Override
    public SortedMap<Integer, String> insert(Batch batch) throws SQLException {
        return apply(batch, insert()).refused();
    }

    @Override
    public Changed change(Batch batch, ByKey changes) throws SQLException {
        String name = table.sql(dialect);
        String matching = changes.matching(dialect, name);
        String number = "pawl_at + 1";
        return apply(
                batch,
                CHANGE.formatted(
                        changes.has(RowOperation.INSERT, number),
                        insert(),
                        changes.has(RowOperation.DELETE, number),
                        matching,
                        changes.update(dialect, name)
                                .map(update -> update + "; IF ROW_COUNT() = 0")
                                .orElse("IF NOT EXISTS (SELECT 1 FROM " + matching + ")"),
                        changes.has(RowOperation.UPSERT, number)));
    }

    private String insert() {
        return "INSERT INTO %s (%s) VALUES (%s)"
                .formatted(table.sql(dialect), dialect.quoted(columns), dialect.each(columns, "pawl_each.%s", ", "));
    }

    private String stage(Batch batch) throws SQLException {
        String staged = dialect.staging().orElseThrow().create(connection, table, columns);
        try (RowWriter rows = dialect.inserter(connection, staged, columns)) {
            rows.write(batch);
            rows.finish();
        }
        return staged;
    }

    private Changed apply(Batch batch, String statements) throws SQLException {
        String staged = stage(batch);

        String codes = Joiner.on(", ").join(MariaDbDialect.ABOUT_DATA);
        SortedMap<Integer, String> refused = new TreeMap<>();
        int unmatched = 0;
        try (Statement loop = connection.createStatement()) {
            for (boolean more = loop.execute(LOOP.formatted(staged, codes, statements));
                    more;
                    more = loop.getMoreResults()) {
                try (ResultSet refusal = loop.getResultSet()) {
                    refusal.next();
                    if (refusal.getString(2) == null) {
                        unmatched = refusal.getInt(1);
                    } else {
                        refused.put(refusal.getInt(1), refusal.getString(2));
                    }
                }
            }
        }
        Dialect.execute(connection, dialect.staging().orElseThrow().clear(staged));
        return new Changed(refused, unmatched);
    }
}
