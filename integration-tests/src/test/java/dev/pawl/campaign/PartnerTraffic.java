package dev.pawl.campaign;

import com.google.common.collect.Sets;
import dev.pawl.harness.KafkaBroker;
import dev.pawl.harness.OpenSsh;
import dev.pawl.harness.S3Server;
import dev.pawl.harness.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The part of the mix that uses file servers, Kafka, change capture, loops, calls and SQL tasks. Each run of
 * {@code partner} takes a workbook from SFTP through S3 into a table, which is captured into another, and into Kafka,
 * which is read into a third.
 */
final class PartnerTraffic {
    private static final int ROWS = 400;
    /** The table's CHECK refuses every fiftieth. */
    private static final int TAKEN = ROWS - ROWS / 50;

    static final List<String> FEEDS = List.of("relay", "capture");
    static final Map<String, String> WORKFLOWS =
            Map.of("seed", """
            tasks:
              write:
                session:
                  sources: {input: {file: in.csv, columns: {id: bigint}}}
                  targets: [{connection: partner, file: in.xlsx, sql: FROM input WHERE id < %d}]
            """.formatted(ROWS), "partner", """
            tasks:
              arrived: {wait: {connection: partner, file: in.xlsx}, retries: 100, retry-delay: 1s}
              halves:
                after: [arrived]
                for-each:
                  in: {from: 0, to: 1}
                  as: HALF
                  parallel: 2
                  tasks:
                    send:
                      retries: 100
                      retry-delay: 1s
                      session:
                        sources: {book: {connection: partner, file: in.xlsx, columns: {id: bigint}}}
                        steps: {own: "SELECT $PMWorkflowRunId AS run, id FROM book WHERE id % 2 = $$HALF"}
                        targets:
                          - {connection: lake, file: $PMWorkflowRunId/$$HALF.xml.zst, sql: FROM own}
                          - {connection: events, topic: sent, sql: SELECT run || ' ' || id AS body FROM own}
                          - {connection: partner, file: $PMWorkflowRunId.csv, append: true, sql: FROM own}
                    fetch:
                      after: [send]
                      retries: 100
                      retry-delay: 1s
                      session:
                        reject-limit: 8
                        commit-interval: 100
                        sources:
                          sent: {connection: lake, file: $PMWorkflowRunId/$$HALF.xml.zst}
                          names: {connection: dwh, table: names}
                        targets:
                          - connection: dwh
                            table: fetched
                            sql: SELECT run, sent.id, name FROM sent JOIN names ON names.id = sent.id
              counted: {after: [halves], call: {workflow: tally, with: {RUN: $PMWorkflowRunId}}}
            """, "tally", """
            parameters: {RUN: {type: integer}}
            tasks:
              count:
                retries: 100
                retry-delay: 1s
                sql:
                  connection: dwh
                  statements: ["INSERT INTO tallies SELECT $$RUN, count(*) FROM fetched WHERE run = $$RUN"]
            """, "relay", """
            tasks:
              relay:
                retries: 100
                retry-delay: 1s
                session:
                  sources: {record: {connection: events, topic: sent}}
                  targets: [{connection: dwh, table: relayed, sql: SELECT body FROM record}]
            """, "capture", """
            tasks:
              capture:
                retries: 100
                retry-delay: 1s
                session:
                  sources: {fetched: {connection: dwh, changes: public.fetched}}
                  targets: [{connection: dwh, table: captured, sql: "SELECT run, id FROM fetched"}]
            """);

    private final TestDatabase database;
    private final OpenSsh ssh = OpenSsh.shared();

    PartnerTraffic(TestDatabase database) {
        this.database = database;
        KafkaBroker.shared().create("sent", 2);
        database.execute(
                "CREATE TABLE names AS SELECT n AS id, 'name ' || n AS name FROM generate_series(0, 20000) n",
                "CREATE TABLE fetched (line serial PRIMARY KEY, run bigint, id bigint CHECK (id % 50 > 0), name text)",
                "CREATE TABLE captured (run bigint, id bigint)",
                "CREATE TABLE relayed (body text)",
                "CREATE TABLE tallies (run bigint, n bigint)");
    }

    String connections() {
        return "  partner: %s\n  lake: %s\n  events: %s\n"
                .formatted(
                        ssh.yaml(),
                        S3Server.shared().yaml(),
                        KafkaBroker.shared().yaml());
    }

    boolean haveFeedsCaughtUp(long runs) {
        return database.count("relayed") >= runs * ROWS && database.count("captured") >= runs * TAKEN;
    }

    /** What is not exactly as these runs of {@code partner} should have left it. */
    List<String> faults(List<Long> runs) throws IOException {
        List<String> faults = new ArrayList<>();
        String counts = "SELECT run, count(*), count(DISTINCT id) FROM %s GROUP BY run";
        Map.of(
                        counts.formatted("fetched WHERE name = 'name ' || id"),
                        TAKEN,
                        counts.formatted("captured"),
                        TAKEN,
                        counts.formatted("(SELECT split_part(body, ' ', 1) AS run, body AS id FROM relayed) r"),
                        ROWS,
                        "SELECT run, sum(n), max(n) FROM tallies GROUP BY run",
                        TAKEN)
                .forEach((query, rows) -> Sets.symmetricDifference(
                                Set.copyOf(database.rows(query)),
                                runs.stream()
                                        .map(run -> run + "|" + rows + "|" + rows)
                                        .collect(Collectors.toSet()))
                        .forEach(row -> faults.add(query + " differs in " + row)));
        for (long run : runs) {
            List<String> lines = Files.readAllLines(ssh.files.resolve(run + ".csv"));
            if (lines.size() != ROWS + 1 || Set.copyOf(lines).size() != lines.size()) {
                faults.add("the file of run " + run + " has " + lines.size() + " lines");
            }
        }
        return faults;
    }
}
