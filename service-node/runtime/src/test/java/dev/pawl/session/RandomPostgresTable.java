package dev.pawl.session;

import dev.pawl.session.ChangeHistory.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** A random table of PostgreSQL, and random statements on it. Its columns are id, code, n, big and v. */
final class RandomPostgresTable {
    static final List<String> TYPES = List.of(
            "CREATE TYPE mood AS ENUM ('calm', 'cross')",
            "CREATE TYPE pair AS (a int, b timestamptz)",
            "CREATE DOMAIN moment AS timestamptz",
            "CREATE SEQUENCE codes START 1000");

    /** On each line a type, and values of it. */
    static final List<List<String>> VALUES =
            """
            bigint | -9223372036854775808 | 0
            numeric | 1.50 | 1e-20 | 123456789012345678901234567890123456789012345.5
            numeric(5,2) | -0.01 | 999.99
            real | 0.1 | NaN | -0 | 3.4028235e38 | 1e-45
            float8 | 1e23 | -Infinity | 5e-324 | 0.30000000000000004
            money | -92233720368547758.08 | 1234.5
            oid | 4294967295 | 0
            boolean | t | f
            char(3) | a | ü
            "char" | x | \\310
            text | __debezium_unavailable_value | null | \\x41 | 😀
            bytea | \\x00ff5c | \\x
            date | 0044-03-15 BC | infinity | 1582-10-10 | 5874897-12-31 | 0001-02-29 BC
            time | 24:00 | 00:00:00.000001
            timetz | 10:00+02 | 24:00-15:59 | 01:02:03.5+05:30:15
            timestamp | 4713-01-01 00:00 BC | -infinity | 2024-03-31 02:30:00.5 | 12345-01-01
            timestamptz | 0044-03-15 12:00+00 BC | infinity | 1800-01-01 00:00+00 | 2024-10-27 00:30:00.25+00
            moment | 2024-01-01 00:00+05 | -infinity
            interval | 1 mon -2 days 00:00:00.000001 | -178000000 years | 2562047787:00:00 | 0
            timestamptz[] | {"2024-01-01 00:00+00",NULL} | {}
            tstzrange | [2024-01-01 00:00+00,) | empty
            int[] | [0:1]={1,2} | {{1},{NULL}}
            bytea[] | {"\\\\x00"} | {}
            pair | (1,"2024-01-01 00:00+00") | (,)
            mood | calm | cross
            mood[] | {calm} | {cross,calm}
            bit(1) | 1 | 0
            varbit | 00101 | 0
            json | {"a":  1, "a": 2} | null
            jsonb | {"b": 1.0, "a": []} | "x"
            xml | <a>b</a> | c
            uuid | a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11
            inet | 10.0.0.1/32 | ::1/64
            point | (1,2) | (1e300,-0.1)
            box | (1,2),(3,4)
            circle | <(1,2),3>
            line | {1,2,3}
            path | [(1,2),(3,4)] | ((0,0),(1,1))
            polygon | ((0,0),(1,1),(2,0))
            tsvector | a:1 b:2
            pg_lsn | 16/B374D848
            """.lines().map(line -> List.of(line.split(" \\| "))).toList();

    private enum Form {
        PLAIN,
        PARTITIONED,
        INHERITED
    }

    private final String name;
    private final Random random;
    private final Form form;
    private final String key;
    private final String identity;
    private final boolean identityOnParts;
    private final String copyKey;
    private final String generated;
    private final boolean spelled;
    private final List<String> values;
    private int additions;

    RandomPostgresTable(String name, int version, Random random) {
        this.name = name;
        this.random = random;
        form = pick(
                Form.PLAIN,
                Form.PLAIN,
                Form.PLAIN,
                Form.PLAIN,
                Form.PLAIN,
                Form.PARTITIONED,
                Form.PARTITIONED,
                Form.PARTITIONED,
                Form.PARTITIONED,
                Form.INHERITED);
        key = pick("PRIMARY KEY", "PRIMARY KEY", "PRIMARY KEY", "PRIMARY KEY DEFERRABLE", "NOT NULL");
        identity = key.equals("PRIMARY KEY")
                ? pick("DEFAULT", "DEFAULT", "DEFAULT", "DEFAULT", "FULL", "FULL", "FULL", "NOTHING", "USING INDEX")
                : pick("FULL", "FULL", "FULL", "FULL", "FULL", "DEFAULT");
        identityOnParts = random.nextInt(4) > 0;
        copyKey = random.nextInt(identity.equals("USING INDEX") ? 2 : 7) == 0 ? "code" : "id";
        generated = pick("", "", "", "", "STORED", version >= 18 ? "VIRTUAL" : "");
        spelled = random.nextInt(4) == 0;
        values = VALUES.get(random.nextInt(VALUES.size()));
    }

    List<String> setup() {
        List<String> setup = new ArrayList<>();
        setup.add("CREATE TABLE %s (id int %s, old int, code int NOT NULL, n int, big text, v %s%s)%s"
                .formatted(
                        name,
                        key,
                        values.get(0),
                        generated.isEmpty() ? "" : ", twice int GENERATED ALWAYS AS (n * 2) " + generated,
                        form == Form.PARTITIONED ? " PARTITION BY RANGE (id)" : ""));
        setup.add("ALTER TABLE @ ALTER big SET STORAGE EXTERNAL");
        setup.add("ALTER TABLE @ DROP old");
        List<String> parts = new ArrayList<>(List.of("@"));
        if (form == Form.PARTITIONED) {
            setup.add("CREATE TABLE @_a PARTITION OF @ FOR VALUES FROM (MINVALUE) TO (5)");
            setup.add(
                    generated.isEmpty()
                            ? "CREATE TABLE @_b (v " + values.get(0)
                                    + ", big text, n int, code int NOT NULL, id int NOT NULL)"
                            : "CREATE TABLE @_b (LIKE @ INCLUDING GENERATED)");
            setup.add("ALTER TABLE @ ATTACH PARTITION @_b FOR VALUES FROM (5) TO (20)");
            parts.addAll(identityOnParts ? List.of("@_a", "@_b") : List.of());
        } else if (form == Form.INHERITED) {
            setup.add("CREATE TABLE @_a (%s) INHERITS (@)".formatted(pick("", "PRIMARY KEY (id)")));
            setup.add(insert("@_a", 15));
        }
        boolean byIndex = identity.equals("USING INDEX");
        for (String part : parts) {
            if (byIndex) {
                setup.add("CREATE UNIQUE INDEX %s_code ON %1$s (code%s)"
                        .formatted(part, form == Form.PARTITIONED ? ", id" : ""));
            }
            setup.add("ALTER TABLE " + part + " REPLICA IDENTITY " + identity + (byIndex ? " " + part + "_code" : ""));
        }
        Stream.of(1, 2, 3, 6, 7).forEach(id -> setup.add(insert("@", id)));
        return named(setup);
    }

    ChangeHistory.Table table() {
        return new ChangeHistory.Table(
                name,
                "(id int, code int, n int, big text, v %s, PRIMARY KEY (%s))"
                        .formatted(spelled ? "text" : values.get(0), copyKey),
                spelled);
    }

    /** False where the log names rows by the copy's key, or has them whole, and that key is unique at each commit. */
    boolean mayBeRefused() {
        boolean logged = identity.equals("FULL")
                ? !generated.equals("VIRTUAL") && (form == Form.PLAIN || identityOnParts || key.equals("PRIMARY KEY"))
                : identity.equals("DEFAULT") && key.equals("PRIMARY KEY");
        return form == Form.INHERITED || !logged || !copyKey.equals("id") || key.equals("NOT NULL");
    }

    String change() {
        int id = id();
        int other = id();
        String some = pick("id = " + id, "id = " + id, "id > " + id, "id % 2 = 0", "true", "code % 3 = 0");
        String statement = switch (random.nextInt(12)) {
            case 0, 1, 2 -> insert("@", id);
            case 3 -> "UPDATE @ SET n = n + 1 WHERE " + some;
            case 4 -> "UPDATE @ SET v = " + value() + " WHERE " + some;
            case 5 -> "UPDATE @ SET big = " + big() + " WHERE " + some;
            case 6 -> "DELETE FROM @ WHERE " + pick("id = " + id, "code % 3 = 1", "id < " + id + " AND n = 0");
            case 7 -> "UPDATE @ SET id = " + other + " WHERE id = " + id;
            case 8 -> "UPDATE @ SET id = " + pick("id + 1", "id - 1", "8 - id");
            case 9 -> "UPDATE @ SET id = %d - id WHERE id IN (%d, %d)".formatted(id + other, id, other);
            case 10 -> "UPDATE @ SET code = " + pick("code + 1", "nextval('codes')") + " WHERE " + some;
            default -> insert("@", id) + "; DELETE FROM @ WHERE code = currval('codes')";
        };
        return statement.replace("@", name);
    }

    Step definitionChange() {
        additions++;
        if (form == Form.PARTITIONED && random.nextInt(3) > 0) {
            return partitionChange();
        }
        String add = "BEGIN; ALTER TABLE @ ADD c" + additions + " int";
        String follow = "ALTER TABLE @{copy} ADD c" + additions + " int";
        // A rewrite beside a change of columns cannot be told from one that gave the rows other values.
        return switch (random.nextInt(14)) {
            case 0 -> step(additions > 1, "TRUNCATE @", insert("@", id()));
            case 1 -> step(additions > 1, "VACUUM FULL @");
            case 2, 3 -> step(additions > 1, add, follow, "COMMIT", "UPDATE @ SET c" + additions + " = 1 WHERE id = 2");
            case 4 -> step(true, add + pick(" DEFAULT 7", " DEFAULT nextval('codes')"), follow, "COMMIT");
            case 5 -> step(true, "ALTER TABLE @ ALTER n TYPE " + pick("int", "bigint") + " USING n + 10");
            case 6 -> step(true, "ALTER TABLE @ DROP big, ADD big text");
            case 7 -> step(true, "BEGIN", rename("n", "x"), rename("code", "n"), rename("x", "code"), "COMMIT");
            case 8 -> step(true, "ALTER TABLE @ REPLICA IDENTITY FULL");
            case 9 -> step(true, "CREATE TABLE @_c () INHERITS (@)", insert("@_c", 16), "UPDATE @ SET n = 5");
            case 10 -> step(true, "ALTER TYPE mood RENAME VALUE 'cross' TO 'angry'");
            case 11, 12 -> undoneChange(add, follow);
            default -> step(additions > 1, "CREATE INDEX ON @ (n)", "ANALYZE @", "COMMENT ON TABLE @ IS 'a table'");
        };
    }

    /** Rows change between a statement and its reverse, so that the catalog ends as it began. */
    private Step undoneChange(String add, String follow) {
        String column = pick("n", "big", "v");
        String swap = String.join("; ", rename("n", "x"), rename("code", "n"), rename("x", "code"));
        String row = "UPDATE @ SET id = id + 10 WHERE id = " + id();
        String added = "c" + additions;
        String relabel = "ALTER TYPE mood RENAME VALUE '%s' TO '%s'";
        return switch (random.nextInt(5)) {
            case 0 -> step(true, swap, row, swap);
            case 1 -> step(true, rename(column, "x"), row, rename("x", column));
            case 2 ->
                step(
                        true,
                        rename(column, "x"),
                        "ALTER TABLE @ ADD " + column + " text",
                        row,
                        "ALTER TABLE @ DROP " + column,
                        rename("x", column));
            case 3 -> step(true, relabel.formatted("calm", "still"), row, relabel.formatted("still", "calm"));
            default ->
                step(
                        true,
                        add,
                        follow,
                        "COMMIT",
                        "UPDATE @ SET " + added + " = 1",
                        "ALTER TABLE @ DROP %s, ADD %1$s int".formatted(added));
        };
    }

    private Step partitionChange() {
        int from = 100 * additions;
        String part = "@_" + from;
        String bounds = " FOR VALUES FROM (%d) TO (%d)".formatted(from, from + 100);
        String born = "CREATE TABLE " + part + " PARTITION OF @" + bounds;
        String like = "CREATE TABLE " + part + " (LIKE @ INCLUDING GENERATED)";
        String attach = "ALTER TABLE @ ATTACH PARTITION " + part + bounds;
        String detach = "ALTER TABLE @ DETACH PARTITION @_b";
        String update = "UPDATE @ SET n = 9";
        return switch (random.nextInt(9)) {
            case 0, 1 -> step(additions > 1 || !key.equals("PRIMARY KEY"), born, insert("@", from), update);
            case 2 -> step(true, "BEGIN", like, insert(part, from), attach, "COMMIT");
            case 3 -> step(true, like, attach, insert("@", from), update);
            case 4 -> step(true, born, insert("@", from), "DROP TABLE " + part);
            case 5 -> step(true, pick(detach, "DROP TABLE @_a"));
            case 6 ->
                step(
                        true,
                        detach,
                        "UPDATE @_b SET n = 8",
                        "ALTER TABLE @ ATTACH PARTITION @_b FOR VALUES FROM (5) TO (20)");
            default -> step(true, "TRUNCATE " + pick("@_a", "@_b", "@_a, @_b"));
        };
    }

    private static String rename(String column, String to) {
        return "ALTER TABLE @ RENAME " + column + " TO " + to;
    }

    private Step step(boolean mayRefuse, String... statements) {
        return new Step(ChangeHistory.Kind.SQL, named(List.of(statements)), mayRefuse);
    }

    private List<String> named(List<String> statements) {
        return statements.stream().map(sql -> sql.replace("@", name)).toList();
    }

    private String insert(String table, int id) {
        return "INSERT INTO %s (id, code, n, big, v) VALUES (%d, nextval('codes'), 0, %s, %s)"
                .formatted(table, id, big(), value());
    }

    private int id() {
        return 1 + random.nextInt(9);
    }

    private String big() {
        return pick("NULL", "''", "repeat('" + random.nextInt(1000, 9999) + "', 1000)");
    }

    private String value() {
        int at = random.nextInt(values.size());
        return at == 0 ? "NULL" : "'" + values.get(at) + "'";
    }

    @SafeVarargs
    private <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
