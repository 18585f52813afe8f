package dev.pawl.session.realtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.DatabaseServer;
import dev.pawl.harness.MariaDb;
import dev.pawl.session.realtime.FeedRunners.Workflow;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class MariaDbCaptureTest extends ChangeCaptureContract {
    @Override
    DatabaseServer server() {
        return MariaDb.shared();
    }

    @Override
    String schema() {
        return source.name();
    }

    @Override
    String numbers(int count) {
        return "(SELECT seq AS n FROM seq_1_to_" + count + ") numbers";
    }

    @Test
    void valuesOfEveryKindSurvive() throws IOException {
        assertValuesSurvive("""
                a bigint unsigned DEFAULT 5, b decimal(30,10), c tinyint(1), d float, e double, f boolean, g text,
                h varchar(9) CHARACTER SET latin1 DEFAULT 'x', i varbinary(4), j date, k time(6), l datetime,
                m datetime(6), n timestamp(3) NULL, o year, p json, q enum('calm', 'cross'), r set('a', 'b'),
                s bit(1), t bit(12), u int unsigned, v blob, w binary(4), x uuid, y uuid""", """
                18446744073709551615, -12345678901234567890.0000000001, 7, 0.1, 1e-300, true, 'a\\tü😀\\n',
                'Köln €', x'00ff', '0044-03-15', '23:59:59.999999', '2024-02-29 12:00',
                '1500-01-01 00:00:00.000001', '2024-03-31 02:30:00.5', 2024, '{"a": 1}', 'cross', 'a,b', 1,
                b'100000000001', 4294967295, x'80', x'0100', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a00',
                uuid()
                """, "NULL" + ", NULL".repeat(24));
    }

    @Test
    void deleteOfAKeyDoesNotTakeTheLaterRowThatItsCollationFindsByIt() throws IOException {
        both("CREATE TABLE codes (id varchar(9) COLLATE utf8mb4_general_ci PRIMARY KEY, n integer)");
        source.execute("INSERT INTO codes VALUES ('aß', 1)");
        Workflow feed = workflow(mirror("codes") + ONCE);
        feed.start().succeeded();

        source.execute("BEGIN", "DELETE FROM codes", "INSERT INTO codes VALUES ('as', 2)", "COMMIT");
        feed.newRun().start().succeeded();

        assertThat(target.rows("SELECT * FROM codes")).containsExactly("as|2");
    }

    @Test
    void zeroDateIsABadRowAndNot1970() throws IOException {
        both("CREATE TABLE days (id integer PRIMARY KEY, day date NOT NULL)");
        Workflow feed = workflow(mirror("days") + ONCE);
        feed.start().succeeded();

        source.execute("INSERT INTO days VALUES (1, '0000-00-00')");

        assertThat(feed.newRun().start().failure()).contains("day \"0000-00-00\"");
    }

    @Test
    void tableWithACascadingKeyIsRefusedSinceTheLogLacksItsChanges() throws IOException {
        both("CREATE TABLE parents (id integer PRIMARY KEY)");
        both("CREATE TABLE children (id integer PRIMARY KEY, parent integer)");
        String session = mirror("children") + ONCE;
        Workflow earlier = workflow(session);
        earlier.start().succeeded();

        source.execute(
                "ALTER TABLE children ADD FOREIGN KEY (parent) REFERENCES parents (id) ON DELETE CASCADE",
                "INSERT INTO children VALUES (1, NULL)");

        assertThat(earlier.newRun().start().failure()).contains("cascades: ignore");
        assertThat(workflow(session).start().failure()).contains("cascades: ignore");
        earlier.deploy(session.replace("changes:", "cascades: ignore, changes:"))
                .start()
                .succeeded();
        assertThat(target.count("children")).isOne();
    }

    @Test
    void purgedLogOrAWrongSettingFailsWithTheReason() throws IOException {
        both(ITEMS);
        Workflow feed = workflow(mirror("items") + ONCE);
        feed.start().succeeded();

        source.execute("SET GLOBAL binlog_format = 'MIXED'");
        try {
            assertThat(feed.newRun().start().failure()).contains("set binlog_format=ROW");
        } finally {
            source.execute("SET GLOBAL binlog_format = 'ROW'");
        }
        source.execute("FLUSH BINARY LOGS");
        String newest = source.value("SHOW MASTER STATUS").split("\\|")[0];
        FeedRunners.await().until(() -> {
            source.execute("PURGE BINARY LOGS TO '" + newest + "'");
            return source.rows("SHOW BINARY LOGS").size() == 1;
        });

        assertThat(feed.start().failure()).contains("no longer has its binary log", "pawl reset");
    }
}
