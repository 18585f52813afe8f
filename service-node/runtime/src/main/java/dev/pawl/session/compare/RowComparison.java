package dev.pawl.session.compare;

import dev.pawl.session.context.SessionContext;
import dev.pawl.session.mapping.DuckDb;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.SqlEngine;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.ValueReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Counts each distinct row, once up for the left side and once down for the right. What is left over is all that
 * differs, and only that is paired by key and looked at. DuckDB spills what memory cannot hold.
 */
public final class RowComparison {
    private static final int EXAMPLES = 5;
    private static final String PLACE = "the comparison";
    /** Of two texts a and b. A number or a time is rounded if it is the other with fewer places. */
    private static final String KIND = """
        CASE WHEN trim(coalesce(a, '')) = trim(coalesce(b, '')) THEN 'padding'
          WHEN lower(trim(a)) = lower(trim(b)) THEN 'case'
          WHEN is_number(a) AND is_number(b) THEN CASE
            WHEN bare(a) = bare(b) THEN 'padding'
            WHEN abs(approx(a) - approx(b)) < 1e-14 * abs(approx(a)) AND (places(a) + places(b) > 0
              OR approx(a) = approx(b) AND (suffix(a, '0') OR suffix(b, '0'))) THEN 'rounding'
            WHEN places(a) <> places(b) AND abs(approx(a) - approx(b)) < pow(10, -least(places(a), places(b)))
              THEN 'rounding' END
          WHEN regexp_matches(least(a, b), ':\\d\\d(\\.\\d+)?$') AND starts_with(greatest(a, b), least(a, b))
            AND regexp_full_match(greatest(a, b)[length(least(a, b)) + 1:], '\\.?\\d+') THEN 'rounding' END\
        """;

    private static final String MACROS = """
        CREATE MACRO is_number(t) AS regexp_full_match(t, ' *-?(\\d+\\.?\\d*|\\.\\d+) *');
        CREATE MACRO approx(t) AS TRY_CAST(t AS DOUBLE);
        CREATE MACRO bare(t) AS
              regexp_replace(regexp_replace(trim(t), '^(-?)0+', '\\1'), '\\.0*$|(\\.\\d*?)0+$', '\\1');
        CREATE MACRO places(t) AS length(split_part(bare(t), '.', 2))\
        """;

    /** One side's rows, with how its texts are spelled. */
    public record Side(RowStream rows, ColumnStyles styles) {}

    private final SessionContext context;
    private final List<String> keyNames;
    private final List<String> ignored;
    private final List<String> names = new ArrayList<>();
    private final AtomicLong leftRows = new AtomicLong();

    public RowComparison(SessionContext context, List<String> keyNames, List<String> ignored) {
        this.context = context;
        this.keyNames = keyNames;
        this.ignored = ignored;
    }

    public Differences of(Side left, Side right) throws IOException {
        match(Field.names(left.rows().fields()), Field.names(right.rows().fields()));
        try (SqlEngine engine = DuckDb.forFormats(context).start()) {
            RowStream first = aligned(left, right);
            String counted = engine.queryOf(PLACE, first.map(first.fields(), batch -> {
                leftRows.addAndGet(batch.size());
                return batch;
            }));
            engine.execute(PLACE, MACROS + "; SET preserve_insertion_order = false");
            engine.execute(
                    PLACE,
                    ("CREATE TABLE rest AS SELECT * EXCLUDE (n), sum(n)::BIGINT AS n FROM (SELECT *, 1 AS n"
                                    + " FROM (%s) UNION ALL SELECT *, -1 FROM (%s)) GROUP BY ALL HAVING sum(n) <> 0")
                            .formatted(counted, engine.queryOf(PLACE, aligned(right, left))));
            return examine(engine);
        }
    }

    /** The key's columns come first. */
    private void match(List<String> left, List<String> right) {
        List<String> both = Stream.concat(left.stream(), right.stream()).toList();
        Stream.concat(keyNames.stream(), ignored.stream())
                .filter(name -> Field.find(left, name) < 0 && Field.find(right, name) < 0)
                .findFirst()
                .ifPresent(name -> {
                    throw new SessionException(
                            "neither side has a column " + name + "; the left has " + String.join(", ", left));
                });
        Predicate<String> compared = name -> Field.find(ignored, name) < 0 || Field.find(keyNames, name) >= 0;
        List<String> lone = both.stream()
                .filter(compared)
                .filter(name -> Field.find(left, name) < 0 || Field.find(right, name) < 0)
                .map(name -> name + (left.contains(name) ? " (left)" : " (right)"))
                .toList();
        if (!lone.isEmpty()) {
            throw new SessionException("only one side has the columns " + String.join(", ", lone)
                    + ". Name them in --ignore, or for a file with no header add --read header=false");
        }
        requireOwnMatch(left, right, compared);
        requireOwnMatch(right, left, compared);
        keyNames.stream()
                .map(name -> left.get(Field.find(left, name)))
                .distinct()
                .forEach(names::add);
        left.stream().filter(compared).filter(name -> !names.contains(name)).forEach(names::add);
        if (names.isEmpty()) {
            throw new SessionException("no column is left to compare");
        }
    }

    /** A column that shares its name with another would never be looked at. */
    private static void requireOwnMatch(List<String> side, List<String> other, Predicate<String> compared) {
        for (int at = 0; at < side.size(); at++) {
            String name = side.get(at);
            if (compared.test(name) && Field.find(side, other.get(Field.find(other, name))) != at) {
                throw new SessionException("a side has two columns named " + name + "; give each a name of its own");
            }
        }
    }

    /** Its compared columns, as c0, c1 and so on. */
    private RowStream aligned(Side side, Side other) {
        List<Field> fields = new ArrayList<>();
        List<Function<Batch, Column>> columns = new ArrayList<>();
        for (String name : names) {
            int position = Field.find(Field.names(side.rows().fields()), name);
            DataType own = side.rows().fields().get(position).type();
            DataType theirs = other.rows()
                    .fields()
                    .get(Field.find(Field.names(other.rows().fields()), name))
                    .type();
            Optional<CommonForm> form = CommonForm.between(own, theirs)
                    .map(type -> new CommonForm(
                            type, theirs, new ValueReader(side.styles().of(position, new Field(name, type)))));
            fields.add(new Field("c" + fields.size(), form.isPresent() ? DataType.TEXT : own));
            columns.add(
                    batch -> form.map(each -> each.of(batch.column(position))).orElse(batch.column(position)));
        }
        return side.rows()
                .map(
                        fields,
                        batch -> new Batch(
                                fields,
                                columns.stream().map(each -> each.apply(batch)).toList(),
                                batch.size(),
                                batch.origin()));
    }

    private Differences examine(SqlEngine engine) throws IOException {
        int keys = (int) keyNames.stream()
                .map(name -> Field.find(names, name))
                .distinct()
                .count();
        // Where a key comes several times, its rows are paired in the order of their values.
        String side = ("SELECT * EXCLUDE (n), row_number() OVER (PARTITION BY %s ORDER BY %s) AS turn FROM (SELECT"
                        + " *, unnest(range(%%s)) FROM rest)")
                .formatted(keys == 0 ? "TRUE" : listed("c%d", 0, keys, ", "), listed("c%d", 0, names.size(), ", "));
        if (keys > 0
                && texts(
                                engine,
                                "SELECT 1 FROM rest GROUP BY n > 0, %s HAVING sum(abs(n)) > 1 LIMIT 1"
                                        .formatted(listed("c%d", 0, keys, ", ")))
                        .isEmpty()) {
            side = "SELECT *, 1 AS turn FROM rest WHERE %s > 0";
        }
        engine.execute(
                PLACE,
                keys == 0
                        ? ("CREATE VIEW pairs AS SELECT n > 0 AS in_left, n < 0 AS in_right, abs(n) AS times,"
                                        + " %s, %s FROM rest")
                                .formatted(
                                        listed("c%1$d AS l%1$d", 0, names.size(), ", "),
                                        listed("c%1$d AS r%1$d", 0, names.size(), ", "))
                        : ("CREATE TABLE pairs AS SELECT l.turn IS NOT NULL AS in_left, r.turn IS NOT NULL AS"
                                        + " in_right, 1 AS times, %s, %s FROM (%s) l FULL JOIN (%s) r ON"
                                        + " l.turn = r.turn AND %s")
                                .formatted(
                                        listed("l.c%1$d AS l%1$d", 0, names.size(), ", "),
                                        listed("r.c%1$d AS r%1$d", 0, names.size(), ", "),
                                        side.formatted("n"),
                                        side.formatted("-n"),
                                        listed("l.c%1$d IS NOT DISTINCT FROM r.c%1$d", 0, keys, " AND ")));
        List<Long> counts = numbers(
                engine,
                "SELECT sum(times) FILTER (NOT in_right), sum(times) FILTER (NOT in_left), count(*) FILTER (in_left"
                        + " AND in_right) FROM pairs");
        List<Differences.ColumnDifference> columns = new ArrayList<>();
        for (int column = keys;
                column < names.size()
                        && (keys > 0
                                ? counts.get(2) > 0
                                : counts.get(0) > 0 && counts.get(0).equals(counts.get(1)));
                column++) {
            column(engine, column, keys).ifPresent(columns::add);
        }
        String lone = "SELECT %s FROM pairs WHERE NOT %s ORDER BY ALL LIMIT " + EXAMPLES;
        return new Differences(
                leftRows.get() - counts.get(0) - counts.get(2),
                counts.get(0),
                counts.get(1),
                counts.get(2),
                columns,
                names,
                texts(engine, lone.formatted(listed("l%d", 0, names.size(), ", "), "in_right")),
                texts(engine, lone.formatted(listed("r%d", 0, names.size(), ", "), "in_left")));
    }

    /** With no key, the column's values that have no match are paired in their order. */
    private Optional<Differences.ColumnDifference> column(SqlEngine engine, int column, int keys) throws IOException {
        String unmatched =
                ("SELECT v, row_number() OVER (ORDER BY approx(v), lower(trim(v)), v) AS turn FROM (SELECT v,"
                                + " unnest(range(%%sn)) FROM (SELECT c%d::VARCHAR AS v, sum(n)::BIGINT AS n"
                                + " FROM rest GROUP BY"
                                + " ALL))")
                        .formatted(column);
        String pairs = keys == 0
                ? "SELECT l.v AS a, r.v AS b FROM (%s) l JOIN (%s) r USING (turn)"
                        .formatted(unmatched.formatted(""), unmatched.formatted("-"))
                : ("SELECT %1$s, l%2$d::VARCHAR AS a, r%2$d::VARCHAR AS b FROM pairs WHERE in_left AND in_right"
                                + " AND l%2$d IS DISTINCT FROM r%2$d")
                        .formatted(listed("l%d", 0, keys, ", "), column);
        engine.execute(
                PLACE, "CREATE OR REPLACE TABLE differing AS SELECT *, " + KIND + " AS kind FROM (" + pairs + ")");
        List<Long> counts = numbers(
                engine,
                "SELECT count(*), count_if(kind = 'rounding'), count_if(kind = 'padding'), count_if(kind = 'case')"
                        + " FROM differing");
        List<Differences.Example> examples = texts(
                        engine,
                        "SELECT * EXCLUDE (kind) FROM differing ORDER BY kind NULLS FIRST, #1 LIMIT " + EXAMPLES)
                .stream()
                .map(row -> new Differences.Example(row.subList(0, keys), row.get(keys), row.get(keys + 1)))
                .toList();
        return Optional.of(new Differences.ColumnDifference(
                        names.get(column), counts.get(0), counts.get(1), counts.get(2), counts.get(3), examples))
                .filter(found -> found.rows() > 0);
    }

    private static String listed(String form, int from, int to, String between) {
        return IntStream.range(from, to).mapToObj(form::formatted).collect(Collectors.joining(between));
    }

    private static List<Long> numbers(SqlEngine engine, String sql) throws IOException {
        return texts(engine, sql).get(0).stream()
                .map(text -> text == null ? 0 : Long.parseLong(text))
                .toList();
    }

    private static List<List<@Nullable String>> texts(SqlEngine engine, String sql) throws IOException {
        List<List<@Nullable String>> rows = new ArrayList<>();
        try (RowStream stream = engine.query(PLACE, sql, "")) {
            for (Batch batch = stream.next(); batch != null; batch = stream.next()) {
                rows.addAll(batch.texts());
            }
        }
        return rows;
    }
}
