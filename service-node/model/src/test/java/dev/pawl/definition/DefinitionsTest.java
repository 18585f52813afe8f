package dev.pawl.definition;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.client.YamlFiles;
import dev.pawl.spi.registry.Connectors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DefinitionsTest {
    private static final String CONNECTIONS = """
            connections:
              dwh: {url: "jdbc:postgresql://db/dwh", user: etl, password-env: DWH_PASSWORD}
              broker: {jms: "tcp://mq:61616"}
            """;
    private static final String NIGHTLY = """
            workflow: wf_nightly
            parameters:
              LOAD_DATE: {type: date}
              REGION: {type: string, default: EU}
            variables:
              LAST_ID: {type: integer, default: 0, persistent: true}
            recovery: {max-attempts: 2, on-start: recover}
            schedule: {cron: "0 2 * * *", zone: Europe/Berlin, enabled: false}
            concurrent: by-instance
            deadline: 1h30m
            notify: {on: [failed], webhook: {url-env: HOOK}}
            tasks:
              fetch:
                command: ./fetch.sh "$LOAD_DATE"
              s_orders:
                after: [fetch]
                session:
                  sources:
                    orders: {file: in/orders_$$LOAD_DATE.csv, columns: {id: bigint, amount: "decimal(18,2)"}}
                    customers: {connection: dwh, query: "SELECT * FROM customers WHERE region = $$REGION"}
                  steps:
                    paid: SELECT * FROM orders WHERE id > $$LAST_ID
                  set: {LAST_ID: SELECT max(id) FROM paid}
                  targets:
                    - {connection: dwh, table: fact_orders, sql: FROM paid}
                    - {file: out/paid.csv, sql: FROM paid}
              page:
                after: [{task: s_orders, status: failed, when: $s_orders.TgtFailedRows > 0}]
                email: {to: ops@example.com, subject: Orders failed for $$LOAD_DATE}
            """;

    private static Definitions.Reading check(String... texts) {
        Map<String, String> files = new HashMap<>(Map.of("connections.yaml", CONNECTIONS));
        for (int i = 0; i < texts.length; i++) {
            files.put((char) ('a' + i) + ".yaml", texts[i]);
        }
        return Definitions.check("sales", files, Connectors.builtIn());
    }

    private static WorkflowDefinition workflow(String... texts) {
        Definitions.Reading reading = check(texts);
        assertThat(reading.faults()).isEmpty();
        return reading.folder().workflows().values().iterator().next();
    }

    @Test
    void readsAWorkflowWithItsDefaults() {
        WorkflowDefinition workflow = workflow(NIGHTLY);

        assertThat(workflow.variable("load_date").orElseThrow().defaultValue()).isNull();
        assertThat(workflow.recovery())
                .isEqualTo(new WorkflowDefinition.Recovery(true, true, 2, false, null, false, true));
        assertThat(workflow.deadline()).isEqualTo(Duration.ofMinutes(90));
        assertThat(workflow.tasks().all().stream().filter(task -> task.after().isEmpty()))
                .extracting(TaskDefinition::name)
                .containsExactly("fetch");
        assertThat(workflow.tasks().outgoing("s_orders"))
                .extracting(Link::status)
                .containsExactly(Link.Outcome.FAILED);
        assertThat(workflow.allTasks())
                .extracting(TaskDefinition::strategy)
                .containsExactly(
                        TaskDefinition.Strategy.RESTART,
                        TaskDefinition.Strategy.RESUME,
                        TaskDefinition.Strategy.RESTART);
    }

    @Test
    void aSessionThatOnlyMovedIsTheSameSession() {
        Function<String, Session> read = text ->
                workflow(text).task("s_orders").flatMap(TaskDefinition::session).orElseThrow();

        assertThat(read.apply("# moved\n\n" + NIGHTLY).hasSameMapping(read.apply(NIGHTLY)))
                .isTrue();
        assertThat(read.apply(NIGHTLY.replace("id >", "id >=")).hasSameMapping(read.apply(NIGHTLY)))
                .isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            command: ./fetch   | comand: ./fetch         | 14 | did you mean command?
            after: [fetch]     | after: [fecth]          | 16 | did you mean fetch?
            after: [fetch]     | after: [page]           | 15 | cycle: s_orders after page after s_orders
            "$LOAD_DATE"       | $$LOAD_DATE             | 13 | with one dollar sign
            orders_$$LOAD_DATE | orders_$$LOAD_DAT       | 19 | did you mean LOAD_DATE?
            = $$REGION         | = $$REGOIN              | 20 | did you mean REGION?
            "decimal(18,2)"    | decimal(18,2)           | 19 | put quotes around a type
            dwh, table         | dw, table               | 25 | did you mean dwh?
            dwh, table         | broker, table           | 25 | is a broker
            set: {LAST_ID      | set: {REGION            | 23 | is a parameter
            Rows > 0           | Rows > 'x'              | 28 | cannot mix integer and string
            TgtFailedRows      | TgtFaildRows            | 28 | did you mean TgtFailedRows?
            $s_orders.Tgt      | $fetch.Tgt              | 28 | only a session has
            Rows > 0           | Rows == 0               | 28 | a single =
            1h30m              | 90                      | 10 | with its unit
            Europe/Berlin      | Europe/Berln            |  8 | did you mean Europe/Berlin?
            0 2 * * *          | 0 2 30 2 *              |  8 | never fires
            0 2 * * *          | 0 0 2 * * ?             |  8 | minute, hour, day, month and weekday
            default: 0         | default: x              |  6 | is not an integer
            by-instance        | by_instance             |  9 | did you mean by-instance?
            deadline: 1h30m    | concurrent: true        | 10 | given twice, first on line 9
            ./fetch.sh         | ! ./fetch.sh            | 14 | drops a leading !
            ./fetch.sh         | echo a: b               | 14 | this is not YAML
            """)
    void oneMistakeIsOneFaultWithItsLineAndMend(String right, String wrong, int line, String message) {
        assertThat(check(NIGHTLY.replace(right, wrong)).faults())
                .singleElement()
                .satisfies(fault -> {
                    assertThat(fault.toString())
                            .startsWith("a.yaml:" + line + ": ")
                            .contains(message);
                });
    }

    @Test
    void restartIsRefusedWhereItWouldInsertRowsTwice() {
        String restart = NIGHTLY.replace("after: [fetch]", "recovery: restart");

        assertThat(check(restart).faults()).singleElement().asString().contains("a.yaml:25", "twice");
        assertThat(check(restart.replace("fact_orders", "fact_orders, truncate: true"))
                        .faults())
                .isEmpty();
        assertThat(check(restart.replace("fact_orders", "fact_orders, allow-duplicates: true"))
                        .faults())
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            QUEUE, b: {connection: broker, topic: t}}  | TABLE, sql: FROM a}     | one queue or topic
            CHANGES, b: {connection: dwh, changes: S.T}} | TABLE, sql: FROM a}   | read twice
            CHANGES}, partitions: {count: 2}           | TABLE}                  | cannot have partitions
            QUEUE}, partitions: {count: 2, key: id}    | TABLE}                  | take no key
            QUEUE}, checks: {some: SELECT true}        | TABLE}                  | need the end of the rows
            QUEUE}, recovery-queue: state              | TABLE}                  | writes to a queue
            QUEUE}                                     | TABLE, truncate: true}  | would drop the rows
            CHANGES}                                   | TABLE, sequence: id}    | takes no pre-sql
            QUEUE}                                     | {file: out.csv}         | append: true
            """)
    void whatARealTimeSessionCannotDoIsRefused(String sources, String target, String message) {
        String session = ("{sources: " + sources + ", targets: [" + target + "]}")
                .replace("QUEUE", "{a: {connection: broker, queue: q}")
                .replace("CHANGES", "{a: {connection: dwh, changes: s.t}")
                .replace("TABLE", "{connection: dwh, table: t");

        assertThat(check("workflow: w\ntasks: {s: {session: " + session + "}}").faults())
                .singleElement()
                .asString()
                .contains(message);
    }

    @Test
    void executeOnceInsideARecoveryUnitIsAWarning() {
        Definitions.Reading reading = check("""
                workflow: w
                tasks:
                  unit:
                    worklet: {recovery-unit: true, tasks: {once: {command: a, execute-once: true}}}
                """);

        assertThat(reading.hasErrors()).isFalse();
        assertThat(reading.faults()).singleElement().asString().contains("warning", "recovery unit");
    }

    @Test
    void aReusableWorkletIsExpandedAtEachUse() {
        WorkflowDefinition workflow = workflow(
                "workflow: w\ntasks: {one: {worklet: {use: shared}}, two: {worklet: {use: shared}}}",
                "worklet: shared\nexecute-once: true\nvariables: {N: {type: integer}}\ntasks: {add: {assign:"
                        + " {N: $$N + 1}}}");

        assertThat(workflow.allTasks())
                .extracting(TaskDefinition::path)
                .containsExactly("one", "one.add", "two", "two.add");
        assertThat(workflow.task("two").orElseThrow().executeOnce()).isTrue();
        assertThat(workflow.resolve("two.add", "one")).map(TaskDefinition::path).contains("one");
    }

    @Test
    void workletsThatUseThemselvesOrMultiplyAreRefused() {
        assertThat(check("worklet: a\ntasks: {t: {worklet: {use: a}}}").faults())
                .singleElement()
                .asString()
                .contains("uses itself");
        List<String> files = new ArrayList<>(
                List.of("workflow: w\ntasks: {t: {worklet: {use: w0}}}", "worklet: w12\ntasks: {t: {command: a}}"));
        for (int i = 0; i < 12; i++) {
            files.add("worklet: w%d\ntasks: {a: &use {worklet: {use: w%d}}, b: *use, c: *use, d: *use}"
                    .formatted(i, i + 1));
        }
        assertThat(check(files.toArray(String[]::new)).faults())
                .singleElement()
                .asString()
                .contains("at most 100000 tasks");
    }

    @Test
    void deepOrMultiplyingYamlIsRefused() {
        StringBuilder aliases = new StringBuilder("a0: &a0 [x, x]\n");
        for (int i = 1; i < 40; i++) {
            aliases.append("a%d: &a%d [*a%d, *a%d]\n".formatted(i, i, i - 1, i - 1));
        }
        assertThat(check(aliases.toString()).faults())
                .singleElement()
                .asString()
                .contains("limit");
        assertThat(check("a: " + "[".repeat(100_000)).faults())
                .singleElement()
                .asString()
                .contains("limit");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{url: 'jdbc:postgresql://db/x', password: hunter2}",
                "{url: 'jdbc:postgresql://db/x?user=a&Password=hunter2'}",
                "{url: 'jdbc:sqlserver://db;pwd=hunter2'}",
                "{url: 'jdbc:mysql://etl:hunter2@db/x'}",
                "{url: 'jdbc:oracle:thin:etl/hunter2@db:1521/x'}",
                "{url: 'jdbc:postgresql://db/x', properties: {password: hunter2}}"
            })
    void aPasswordInTheFolderIsRefusedAndNotRepeated(String connection) {
        assertThat(Definitions.check(
                                "f",
                                Map.of("connections.yaml", "connections: {db: " + connection + "}"),
                                Connectors.builtIn())
                        .faults())
                .singleElement()
                .asString()
                .contains("password-env")
                .doesNotContain("hunter2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{assign: {V: $$KEY}}",
                "{email: {to: a@example.com, subject: $$KEY}}",
                "{wait: {file: $$KEY}}",
                "{session: {sources: {s: {file: $$KEY.csv}}, targets: [{file: o.csv}]}}",
                "{session: {sources: {s: {file: i.csv}}, set: {V: SELECT $$KEY}, targets: [{file: o.csv}]}}"
            })
    void secretIsRefusedWhereItWouldBeStoredOrShown(String task) {
        String workflow =
                "workflow: w\nparameters: {KEY: {secret: %s}}\nvariables: {V: {type: string}}\ntasks:\n  a: %s";
        assertThat(check(workflow.formatted(false, task)).faults()).isEmpty();
        assertThat(check(workflow.formatted(true, task)).faults())
                .singleElement()
                .asString()
                .contains("$$KEY is secret");
    }

    @Test
    void secretHasNoDefault() {
        assertThat(check("workflow: w\nparameters: {KEY: {secret: true, default: hunter2}}\ntasks: {a:"
                                + " {command: date}}")
                        .faults())
                .singleElement()
                .asString()
                .contains("default of a secret")
                .doesNotContain("hunter2");
    }

    @Test
    void noDamageToAFileMakesTheReaderThrow() {
        Random random = new Random(1);
        List<String> pieces = List.of(
                "", "[", "]", "{", "}", ":", ": ", ", ", "\n", "  ", "'", "\"", "$$", "~", "*a", "&a ", "- ", "\0",
                "[]", "{}");
        for (int i = 0; i < 1_500; i++) {
            int at = random.nextInt(NIGHTLY.length());
            String damaged = NIGHTLY.substring(0, at)
                    + pieces.get(random.nextInt(pieces.size()))
                    + NIGHTLY.substring(Math.min(NIGHTLY.length(), at + random.nextInt(12)));
            assertThat(check(damaged).faults())
                    .as(damaged)
                    .allMatch(fault -> fault.line() > 0 && !fault.message().isEmpty());
        }
    }

    @Test
    void oneFileBringsOnlyTheWorkletsThatItNeeds(@TempDir Path directory) throws IOException {
        Files.writeString(directory.resolve("w.yaml"), "\uFEFFworkflow: w\r\ntasks: {t: {worklet: {use: outer}}}\r\n");
        Files.writeString(directory.resolve("a.yaml"), "worklet: outer\ntasks: {t: {worklet: {use: inner}}}");
        Files.writeString(directory.resolve("b.yml"), "worklet: inner\ntasks: {t: {command: a}}");
        Files.writeString(directory.resolve("broken.yaml"), "worklet: other\ntasks: [");

        Map<String, String> files = YamlFiles.around(directory.resolve("w.yaml"));

        assertThat(files).containsOnlyKeys("w.yaml", "a.yaml", "b.yml");
        assertThat(Definitions.check("f", files, Connectors.builtIn()).faults()).isEmpty();
        assertThat(YamlFiles.ofDirectory(directory)).hasSize(4);
    }
}
