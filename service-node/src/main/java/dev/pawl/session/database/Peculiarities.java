package dev.pawl.session.database;

import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/**
 * What a dialect does for its database alone, as cases for the contract.
 *
 * @param types beyond those that every database has
 * @param loads that only the database itself, and none that imitates it, can take
 */
public record Peculiarities(List<Sample> types, List<Load> loads) {
    /**
     * Values that a column must hold, and be matched by.
     *
     * @param declared the column's type in the database's SQL
     * @param read the type that Pawl reads it as, in a session's words
     */
    public record Sample(String declared, String read, List<String> values) {}

    /**
     * An upsert of the rows {@code 1,new} to {@code 4,new}. In its SQL, {@code %1$s} is the table.
     *
     * @param setUp makes the table, with the columns id and v
     * @param postSql empty for none
     * @param expected the table's rows afterwards
     */
    public record Load(String about, List<String> setUp, String postSql, String expected, int rejects) {}

    private static final String TABLE = "CREATE TABLE %1$s (id integer PRIMARY KEY, v varchar(9))";
    private static final String OLD_ROW = "INSERT INTO %1$s (id, v) VALUES (1, 'old')";
    private static final String ALL = "1|new 2|new 3|new 4|new";
    private static final String ALL_BUT_THIRD = "1|new 2|new 4|new";

    private static final List<Sample> ORACLE_TYPES = List.of(
            new Sample("date", "timestamp", List.of("2027-01-31 23:59:59", "0001-01-01 00:00:00")),
            new Sample("nchar(5)", "text", List.of("Ωμέγα", "abcde")),
            new Sample("number", "decimal", List.of("0." + "3".repeat(40), "1000")));

    private static final List<Load> ORACLE_LOADS = List.of(
            new Load(
                    "a trigger's refusal",
                    List.of(
                            TABLE,
                            "CREATE TRIGGER %1$s_t BEFORE INSERT ON %1$s FOR EACH ROW WHEN (new.id = 3)"
                                    + " BEGIN raise_application_error(-20001, 'refused'); END;"),
                    "",
                    ALL_BUT_THIRD,
                    1),
            new Load(
                    "PL/SQL",
                    List.of(TABLE),
                    "<<named>> BEGIN DELETE FROM %1$s WHERE id = 3; END named;",
                    ALL_BUT_THIRD,
                    0));

    private static final List<Sample> SQL_SERVER_TYPES = List.of(
            new Sample("datetime", "timestamp", List.of("2027-01-31 23:59:59.003", "1753-01-01 00:00:00.997")),
            new Sample("datetime2(7)", "text", List.of("2027-01-31 23:59:59.9999999", "0001-01-01 00:00:00")),
            new Sample("time(7)", "text", List.of("23:59:59.9999999", "00:00:00.5")));

    private static final List<Load> SQL_SERVER_LOADS = List.of(
            new Load(
                    "an identity column",
                    List.of("CREATE TABLE %1$s (id integer IDENTITY(100, 1) PRIMARY KEY, v varchar(9))"),
                    "",
                    ALL,
                    0),
            new Load(
                    "a trigger's own update count",
                    List.of(
                            TABLE,
                            OLD_ROW,
                            "CREATE TRIGGER %1$s_t ON %1$s AFTER UPDATE AS"
                                    + " DECLARE @one TABLE (n int); INSERT INTO @one VALUES (1)"),
                    "",
                    ALL,
                    0),
            new Load(
                    "a trigger that ends the transaction",
                    List.of(
                            TABLE,
                            OLD_ROW,
                            "CREATE TRIGGER %1$s_t ON %1$s AFTER INSERT AS"
                                    + " IF EXISTS (SELECT 1 FROM inserted WHERE id = 3) THROW 50001, 'refused', 1;"),
                    "",
                    ALL_BUT_THIRD,
                    1),
            new Load(
                    "MERGE",
                    List.of(TABLE),
                    "MERGE INTO %1$s t USING (SELECT 3 AS id) s ON t.id = s.id WHEN MATCHED THEN DELETE;",
                    ALL_BUT_THIRD,
                    0));

    private static final List<Load> SQLITE_LOADS = List.of(new Load(
            "a trigger's refusal",
            List.of(
                    TABLE,
                    OLD_ROW,
                    "CREATE TRIGGER %1$s_t BEFORE INSERT ON %1$s WHEN new.id = 3"
                            + " BEGIN SELECT RAISE(ABORT, 'refused'); END"),
            "",
            ALL_BUT_THIRD,
            1));

    public static Peculiarities of(Database database) throws SQLException {
        Map<Class<?>, List<Sample>> types =
                Map.of(OracleDialect.class, ORACLE_TYPES, SqlServerDialect.class, SQL_SERVER_TYPES);
        Map<String, List<Load>> loads = Map.of(
                OracleDialect.PRODUCT,
                ORACLE_LOADS,
                SqlServerDialect.PRODUCT,
                SQL_SERVER_LOADS,
                "SQLite",
                SQLITE_LOADS);
        return new Peculiarities(
                types.getOrDefault(database.dialect().getClass(), List.of()),
                loads.getOrDefault(database.connection().getMetaData().getDatabaseProductName(), List.of()));
    }
}
