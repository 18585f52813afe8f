package dev.pawl.session;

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

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "SET search_path = a, b; SET work_mem = 9; | true | true",
                "ALTER SESSION SET current_schema = a | true | true",
                "SET @n = 1 | false | true",
                "SET work_mem = 9; DELETE FROM t | false | true",
                "CREATE TEMP TABLE x (id int) | false | true",
                "UPDATE t SET n = 1 | false | false"
            })
    void tellsWhatBelongsToItsConnection(String sql, boolean onlySets, boolean stays) {
        assertThat(new UserStatement(sql).onlySets()).isEqualTo(onlySets);
        assertThat(new UserStatement(sql).mayStayWithConnection()).isEqualTo(stays);
    }
}
