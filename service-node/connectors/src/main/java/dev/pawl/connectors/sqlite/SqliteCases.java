package dev.pawl.connectors.sqlite;

import static dev.pawl.spi.database.Peculiarities.ALL_BUT_THIRD;
import static dev.pawl.spi.database.Peculiarities.OLD_ROW;
import static dev.pawl.spi.database.Peculiarities.TABLE;

import dev.pawl.spi.database.Peculiarities.Load;
import java.util.List;

/** What the contract tries on this database alone. */
final class SqliteCases {

    static final List<Load> LOADS = List.of(new Load(
            "a trigger's refusal",
            List.of(
                    TABLE,
                    OLD_ROW,
                    "CREATE TRIGGER %1$s_t BEFORE INSERT ON %1$s WHEN new.id = 3"
                            + " BEGIN SELECT RAISE(ABORT, 'refused'); END"),
            "",
            ALL_BUT_THIRD,
            1));

    private SqliteCases() {}
}
