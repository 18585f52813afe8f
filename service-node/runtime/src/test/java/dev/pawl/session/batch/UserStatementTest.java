package dev.pawl.session.batch;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UserStatementTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '~',
            value = {
                "truncate t | t",
                "TRUNCATE TABLE ONLY s.a, \"B c\" RESTART IDENTITY | s.a,\"B c\"",
                "DELETE FROM t; DELETE FROM u WHERE day = 1; delete [v] | t,[v]",
                "DELETE FROM t WHERE 1 = 1 | t",
                "DELETE FROM t WHERE 1 = 1 AND day = 2 | ~~",
                "DROP TABLE IF EXISTS `tö`; CREATE OR REPLACE TABLE u (id int) | `tö`,u",
                "BEGIN EXECUTE IMMEDIATE 'TRUNCATE TABLE t'; END; | t",
                "UPDATE t SET n = TRUNCATE(n, 2) | ~~"
            })
    void findsTheTablesThatLoseAllRows(String sql, String tables) {
        assertThat(String.join(",", new UserStatement(sql).emptied())).isEqualTo(tables);
    }
}
