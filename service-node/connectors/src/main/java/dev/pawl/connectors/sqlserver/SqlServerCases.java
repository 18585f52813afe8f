package dev.pawl.connectors.sqlserver;

import static dev.pawl.spi.database.Peculiarities.ALL;
import static dev.pawl.spi.database.Peculiarities.ALL_BUT_THIRD;
import static dev.pawl.spi.database.Peculiarities.OLD_ROW;
import static dev.pawl.spi.database.Peculiarities.TABLE;

import dev.pawl.spi.database.Peculiarities.Load;
import dev.pawl.spi.database.Peculiarities.Sample;
import java.util.List;

/** What the contract tries on this database alone. */
final class SqlServerCases {
    static final List<Sample> TYPES = List.of(
            new Sample("datetime", "timestamp", List.of("2027-01-31 23:59:59.003", "1753-01-01 00:00:00.997")),
            new Sample("datetime2(7)", "text", List.of("2027-01-31 23:59:59.9999999", "0001-01-01 00:00:00")),
            new Sample("time(7)", "text", List.of("23:59:59.9999999", "00:00:00.5")));

    static final List<Load> LOADS = List.of(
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

    private SqlServerCases() {}
}
