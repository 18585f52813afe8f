package dev.pawl.connectors.mariadb;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A column of MariaDB or MySQL: what the log does not say of it, and what decides whether ALTER TABLE changes values.
 *
 * @param type in lower case, by one name for all its synonyms
 * @param size the length, precision or digits of a fraction; for TEXT and BLOB, the most bytes
 * @param characterSet "binary" for bytes, and empty for what is not a string
 * @param labels of an ENUM or SET
 * @param filled whether rows that were there before it get something other than NULL
 * @param computed whether the server makes its values: generated, or AUTO_INCREMENT
 */
record BinlogColumn(
        String name,
        String type,
        long size,
        int scale,
        boolean unsigned,
        String characterSet,
        List<String> labels,
        boolean notNull,
        boolean filled,
        Computed computed) {
    enum Computed {
        NO,
        COUNTER,
        EXPRESSION
    }

    static final String BYTES = "binary";

    private static final List<String> INTEGERS = List.of("tinyint", "smallint", "mediumint", "int", "bigint");
    private static final Set<String> STRINGS = Set.of("char", "varchar", "text", "enum", "set");
    private static final Set<String> BINARIES = Set.of("binary", "varbinary", "blob");
    private static final Map<String, Long> LARGE =
            Map.of("tiny", 255L, "", 65_535L, "medium", 16_777_215L, "long", 4_294_967_295L);

    /** Reads a column's name and definition. */
    static BinlogColumn parse(SqlWords words, String tableCharacterSet) {
        String name = words.name();
        boolean national = words.take("national") || words.sees("nchar", "nvarchar");
        boolean serial = words.has("serial");
        String type = type(words);
        List<String> arguments = new ArrayList<>();
        words.list().forEach(argument -> arguments.add(argument(argument)));
        boolean labelled = type.equals("enum") || type.equals("set");
        long size = labelled || arguments.isEmpty() ? defaultSize(type) : Long.parseLong(arguments.get(0));
        int scale = labelled || arguments.size() < 2 ? 0 : Integer.parseInt(arguments.get(1));
        if (type.matches(".*(text|blob)")) {
            size = arguments.isEmpty() ? LARGE.getOrDefault(type.substring(0, type.length() - 4), 0L) : size;
            type = type.substring(type.length() - 4);
        }
        String characterSet = BINARIES.contains(type)
                ? BYTES
                : STRINGS.contains(type) ? columnCharacterSet(words, national ? "utf8mb3" : tableCharacterSet) : "";
        Computed computed = words.has("as")
                ? Computed.EXPRESSION
                : serial || words.has("auto_increment") ? Computed.COUNTER : Computed.NO;
        // Under some settings a TIMESTAMP is NOT NULL unless it says otherwise.
        boolean notNull = serial
                || words.has("not null", "primary key")
                || (words.has("key") && !words.has("unique"))
                || (type.equals("timestamp") && !words.has("null"));
        return new BinlogColumn(
                name,
                type,
                size,
                scale,
                serial || words.has("unsigned", "zerofill"),
                characterSet,
                labelled
                        ? arguments.stream()
                                .map(label -> label.replaceFirst(" +\\z", ""))
                                .toList()
                        : List.of(),
                notNull,
                notNull || computed != Computed.NO || (words.has("default") && !words.has("default null")),
                computed);
    }

    /** The character set that a column's or table's options name, by itself or by a collation. */
    static String characterSet(SqlWords options, String otherwise) {
        SqlWords words = options.copy();
        if (!words.seek("character set", "char set", "charset")) {
            words = options.copy();
            words.seek("collate");
        }
        words.take("=");
        String named = words.keyword().split("_", -1)[0];
        return switch (named) {
            // Such a collation is for several character sets.
            case "", "uca1400" -> otherwise;
            case "utf8" -> "utf8mb3";
            default -> named;
        };
    }

    BinlogColumn converted(String to) {
        return characterSet.isEmpty() || characterSet.equals(BYTES)
                ? this
                : new BinlogColumn(name, type, size, scale, unsigned, to, labels, notNull, filled, computed);
    }

    BinlogColumn renamed(String to) {
        return new BinlogColumn(to, type, size, scale, unsigned, characterSet, labels, notNull, filled, computed);
    }

    /**
     * Whether every row has the same value once this column has taken the other's place.
     *
     * @param strict whether the statement would have failed sooner than clip a value
     */
    boolean keepsValuesOf(BinlogColumn old, boolean strict) {
        boolean nulls = old.notNull || !notNull || (strict && !type.equals("timestamp"));
        boolean made = computed == Computed.NO || (computed == Computed.COUNTER && old.computed == Computed.COUNTER);
        return nulls && made && keepsTextOf(old, strict) && holds(old, strict);
    }

    boolean keepsTextOf(BinlogColumn old, boolean strict) {
        return characterSet.equals(old.characterSet)
                || (strict
                        && characterSet.equals("utf8mb4")
                        && !List.of("", BYTES).contains(old.characterSet));
    }

    private boolean holds(BinlogColumn old, boolean strict) {
        boolean same = type.equals(old.type);
        boolean sign = strict || unsigned == old.unsigned;
        if (INTEGERS.contains(type)) {
            return INTEGERS.contains(old.type)
                    && sign
                    && (strict || INTEGERS.indexOf(type) >= INTEGERS.indexOf(old.type));
        }
        return switch (type) {
            case "decimal" ->
                same
                        ? sign && scale >= old.scale && (strict || size - scale >= old.size - old.scale)
                        : strict && INTEGERS.contains(old.type);
            case "varchar", "text" ->
                size >= old.size
                        && (same
                                || (strict && List.of("char", "varchar", "text").contains(old.type)));
            case "varbinary", "blob" -> size >= old.size && BINARIES.contains(old.type);
            case "char" -> same && (size == old.size || (size > old.size && !characterSet.equals(BYTES)));
            case "time", "datetime", "timestamp" -> same && size >= old.size;
            case "enum" -> same && labels.containsAll(old.labels);
            // A set is spelled in the order of its labels.
            case "set" ->
                same && labels.stream().filter(old.labels::contains).toList().equals(old.labels);
            default -> same && sign && size == old.size && scale == old.scale;
        };
    }

    private static String type(SqlWords words) {
        if (words.take("long varbinary")) {
            return "mediumblob";
        } else if (words.take("character varying", "char varying", "nchar varying", "nchar varchar")) {
            return "varchar";
        }
        String written = words.keyword();
        return switch (written) {
            case "bool", "boolean", "int1" -> "tinyint";
            case "int2" -> "smallint";
            case "int3", "middleint" -> "mediumint";
            case "integer", "int4" -> "int";
            case "int8", "serial" -> "bigint";
            case "dec", "numeric", "fixed" -> "decimal";
            case "character", "nchar" -> "char";
            case "nvarchar", "varchar2", "varcharacter" -> "varchar";
            case "long" -> "mediumtext";
            case "clob" -> "longtext";
            case "raw" -> "varbinary";
            default -> written;
        };
    }

    private static long defaultSize(String type) {
        return switch (type) {
            case "char", "binary", "bit" -> 1;
            case "decimal" -> 10;
            case "year" -> 4;
            default -> 0;
        };
    }

    /** MySQL shows a label in hexadecimal if it has a character of four bytes. */
    private static String argument(SqlWords words) {
        return words.take("x") ? new String(HexFormat.of().parseHex(words.name()), UTF_8) : words.name();
    }

    private static String columnCharacterSet(SqlWords words, String otherwise) {
        return characterSet(
                words,
                words.has("ascii") ? "latin1" : words.has("unicode") ? "ucs2" : words.has("byte") ? BYTES : otherwise);
    }
}
