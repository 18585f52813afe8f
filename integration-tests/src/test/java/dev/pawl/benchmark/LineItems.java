package dev.pawl.benchmark;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Generated rows in the shape of TPC-H's line items and orders; the same for the same count. */
final class LineItems {
    static final String COLUMNS = "orderkey bigint, partkey integer, suppkey integer, linenumber integer,"
            + " quantity decimal(15,2), price decimal(15,2), discount decimal(15,2), tax decimal(15,2),"
            + " returnflag varchar(1), linestatus varchar(1), shipdate date, commitdate date, receiptdate date,"
            + " shipinstruct varchar(25), shipmode varchar(10), remark varchar(44)";
    static final String NET = "price * (1 - discount)";
    static final String REPORT = "SELECT o.priority, l.shipmode, year(o.orderdate) AS placed, count(*) AS items, sum("
            + NET + ") AS revenue FROM lineitem l JOIN orders o USING (orderkey) GROUP BY ALL ORDER BY ALL";

    private LineItems() {}

    /** The columns as a source declares them. */
    static String declared() {
        return Stream.of(COLUMNS.split(", "))
                .map(column -> column.replaceFirst(" (.*)", ": '$1'"))
                .collect(Collectors.joining(", ", "{", "}"));
    }

    static void write(Path directory, int rows) throws SQLException {
        duckDb("""
                CREATE MACRO pick(n, salt, bound) AS CAST(hash(n * 16 + salt) %% bound AS integer);
                COPY (SELECT n // 4 + 1 AS orderkey, pick(n, 1, 200000) AS partkey, pick(n, 2, 10000) AS suppkey,
                    n %% 4 + 1 AS linenumber, (pick(n, 3, 50) + 1) * 1.00 AS quantity,
                    pick(n, 4, 10000000) * 0.01 AS price, pick(n, 5, 11) * 0.01 AS discount,
                    pick(n, 6, 9) * 0.01 AS tax, ['A', 'N', 'R'][pick(n, 7, 3) + 1] AS returnflag,
                    ['F', 'O'][pick(n, 8, 2) + 1] AS linestatus, DATE '2020-01-01' + pick(n, 9, 2500) AS shipdate,
                    DATE '2020-01-01' + pick(n, 10, 2500) AS commitdate,
                    DATE '2020-01-01' + pick(n, 11, 2500) AS receiptdate,
                    ['NONE', 'COLLECT COD', 'DELIVER IN PERSON', 'TAKE BACK RETURN'][pick(n, 12, 4) + 1] shipinstruct,
                    ['AIR', 'MAIL', 'RAIL', 'SHIP', 'TRUCK'][pick(n, 13, 5) + 1] AS shipmode,
                    left('x' || hex(hash(n)) || hex(hash(-n - 1)) || '_as_is_agreed', 11 + pick(n, 14, 22)) AS remark
                  FROM range(%1$d) numbers (n)) TO '%2$s/lineitem.csv';
                COPY (SELECT n + 1 AS orderkey, DATE '2020-01-01' + pick(n, 1, 2500) AS orderdate,
                    'P' || pick(n, 2, 5) AS priority FROM range(%1$d // 4) numbers (n)) TO '%2$s/orders.csv'
                """.formatted(rows, directory));
    }

    /** The report by DuckDB alone, with the types that the session declares. */
    static void report(Path directory) throws SQLException {
        duckDb("""
                CREATE VIEW lineitem AS FROM read_csv('%1$s/lineitem.csv', header = true, columns = %2$s);
                CREATE VIEW orders AS FROM read_csv('%1$s/orders.csv');
                COPY (%3$s) TO '%1$s/expected.csv'
                """.formatted(directory, declared(), REPORT));
    }

    static void duckDb(String sql) throws SQLException {
        try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}
