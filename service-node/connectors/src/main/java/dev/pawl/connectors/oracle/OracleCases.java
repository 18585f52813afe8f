package dev.pawl.connectors.oracle;

import static dev.pawl.spi.database.Peculiarities.ALL_BUT_THIRD;
import static dev.pawl.spi.database.Peculiarities.TABLE;

import dev.pawl.spi.database.Peculiarities.Load;
import dev.pawl.spi.database.Peculiarities.Sample;
import java.util.List;

/** What the contract tries on this database alone. */
final class OracleCases {
    static final List<Sample> TYPES = List.of(
            new Sample("date", "timestamp", List.of("2027-01-31 23:59:59", "0001-01-01 00:00:00")),
            new Sample("nchar(5)", "text", List.of("Ωμέγα", "abcde")),
            new Sample("number", "decimal", List.of("0." + "3".repeat(40), "1000")));

    static final List<Load> LOADS = List.of(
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

    private OracleCases() {}
}
