package dev.pawl.definition;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.spi.registry.Connectors;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EstateFaultsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
        sql: {connection: db, statements: [INSERT INTO t VALUES (1), rollback]} | ends this task's transaction
        sql: {connection: db, statements: SAVEPOINT a}                          | ends this task's transaction
        sql: {connection: db, statements: DELETE FROM t; COMMIT; SELECT 1}      | of its own
        sql: {connection: db, statements: SET LOCAL search_path = s}            | on-connect
        sql: {connection: db, statements: [COMMIT, "SELECT 'a; rollback'"]}     |
        sql: {connection: db, statements: BEGIN x; ROLLBACK; END}               |
        for-each: {in: {from: 5, to: 1}, as: I, tasks: {c: {command: x}}}       | only counts up
        LOOP parallel: 2, tasks: {s: {COPY file: out.csv}]}}}}                  | while others use it
        LOOP parallel: 2, tasks: {s: {COPY file: out$$I.csv}]}}}}               |
        LOOP tasks: {s: {COPY connection: db, table: t, truncate: true}]}}}}    | only the last one's rows
        LOOP parallel: 2, tasks: {s: {sql: {connection: db, statements: TRUNCATE TABLE t}}}} | while others use it
        LOOP parallel: 2, tasks: {s: {sql: {connection: db, statements: DELETE FROM t WHERE i = $$I}}}} |
        """)
    void taskHasThisFaultOrNone(String task, String fault) {
        String workflow = "workflow: w\ntasks:\n  t:\n    "
                + task.replace("LOOP", "for-each: {in: [1, 2], as: I,")
                        .replace("COPY", "session: {sources: {s: {file: in.csv}}, targets: [{");
        List<DefinitionFault> faults = Definitions.check(
                        "f",
                        Map.of("w.yaml", workflow, "connections.yaml", "connections: {db: {url: 'jdbc:x:y'}}"),
                        Connectors.builtIn())
                .faults();
        assertThat(faults)
                .hasSize(fault == null ? 0 : 1)
                .allSatisfy(each -> assertThat(each.message()).contains(fault));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        CREATE TABLE a AS TABLE b                                         | [b] [a]
        ALTER TABLE a RENAME TO b                                         | [a] [a, b]
        WITH m AS (DELETE FROM a RETURNING *) INSERT INTO b SELECT * FROM m | [a] [a, b]
        """)
    void statementReadsAndWritesTheseTables(String sql, String tables) {
        assertThat(new SqlTables(sql).read + " " + new SqlTables(sql).written).isEqualTo(tables);
    }
}
