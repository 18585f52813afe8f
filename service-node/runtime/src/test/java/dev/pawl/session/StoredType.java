package dev.pawl.session;

import java.util.List;
import java.util.stream.Stream;

/**
 * A type that a column can have in one kind of store.
 *
 * @param widest for a {@link ValueFamily#NATIVE} type, the one that holds its values with no rounding
 * @param edges values to try, of which the first is ordinary
 */
record StoredType(Store store, String declared, ValueFamily family, String widest, List<String> edges) {
    enum Store {
        POSTGRESQL,
        MARIADB,
        SQLITE,
        PARQUET,
        CSV,
        FIXED,
        JSON,
        JSONL;

        boolean isDatabase() {
            return compareTo(PARQUET) < 0;
        }

        boolean isTextFile() {
            return compareTo(PARQUET) > 0;
        }
    }

    /** What PostgreSQL's types below need. */
    static final String POSTGRES_SETUP = """
            CREATE EXTENSION citext; CREATE EXTENSION hstore;
            CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1-kn', deterministic = false);
            CREATE TYPE mood AS ENUM ('ab', 'AB', '5');
            CREATE DOMAIN price AS numeric(9,2); CREATE DOMAIN code AS varchar(9); CREATE DOMAIN short AS name;
            CREATE DOMAIN prices AS numeric(9,2)[]; CREATE DOMAIN span AS interval(0);
            CREATE TYPE line_item AS (price numeric(9,2), code varchar(3));
            CREATE TYPE wide_item AS (price numeric, code text);
            CREATE TYPE price_range AS RANGE (subtype = price)
            """;

    // A line is a family, or = and a widest type; then types; then edges, where they are not the family's.
    private static final String POSTGRES = """
            TEXT § text; varchar(9); citext; text COLLATE blind; name; code; short; mood
            TEXT § "char" § a¦ab¦é¦¦5
            PADDED § char(9)
            NUMBER § smallint; integer; bigint; numeric; numeric(9,2); numeric(38,0); numeric(60,30); price; money; oid
            NUMBER § numeric(5,-2) § 100¦149¦1.5¦-9999900
            NUMBER § numeric(2,5) § 0.00012¦0.000123¦0
            NUMBER § xid § 1¦-1¦ab¦4294967296
            SINGLE § real
            DOUBLE § double precision
            BOOLEAN § boolean
            MOMENT § date; timestamp; timestamp(0); timestamptz; timestamptz(3)
            TIME § time; time(0)
            BYTES § bytea
            BITS § bit(8); varbit(8)
            TEXT § json § {"a": 1}¦[1.0,  2]¦"é"¦null¦{
            =jsonb § jsonb § {"a": 1}¦{"a":1}¦{"a":1.0}¦[1e400]¦"é"¦{
            =uuid § uuid § a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11¦A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11¦a0eebc99¦5
            =inet § inet; cidr § 10.1.2.3¦10.1.2.3/32¦10.1.2.3/8¦::ffff:1.2.3.4¦5
            =macaddr8 § macaddr; macaddr8 § 08:00:2b:01:02:03¦08-00-2B-01-02-03¦5
            =timetz § timetz; timetz(0) § 12:00:00+02¦12:00:00.5+02¦24:00:00-15:59
            =interval § interval; interval(0); span; interval year; interval day; interval hour to minute § \
            1 year¦12 mons¦1 year 1 mon¦1 day¦24:00:00¦1 day 02:03:00¦-1 days -02:03:04¦00:00:01.5¦P1Y2DT3M¦1.5 days
            =numeric[] § numeric[]; numeric(9,2)[]; price[]; prices; integer[] § \
            {1,NULL}¦{1.0,NULL}¦{1.005}¦{{1.5},{"2.125"}}¦[0:1]={1,2}¦{}¦{NaN}
            =float8[] § float8[] § {1.5}¦{0.30000000000000004}¦{NaN,-Infinity}
            =text[] § text[]; varchar(3)[]; "char"[]; name[] § \
            {a}¦{"abc  "}¦{abcd}¦{"a\\\\"b",NULL,"NULL"}¦{""}¦{LONG}
            =timestamp[] § timestamp(0)[]; date[] § \
            {2027-01-31}¦{"2027-01-31 12:00:00.5"}¦{"0044-03-15 BC",infinity}¦{10000-01-01}
            =interval[] § interval(0)[] § {"1 day"}¦{00:00:01.5}
            =bytea[] § bytea[] § {"\\\\\\\\x00ff"}
            =wide_item § line_item § (1.5,a)¦(1.005,a)¦(,"abc  ")¦(,)
            =wide_item[] § line_item[] § {"(1.5,a)"}¦{"(1.005,a)"}
            =numrange § numrange; price_range § [1,2)¦[1.0,2)¦[1.005,2]¦empty¦(,)
            =tsrange § daterange; tsrange § [2027-01-31,2027-02-01)¦[2027-01-31, 2027-02-02)¦["2027-01-31 12:00:00",)
            =tstzrange § tstzrange § ["2027-01-31 12:00:00+02",)¦["1800-01-01 00:00:00+00",infinity)
            =int4multirange § int4multirange § {[1,2),[5,7)}¦{}
            =point § point § (1,2)¦(0.30000000000000004,1e300)
            =box § box § (3,4),(1,2)
            =circle § circle § <(1,2),0.1>
            =polygon § polygon § ((0,0),(1,1),(2,0))
            =tsvector § tsvector § 'a':1 'b'¦b a:1
            =hstore § hstore § "a"=>"1"¦a=>1¦a=>NULL
            =xml § xml § <a>é</a>¦<a
            =pg_lsn § pg_lsn § 16/B374D848
            """.replace("LONG", "a".repeat(64));

    private static final String MARIA = """
            TEXT § varchar(9); tinytext; longtext; varchar(9) COLLATE utf8mb4_bin; varchar(9) COLLATE utf8mb4_unicode_ci
            TEXT § varchar(9) COLLATE utf8mb4_nopad_bin; varchar(9) CHARSET latin1; varchar(9) CHARSET utf8mb3
            TEXT § varchar(9) CHARSET utf16; varchar(9) CHARSET ascii; tinytext CHARSET utf32; varchar(9) CHARSET sjis
            PADDED § char(9); char(9) COLLATE utf8mb4_nopad_bin
            TEXT § enum('ab', '1', '5', 'it''s', 'a\\\\b', '😀') § ab¦AB¦ab ¦äb¦1¦2¦5¦0¦¦it's¦a\\b¦😀¦😁¦?
            MEMBERS § set('a', '5', 'b')
            NUMBER § tinyint; tinyint unsigned; boolean; smallint; smallint unsigned; mediumint; mediumint unsigned; int
            NUMBER § int unsigned; int(5) zerofill; bigint; bigint unsigned; decimal(9,2); decimal(9,2) unsigned
            NUMBER § decimal(65,30); bit(1); bit(8); bit(63); bit(64)
            NUMBER § bigint AUTO_INCREMENT, KEY (v) § 1¦0¦-1¦5
            NUMBER § year § 2027¦0¦0000¦69¦70¦5¦1900¦1901¦2155¦2156
            SINGLE § float; float(7,2)
            DOUBLE § double; double(9,2); double unsigned
            MOMENT § date; datetime; datetime(6); timestamp NULL; timestamp(3) NULL
            TIME § time; time(6)
            BYTES § varbinary(4); binary(4); blob
            TEXT § json § {"a": 1}¦[1.0,  2]¦"é"¦null¦{
            =uuid § uuid § a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11¦A0EEBC999C0B4EF8BB6D6BB9BD380A11¦0123456789abcdef¦5
            =inet6 § inet6 § ::1¦0:0::1¦::ffff:1.2.3.4¦0123456789abcdef
            =inet4 § inet4 § 10.1.2.3¦010.1.2.3¦abcd
            """;

    private static final String LITE = """
            TEXT § text; varchar(9); text COLLATE NOCASE; text COLLATE RTRIM; string; uuid; json; point; version; any;
            NUMBER § integer; tinyint; numeric; decimal(9,2); decimal(38,10); decimal(20,0); money
            DOUBLE § real; double
            BOOLEAN § boolean
            MOMENT § date; datetime; timestamptz
            TIME § time
            BYTES § blob
            """;

    private static final String DUCK = """
            TEXT § varchar
            NUMBER § tinyint; integer; bigint; ubigint; uinteger; decimal(9,2); decimal(38,10)
            SINGLE § float
            DOUBLE § double
            BOOLEAN § boolean
            MOMENT § date; timestamp; timestamptz
            TIME § time
            BYTES § blob
            """;

    static final List<StoredType> ALL = Stream.of(
                    read(Store.POSTGRESQL, POSTGRES),
                    read(Store.MARIADB, MARIA),
                    read(Store.SQLITE, LITE),
                    read(Store.PARQUET, DUCK),
                    Stream.of(Store.values()).filter(Store::isTextFile).flatMap(file -> read(file, "TEXT § text")))
            .flatMap(types -> types)
            .toList();

    static List<StoredType> of(Store store) {
        return ALL.stream().filter(type -> type.store == store).toList();
    }

    @Override
    public String toString() {
        return store + " " + declared;
    }

    private static Stream<StoredType> read(Store store, String lines) {
        return lines.lines().map(line -> line.split(" § ")).flatMap(parts -> {
            ValueFamily family = parts[0].startsWith("=") ? ValueFamily.NATIVE : ValueFamily.valueOf(parts[0]);
            List<String> edges = List.of((parts.length > 2 ? parts[2] : family.edges).split("¦", -1));
            return Stream.of(parts[1].split("; ?", -1))
                    .map(declared -> new StoredType(store, declared, family, parts[0].substring(1), edges));
        });
    }
}
