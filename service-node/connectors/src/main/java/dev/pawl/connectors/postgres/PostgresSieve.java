package dev.pawl.connectors.postgres;

import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.RowOperation;
import dev.pawl.spi.database.RowWriter;
import dev.pawl.spi.database.Sieve;
import dev.pawl.spi.database.TableColumn;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.postgresql.PGConnection;

/** Works on temporary tables, in which the server searches for the refused rows itself. */
final class PostgresSieve implements Sieve {
    /**
     * Applies the staged rows in their order, a window at a time. A sequence is not rolled back, so it shows how far a
     * failed statement got. If the rows before that one are then taken, it is tried alone. A foreign key is checked
     * only after the last row, so its refusal is found by halves.
     */
    private static final String SEARCH = """
        DECLARE
          pawl_places tid[]; pawl_numbers integer[]; pawl_refused integer[] := '{}'; pawl_reasons text[] := '{}';
          pawl_from integer := 1; pawl_to integer; pawl_size integer := 1; pawl_doubted integer := 0;
          pawl_last integer := 0; pawl_reached integer; pawl_count bigint; pawl_detail text; pawl_hint text;
          pawl_sequence regclass := pg_get_serial_sequence('%1$s', 'pawl_row');
          pawl_plans text := current_setting('plan_cache_mode');
              pawl_each record; pawl_missed integer := 0; pawl_unmatched integer := 0;
        BEGIN
          SELECT array_agg(ctid ORDER BY ctid), array_agg(pawl_row ORDER BY ctid) INTO pawl_places, pawl_numbers
          FROM %1$s;
          PERFORM set_config('plan_cache_mode', 'force_generic_plan', true);
          WHILE pawl_from <= cardinality(pawl_places) LOOP
            pawl_to := CASE WHEN pawl_reached > pawl_from THEN pawl_reached - 1
              WHEN pawl_reached = pawl_from THEN pawl_from
              WHEN pawl_doubted >= pawl_from THEN (pawl_from + pawl_doubted) / 2
              ELSE least(pawl_from + pawl_size - 1, cardinality(pawl_places)) END;
            BEGIN
                  %2$s
                  IF pawl_count <> pawl_to - pawl_from + 1 THEN
                    RAISE cardinality_violation USING MESSAGE = 'a trigger drops rows, or sends them elsewhere';
                  END IF;
              pawl_unmatched := pawl_unmatched + pawl_missed;
                  IF pawl_to > pawl_doubted THEN pawl_size := least(2 * pawl_size, 1024); END IF;
              pawl_from := pawl_to + 1;
            EXCEPTION WHEN OTHERS OR assert_failure THEN
                  IF SQLSTATE !~ '^(22|23|%3$s)' THEN RAISE; END IF;
              pawl_doubted := pawl_to;
              pawl_reached := NULL;
              IF pawl_from = pawl_to THEN
                GET STACKED DIAGNOSTICS pawl_detail = PG_EXCEPTION_DETAIL, pawl_hint = PG_EXCEPTION_HINT;
                pawl_refused := pawl_refused || pawl_numbers[pawl_from];
                pawl_reasons := pawl_reasons || (SQLERRM || coalesce('. ' ||
                  replace(coalesce(nullif(pawl_detail, ''), nullif(pawl_hint, '')), chr(10), ' '), ''));
                pawl_size := least(pawl_from - pawl_last, 1024);
                pawl_last := pawl_from;
                pawl_from := pawl_from + 1;
              ELSIF currval(pawl_sequence) <> pawl_numbers[pawl_to] THEN
                pawl_reached := pawl_from - 1 + array_position(
                  pawl_numbers[pawl_from:pawl_to], CAST(currval(pawl_sequence) AS integer));
              END IF;
            END;
          END LOOP;
          PERFORM set_config('pawl.refused', CAST(pawl_refused AS text), true),
            set_config('pawl.reasons', CAST(pawl_reasons AS text), true),
            set_config('pawl.unmatched', CAST(pawl_unmatched AS text), true),
                set_config('plan_cache_mode', pawl_plans, true);
        END
        """;

    /** The staged rows of one window. Each sets the sequence to its number. */
    private static final String WINDOW = """
            FROM %s WHERE ctid >= pawl_places[pawl_from] AND ctid <= pawl_places[pawl_to]
              AND setval(pawl_sequence, pawl_row) > 0""";

    /** A cursor fetches ahead, so the sequence is set again. A row is not counted if a trigger has dropped it. */
    private static final String CHANGES = """
            pawl_count := 0; pawl_missed := 0;
            FOR pawl_each IN SELECT * %1$s LOOP
              PERFORM setval(pawl_sequence, pawl_each.pawl_row);
              IF %2$s THEN %3$s;
              ELSE
                IF %4$s THEN DELETE FROM %5$s; ELSE %6$s; END IF;
                IF NOT FOUND AND NOT EXISTS (SELECT FROM %5$s) THEN
                  IF %7$s THEN %3$s; ELSE pawl_missed := pawl_missed + 1; FOUND := true; END IF;
                END IF;
              END IF;
              IF FOUND THEN pawl_count := pawl_count + 1; END IF;
            END LOOP;""";

    private static final String VERDICTS = "SELECT * FROM unnest(CAST(current_setting('pawl.refused') AS integer[]),"
            + " CAST(current_setting('pawl.reasons') AS text[]))";

    private static final TableColumn NUMBER =
            new TableColumn("pawl_row", DataType.INTEGER, "int4", Types.INTEGER, false);

    private final Connection connection;
    private final PostgresDialect dialect;
    private final String table;
    private final List<TableColumn> columns;
    private final PostgresConstraints constraints;
    /** A trigger may change a row before its constraints are checked. */
    private final boolean foreseeable;

    PostgresSieve(Connection connection, PostgresDialect dialect, String table, List<TableColumn> columns)
            throws SQLException {
        this.connection = connection;
        this.dialect = dialect;
        this.table = table;
        this.columns = columns;
        constraints = PostgresConstraints.of(connection, table, columns);
        foreseeable = !constraints.isEmpty() && !dialect.mayDropRows(connection, table);
    }

    @Override
    public Optional<BitSet> suspects(Batch batch, boolean inserted) throws SQLException {
        if (inserted ? !foreseeable : constraints.broken().isEmpty()) {
            return Optional.empty();
        }
        int[] named = IntStream.range(0, columns.size())
                .filter(at -> constraints.columns().contains(columns.get(at).name()))
                .toArray();
        String staged = stage(IntStream.of(named).mapToObj(columns::get).toList(), batch.project(named));
        return Optional.of(Sieve.numbers(connection, constraints.suspects(staged, inserted)));
    }

    @Override
    public SortedMap<Integer, String> insert(Batch batch) throws SQLException {
        String staged = stage(columns, batch);
        return search(
                staged,
                "%s SELECT %s %s; GET DIAGNOSTICS pawl_count = ROW_COUNT;"
                        .formatted(insertInto(), dialect.quoted(columns), WINDOW.formatted(staged)));
    }

    @Override
    public Changed change(Batch batch, ByKey changes) throws SQLException {
        String staged = stage(columns, batch);
        String matching = changes.matching(dialect, table);
        String number = "pawl_each.pawl_row";
        SortedMap<Integer, String> refused = search(
                staged,
                CHANGES.formatted(
                        WINDOW.formatted(staged),
                        changes.has(RowOperation.INSERT, number),
                        insertInto() + " VALUES (" + dialect.each(columns, "pawl_each.%s", ", ") + ")",
                        changes.has(RowOperation.DELETE, number),
                        matching,
                        changes.update(dialect, table).orElse("PERFORM FROM " + matching),
                        changes.has(RowOperation.UPSERT, number)));
        String unmatched = Dialect.ask(connection, "SHOW pawl.unmatched").orElseThrow();
        return new Changed(refused, Integer.parseInt(unmatched));
    }

    private String insertInto() {
        return "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE".formatted(table, dialect.quoted(columns));
    }

    private String stage(List<TableColumn> some, Batch batch) throws SQLException {
        // Beside a NULL a domain is its base type, so that a value which the domain refuses can be staged.
        String staged = PostgresStaging.create(
                connection, "pawl_sifted_", table, dialect.each(some, "coalesce(%s, NULL) AS %1$s", ", "));
        Dialect.execute(
                connection,
                "TRUNCATE %s; ALTER TABLE %1$s ADD COLUMN IF NOT EXISTS pawl_row integer GENERATED ALWAYS AS IDENTITY"
                        .formatted(staged));
        Column numbers = new Column(DataType.INTEGER, batch.size());
        IntStream.rangeClosed(1, batch.size()).forEach(numbers::addNumber);
        try (RowWriter copy = new PostgresCopyIn(connection, dialect, staged, with(some, NUMBER))) {
            copy.write(new Batch(
                    with(batch.fields(), new Field(NUMBER.name(), DataType.INTEGER)),
                    with(batch.columns(), numbers),
                    batch.size(),
                    batch.origin()));
            copy.finish();
        }
        return staged;
    }

    private SortedMap<Integer, String> search(String staged, String statements) throws SQLException {
        SortedMap<Integer, String> refused = new TreeMap<>();
        try (Statement statement = connection.createStatement()) {
            String block = SEARCH.formatted(staged, statements, PostgresDialect.RAISED);
            statement.execute("DO '" + connection.unwrap(PGConnection.class).escapeLiteral(block) + "'");
            try (ResultSet verdicts = statement.executeQuery(VERDICTS)) {
                while (verdicts.next()) {
                    refused.put(verdicts.getInt(1) - 1, verdicts.getString(2));
                }
            }
        }
        return refused;
    }

    private static <T> List<T> with(List<T> list, T last) {
        return Stream.concat(list.stream(), Stream.of(last)).toList();
    }
}
