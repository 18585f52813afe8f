package dev.pawl.session;

import dev.pawl.session.ChangeHistory.Step;
import dev.pawl.session.ChangeHistory.Table;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.function.Supplier;

/** A random table of MariaDB or MySQL, and random statements on it. */
final class RandomBinlogTable {
    private static final List<String> CHARACTER_SETS = List.of(
            "latin1",
            "latin2",
            "cp1250",
            "cp1251",
            "cp850",
            "koi8r",
            "greek",
            "hebrew",
            "tis620",
            "swe7",
            "dec8",
            "macroman",
            "armscii8",
            "ascii",
            "sjis",
            "cp932",
            "ujis",
            "gbk",
            "big5",
            "euckr",
            "ucs2",
            "utf16",
            "utf16le",
            "utf32",
            "utf8mb3",
            "utf8mb4");

    /** @param copy the type of the column in the table's copy */
    private record Column(String name, String type, String copy, Supplier<String> value) {}

    private final String name;
    private final boolean mariaDb;
    private final Random random;
    private final List<Column> columns = new ArrayList<>();
    private final String extra;
    private final String options;

    RandomBinlogTable(String name, boolean mariaDb, Random random) {
        this.name = name;
        this.mariaDb = mariaDb;
        this.random = random;
        for (int count = 1 + random.nextInt(6); count > 0; count--) {
            columns.add(column("c" + count));
        }
        extra = pick(
                "",
                "",
                ", g bigint AS (n * 2) VIRTUAL",
                ", g bigint AS (n * 2) STORED",
                ", g bigint DEFAULT 4 INVISIBLE",
                mariaDb ? ", g text, UNIQUE (id, g)" : ", KEY ((id + n))");
        options = random.nextInt(30) == 0
                ? pick(" ENGINE = MyISAM", mariaDb ? " WITH SYSTEM VERSIONING" : " ENGINE = MyISAM")
                : random.nextInt(4) > 0
                                || extra.contains("UNIQUE")
                                || columns.toString().contains("geometry")
                        ? ""
                        : " PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (5),"
                                + " PARTITION high VALUES LESS THAN (1000))";
    }

    List<String> setup() {
        StringJoiner create = new StringJoiner(
                ", ", "CREATE TABLE " + name + " (id int PRIMARY KEY, n int, s varchar(9), ", extra + ")" + options);
        columns.forEach(column -> create.add(column.name() + " " + column.type()));
        return List.of(create.toString(), insert(), insert());
    }

    Table table() {
        StringJoiner copy =
                new StringJoiner(", ", "(id int PRIMARY KEY, n bigint, s text, g text, ", ") CHARSET utf8mb4");
        columns.forEach(column -> copy.add(column.name() + " " + column.copy()));
        return new Table(name, copy.toString(), false);
    }

    boolean mayBeRefused() {
        return options.contains("MyISAM") || options.contains("VERSIONING");
    }

    String change() {
        Column column = columns.get(random.nextInt(columns.size()));
        String some = " WHERE id " + pick("=", "<", ">") + " " + random.nextInt(10);
        return switch (random.nextInt(10)) {
            case 0, 1, 2, 3 -> insert();
            case 4 ->
                "UPDATE IGNORE " + name + " SET " + column.name() + " = "
                        + column.value().get() + some;
            case 5 -> "UPDATE " + name + " SET n = n + 1" + some;
            case 6 -> "UPDATE " + name + " SET id = id + 1" + some + " ORDER BY id DESC";
            case 7 -> "UPDATE " + name + " SET id = 9 - id" + some;
            case 8 -> "INSERT INTO " + name + " (id, n) VALUES (20, 1), (" + random.nextInt(10) + ", 2)";
            default -> "DELETE FROM " + name + some;
        };
    }

    Step changeThroughATrigger() {
        List<String> statements = new ArrayList<>(List.of(
                "CREATE TABLE IF NOT EXISTS bell (n int)",
                "CREATE TRIGGER ring AFTER INSERT ON bell FOR EACH ROW UPDATE " + name + " SET n = id + 50",
                "SET binlog_format = STATEMENT",
                "INSERT INTO bell VALUES (1)"));
        statements.add(pick("DO 0", "DROP TRIGGER ring", "DROP TABLE bell"));
        return Step.refusable(statements);
    }

    Step definitionChange() {
        String alter = pick("ALTER TABLE ", "/* x */ alter table ", "/*!50000 ALTER TABLE */ ") + name + " ";
        String added = "a" + random.nextInt(3);
        String inCopy = "ALTER TABLE " + name + "{copy} ADD " + added + " int";
        String other = name + "_other";
        String like = "CREATE TABLE IF NOT EXISTS " + other + " LIKE " + name;
        String fill = "INSERT IGNORE INTO " + other + " (id, n) VALUES (3, 77)";
        return switch (random.nextInt(20)) {
            case 0, 1 -> Step.sql(List.of(pick("TRUNCATE ", "TRUNCATE TABLE ") + name));
            case 2, 3 ->
                Step.sql(List.of(
                        inCopy,
                        alter + "ADD " + added + " int unsigned" + pick("", " FIRST", " AFTER n", " DEFAULT NULL"),
                        "UPDATE " + name + " SET " + added + " = id * 3 WHERE id > 4"));
            case 4 -> Step.sql(List.of(alter + "MODIFY n bigint" + pick("", " FIRST", " AFTER s", " COMMENT 'first'")));
            case 5 -> Step.sql(List.of(alter + pick("ADD INDEX (n, s)", "FORCE", "ENGINE = InnoDB, COMMENT 'rename'")));
            case 6 -> Step.sql(List.of(alter + "ALTER n SET DEFAULT 3", "OPTIMIZE TABLE " + name));
            case 7 -> Step.sql(List.of(like, fill, "TRUNCATE " + other, "DROP TABLE " + other));
            case 8 ->
                Step.sql(List.of(
                        "CREATE TEMPORARY TABLE " + name + " (n int)", "TRUNCATE " + name, "DROP TABLE " + name));
            case 9 -> Step.sql(List.of("CREATE UNIQUE INDEX " + added + " ON " + name + " (id, n)"));
            case 10 ->
                Step.refusable(List.of(
                        inCopy, alter + "ADD " + added + " int " + pick("DEFAULT 5", "NOT NULL", "AS (id + 1)")));
            case 11 -> Step.refusable(List.of(alter + "DROP s", alter + "ADD s varchar(9)"));
            case 12 -> Step.refusable(List.of(alter + "DROP s, ADD s varchar(9)"));
            case 13, 14 ->
                Step.refusable(List.of(
                        pick("SET sql_mode = ''", "SET sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES'"),
                        alter
                                + pick(
                                        "MODIFY s varchar(2)",
                                        "MODIFY s char(9)",
                                        "CHANGE s s text",
                                        "MODIFY n tinyint",
                                        "MODIFY s varchar(9) CHARSET latin1",
                                        "MODIFY n int unsigned",
                                        "MODIFY n int NOT NULL DEFAULT 0",
                                        "MODIFY s varchar(20) CHARSET utf8mb4")));
            case 15 -> Step.refusable(List.of(alter + "TRUNCATE PARTITION " + pick("low", "high", "ALL")));
            case 16 -> Step.refusable(List.of(alter + pick("DROP PARTITION low", "REMOVE PARTITIONING")));
            case 17 ->
                Step.refusable(List.of(
                        like,
                        "ALTER TABLE " + other + " REMOVE PARTITIONING",
                        fill,
                        alter + "EXCHANGE PARTITION low WITH TABLE " + other,
                        "DROP TABLE " + other));
            case 18 ->
                Step.refusable(List.of(
                        like, fill, "RENAME TABLE %s TO spare, %s TO %1$s".formatted(name, other), "DROP TABLE spare"));
            default -> Step.refusable(List.of("ALTER IGNORE TABLE " + name + " ADD UNIQUE (s)"));
        };
    }

    private String insert() {
        StringJoiner names = new StringJoiner(", ", " (id, n, s, ", ")");
        columns.forEach(column -> names.add(column.name()));
        StringJoiner rows = new StringJoiner(", ", "INSERT IGNORE INTO " + name + names + " VALUES ", "");
        for (int count = 1 + random.nextInt(3); count > 0; count--) {
            StringJoiner row = new StringJoiner(", ", "(", ")");
            row.add("" + random.nextInt(10)).add(pick("NULL", "-3", "1000")).add(pick("NULL", "'a  '", "'Łódź'"));
            columns.forEach(column ->
                    row.add(random.nextInt(8) == 0 ? "NULL" : column.value().get()));
            rows.add(row.toString());
        }
        return rows.toString();
    }

    private String bits() {
        return Long.toString(random.nextLong() >>> (1 + random.nextInt(63)));
    }

    private Column column(String column) {
        int digits = random.nextInt(7);
        int precision = 1 + random.nextInt(38);
        String characterSet = CHARACTER_SETS.get(random.nextInt(CHARACTER_SETS.size()));
        return switch (random.nextInt(20)) {
            case 0, 1 ->
                same(
                        column,
                        pick("tinyint", "smallint", "mediumint", "int", "bigint") + pick("", " unsigned"),
                        this::integer);
            case 2, 3 ->
                same(
                        column,
                        "decimal(%d,%d)".formatted(precision, random.nextInt(Math.min(precision, 30) + 1)),
                        () -> integer() + "." + random.nextLong(Long.MAX_VALUE));
            case 4 -> same(column, pick("float", "double"), this::floating);
            case 5 -> same(column, "bit(" + (1 + random.nextInt(64)) + ")", this::bits);
            case 6 -> same(column, "year", () -> pick("0", "1901", "2155", "2024"));
            case 7 -> same(column, "date", () -> pick("'0001-01-01'", "'1582-10-10'", "'2024-02-29'", "'9999-12-31'"));
            case 8 -> same(column, "time(" + digits + ")", () -> "'" + clock() + "'");
            case 9 ->
                same(
                        column,
                        "datetime(" + digits + ")",
                        () -> pick("'0001-01-01 ", "'2024-03-31 ", "'9999-12-30 ") + clock() + "'");
            case 10 ->
                same(
                        column,
                        "timestamp(" + digits + ") NULL",
                        () -> pick("'1970-01-03 ", "'2038-01-17 ") + clock() + "'");
            case 11, 12, 13 ->
                new Column(
                        column,
                        pick("char(20)", "char(200)", "varchar(20)", "varchar(300)", "tinytext", "longtext")
                                + " CHARSET " + characterSet,
                        "text",
                        () -> text(characterSet));
            case 14 ->
                same(
                        column,
                        pick("binary(6)", "varbinary(300)", "tinyblob", "mediumblob"),
                        () -> pick(bytes(), "x'0100'", "'\\\\x41'"));
            case 15 ->
                new Column(
                        column,
                        "enum('a\\\\b', 'it''s', 'x\\ny', 'é', '😀', 'why?', 'a,b', '')",
                        "text",
                        () -> "" + random.nextInt(9));
            case 16 ->
                new Column(
                        column,
                        "set('a\\\\b', 'it''s', '😀', 'd', 'e', 'f', 'g', 'h', 'i')",
                        "text",
                        () -> "" + random.nextInt(512));
            case 17 -> new Column(column, "json", "longtext", () -> "JSON_ARRAY(" + json(0) + ")");
            case 18 ->
                new Column(
                        column,
                        "geometry",
                        "blob",
                        () -> "ST_GeomFromText('LINESTRING(1 2, 3 " + random.nextInt(9) + ")')");
            default ->
                mariaDb
                        ? onlyInMariaDb(column)
                        : new Column(column, "json", "longtext", () -> "JSON_OBJECT('', " + json(0) + ")");
        };
    }

    private Column onlyInMariaDb(String column) {
        return switch (random.nextInt(4)) {
            case 0 ->
                new Column(
                        column,
                        "uuid",
                        "text",
                        () -> pick("'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a00'", "'00000001-0002-1003-8004-000000000000'"));
            case 1 -> new Column(column, "inet6", "text", () -> pick("'::'", "'2001:db8::'", "'::ffff:192.0.2.1'"));
            case 2 -> new Column(column, "inet4", "text", () -> pick("'0.0.0.0'", "'192.0.2.0'"));
            default ->
                new Column(
                        column,
                        pick("text", "varchar(255)") + " COMPRESSED",
                        "text",
                        () -> "REPEAT('é', " + pick("0", "3", "200") + ")");
        };
    }

    private static Column same(String column, String type, Supplier<String> value) {
        return new Column(column, type, type, value);
    }

    private String integer() {
        return pick("0", "-1", "18446744073709551615", "" + (random.nextLong() >> random.nextInt(64)));
    }

    private String floating() {
        return pick(
                        "0.1e0",
                        "1e15",
                        "1e-15",
                        "123456789012345678e0",
                        random.nextDouble(-9, 9) + "e" + random.nextInt(-30, 30))
                .replaceFirst("E-?\\d+e", "e");
    }

    private String clock() {
        return "%02d:%02d:%02d.%06d"
                .formatted(random.nextInt(23), random.nextInt(60), random.nextInt(60), random.nextInt(1_000_000));
    }

    private String text(String characterSet) {
        boolean unicode = characterSet.matches("u[ct].*");
        return unicode || random.nextBoolean()
                ? pick("''", "' a '", "'\\\\~\\0'", "'Köln €'", "'日本語〜'", "'😀'")
                : "CONVERT(" + bytes() + " USING " + characterSet + ")";
    }

    private String bytes() {
        byte[] bytes = new byte[random.nextInt(6)];
        random.nextBytes(bytes);
        return "x'" + HexFormat.of().formatHex(bytes) + "'";
    }

    private String json(int depth) {
        return switch (random.nextInt(depth > 2 ? 4 : 7)) {
            case 0 -> integer();
            case 1 -> floating();
            case 2 -> pick("NULL", "true", "'a\"\\\\/\\t\\Z😀'", "REPEAT('x', 70000)", "-1.50", "70000");
            case 3 ->
                mariaDb
                        ? "0"
                        : pick(
                                "DATE '2024-02-29'",
                                "CAST('-100:00:00.5' AS time(1))",
                                "TIMESTAMP '2024-02-29 01:02:03'",
                                "CAST(REPEAT('b', 60) AS binary)");
            case 4 -> "JSON_OBJECT('bb', %s, 'a', %s)".formatted(json(depth + 1), json(depth + 1));
            default -> "JSON_ARRAY(%s, %s)".formatted(json(depth + 1), json(depth + 1));
        };
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
