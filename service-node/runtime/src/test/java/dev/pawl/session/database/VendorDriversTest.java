package dev.pawl.session.database;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.microsoft.sqlserver.jdbc.SQLServerConnection;
import com.microsoft.sqlserver.jdbc.SQLServerException;
import dev.pawl.access.Ports;
import dev.pawl.spi.database.Dialect;
import dev.pawl.spi.database.Query;
import dev.pawl.spi.registry.Connectors;
import java.lang.reflect.Method;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import oracle.jdbc.driver.DatabaseError;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What can be shown of Oracle and SQL Server with their own drivers, and no server. */
class VendorDriversTest {
    private final Dialect oracle = Connectors.builtIn().dialect("oracle");
    private final Dialect sqlServer = Connectors.builtIn().dialect("sqlserver");

    @ParameterizedTest
    @CsvSource({
        "oracle, jdbc:oracle:thin:@//127.0.0.1:%d/dwh, ORA-12541",
        "sqlserver, jdbc:sqlserver://127.0.0.1:%d;loginTimeout=1, TCP/IP connection"
    })
    void serverThatIsNotListeningIsAnOutage(String name, String url, String saying) throws Exception {
        Dialect dialect = Connectors.builtIn().dialect(name);
        String closed = url.formatted(Ports.free());
        SQLException failure =
                catchThrowableOfType(SQLException.class, () -> DriverManager.getConnection(closed, login(dialect)));
        assertThat(dialect.isTransient(failure)).isTrue();
        assertThat(dialect.describe(failure)).contains(saying).doesNotContain("https:", "\n");
    }

    @ParameterizedTest
    @CsvSource({
        "row, 1 1400 1407 1438 1461 1722 1843 2290 2291 12899 14400 20001",
        "outage, 28 60 1033 1034 1089 3113 3114 3135 12170 12514 12516 12528 12537 12541 17002 25408",
        "other, 904 911 942 1017 1031 1653 28000"
    })
    void oraclesErrorsAreToldApartWithTheStatesThatItsDriverGivesThem(String kind, String codes) {
        assertThat(codes.split(" "))
                .allSatisfy(code -> assertThat(kind(
                                oracle, DatabaseError.newSQLException(null, "ORA-" + code, Integer.parseInt(code))))
                        .isEqualTo(kind));
    }

    @ParameterizedTest
    @CsvSource({
        "row, 220 241 245 515 547 2601 2627 2628 8114 8115 8152 50000",
        "outage, 596 976 983 1205 1222 3906 4060 6005 40613",
        "other, 102 207 208 229 9002 18456"
    })
    void soAreSqlServers(String kind, String codes) throws ReflectiveOperationException {
        Method state = SQLServerException.class.getDeclaredMethod(
                "generateStateCode", SQLServerConnection.class, int.class, Integer.class);
        state.setAccessible(true);
        for (int code : Stream.of(codes.split(" ")).map(Integer::valueOf).toList()) {
            assertThat(kind(sqlServer, new SQLException("", (String) state.invoke(null, null, code, 1), code)))
                    .as("error %d", code)
                    .isEqualTo(kind);
        }
    }

    @Test
    void sqlServersDriverTakesEachPropertyThatItIsGiven() throws SQLException {
        String url = "jdbc:sqlserver://127.0.0.1";
        DriverPropertyInfo[] known = DriverManager.getDriver(url).getPropertyInfo(url, login(sqlServer));
        Map<String, String> taken =
                Stream.of(known).collect(Collectors.toMap(each -> each.name, each -> String.valueOf(each.value)));
        assertThat(taken)
                .containsAllEntriesOf(sqlServer.defaultProperties())
                .containsEntry("sendTimeAsDatetime", "false");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            oracle    | DELETE FROM t                                      | false
            oracle    | /* a */ BEGIN p; END                               | true
            oracle    | CREATE OR REPLACE PROCEDURE p AS BEGIN q; END p    | true
            oracle    | <<a>> DECLARE n int; BEGIN p; END a -- done        | true
            sqlserver | MERGE t USING s ON 1 = 1 WHEN MATCHED THEN DELETE  | true
            sqlserver | {call p}                                           | false
            """)
    void statementEndsAsItsDatabaseNeeds(String name, String sql, boolean semicolon) {
        assertThat(Connectors.builtIn().dialect(name).terminated(Query.of(sql)).pieces())
                .containsExactly(sql + (semicolon ? "\n;" : ""));
    }

    private static String kind(Dialect dialect, SQLException failure) {
        return dialect.isTransient(failure) ? "outage" : dialect.isAboutData(failure) ? "row" : "other";
    }

    private static Properties login(Dialect dialect) {
        Properties properties = new Properties();
        properties.putAll(dialect.defaultProperties());
        properties.putAll(Map.of("user", "etl", "password", "none"));
        return properties;
    }
}
