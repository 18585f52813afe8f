package dev.pawl.master;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.v1.DataUse;
import dev.pawl.v1.DeployResponse;
import dev.pawl.v1.GetLineageRequest;
import dev.pawl.v1.GetVersionRequest;
import dev.pawl.v1.Lineage;
import dev.pawl.v1.ListVersionsRequest;
import dev.pawl.v1.ListVersionsResponse;
import dev.pawl.v1.Origin;
import dev.pawl.v1.RollbackRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.Timing;
import dev.pawl.v1.Version;
import dev.pawl.wire.Caller;
import dev.pawl.wire.Progress;
import io.openlineage.client.OpenLineage;
import io.openlineage.client.OpenLineageClientUtils;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReleasesTest {
    @Scenario
    void rollbackMakesAnEarlierVersionTheNewestOnce(Operator operator) {
        operator.deploy("tasks: {t: {command: old}}");
        operator.deploy("tasks: {t: {command: new}}");
        RollbackRequest.Builder request =
                RollbackRequest.newBuilder().setRequestId("r").setFolder("etl");
        assertThat(operator.<DeployResponse>call("Rollback", request).getVersion())
                .isEqualTo(3);
        assertThat(operator.<DeployResponse>call("Rollback", request).getVersion())
                .isEqualTo(3);

        assertThat(operator.run().getFolderVersion()).isEqualTo(3);
        assertThat(operator.work.begun.get(0).getWork().getCommand()).isEqualTo("old");
        assertThat(operator.<ListVersionsResponse>call(
                                "ListVersions", ListVersionsRequest.newBuilder().setFolder("etl"))
                        .getVersionsList())
                .map(each -> each.getVersion() + " " + each.getDeployedBy() + " " + each.getRollbackTo())
                .containsExactly("1 admin 0", "2 admin 0", "3 admin 1");
        assertThat(operator.<Version>call(
                                "GetVersion",
                                GetVersionRequest.newBuilder().setFolder("etl").setVersion(2))
                        .getFilesOrThrow("wf.yaml"))
                .contains("new");
    }

    @Test
    void rollbackKeepsTheConnectionsThatWereGiven() {
        Operator operator = Operator.undisturbed();
        for (String host : List.of("old", "new")) {
            operator.call(
                    "Deploy",
                    operator.deployment("etl", "tasks: {t: {command: " + host + "}}")
                            .putFiles(
                                    "connections.yaml",
                                    "connections: {db: {url: 'jdbc:postgresql://" + host + "/dwh'}}")
                            .setConnectionsOrigin(Origin.GIVEN));
        }
        operator.call("Rollback", RollbackRequest.newBuilder().setFolder("etl"));
        assertThat(operator.<Version>call(
                                "GetVersion", GetVersionRequest.newBuilder().setFolder("etl"))
                        .getFilesMap()
                        .toString())
                .contains("command: old", "//new/");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            schedule: {every: 1h}, tasks: {t: {command: x}} | wf   | is scheduled
            tasks: {t: {command: x}}                        | gone | is called by other/wf
            tasks: {t: {session: {sources: {c: {connection: db, changes: t}}, \
              targets: [{connection: db, table: u}]}}} | wf | may hold a slot
            """)
    void removingAWorkflowThatOthersCountOnNeedsAConfirmation(String keys, String called, String message) {
        Operator operator = Operator.undisturbed();
        String kept = "tasks: {t: {command: x}}";
        operator.deploy(kept, "{workflow: gone, " + keys + "}", "{workflow: plain, " + kept + "}");
        operator.call("Deploy", operator.deployment("other", "tasks: {c: {call: {workflow: etl/" + called + "}}}"));
        assertThat(operator.refused(operator.deployment("etl", kept)))
                .contains("removes etl/gone", message, "--confirm-removal")
                .doesNotContain("plain");
        assertThat(operator.<DeployResponse>call(
                                "Deploy", operator.deployment("etl", kept).setConfirmRemoval(true))
                        .getDeployed())
                .isTrue();
    }

    @Test
    void lineageCrossesFoldersLoopsFilesAndSql() {
        Operator operator = Operator.undisturbed();
        operator.deploy("""
                tasks:
                  each:
                    for-each:
                      in: [orders, items]
                      as: T
                      tasks: {s: {session: {sources: {s: {file: 'in/$${T}_$RunDate.csv'}},
                        targets: [{connection: db, table: stage.$$T}]}}}
                  facts:
                    sql:
                      connection: db
                      statements: >
                        WITH o AS (SELECT extract(year FROM day) y FROM stage.orders)
                        INSERT INTO facts SELECT * FROM o, "Rates" r JOIN generate_series(1, 2) g ON true
                """);
        operator.call(
                "Deploy",
                operator.deployment(
                        "mart",
                        "tasks: {out: {session: {sources: {f: {connection: db, query: SELECT * FROM"
                                + " public.facts}}, targets: [{file: out.csv}]}}}"));

        assertThat(lineage(operator, "FACTS")).isEqualTo("""
                writers etl/wf facts facts 0
                readers mart/wf out public.facts 0
                upstream etl/wf facts stage.orders 1, etl/wf facts Rates 1, etl/wf each.s /shared/in/orders_*.csv 2
                downstream mart/wf out /shared/out.csv 1""");
        assertThat(lineage(operator, "in/items_2027-01-01.csv")).endsWith("downstream etl/wf each.s stage.items 1");
        operator.caller = Caller.newBuilder().addFolders("etl").build();
        assertThat(lineage(operator, "db:facts")).doesNotContain("mart");
    }

    @Scenario
    void statusHasTheUsualFiguresOfEarlierSuccesses(Operator operator) {
        operator.deploy("tasks: {t: {INSERT}}");
        Run last = null;
        for (long millis : List.of(100L, 300L, 200L, 9000L)) {
            operator.work.figures = Progress.newBuilder()
                    .addTimings(Timing.newBuilder()
                            .setKind("source")
                            .setName("s")
                            .setMillis(millis)
                            .setRows(millis / 100))
                    .build();
            last = operator.run();
        }
        operator.idle();
        assertThat(Operator.task(operator.status(last.getId()), "t").getTimingsList())
                .contains(Timing.newBuilder()
                        .setKind("source")
                        .setName("s")
                        .setMillis(9000)
                        .setRows(90)
                        .setUsualMillis(200)
                        .setUsualRows(2)
                        .build());
    }

    @Test
    void sessionIsReportedToOpenLineageWhenItBeginsAndEnds() {
        Simulator cluster = new Simulator(0, 3, 4);
        cluster.lineageUrl = "http://localhost/lineage";
        cluster.failOver();
        Operator operator = new Operator(cluster, SimulatedMaster.Death.NONE);
        operator.deploy("tasks: {t: {INSERT}, c: {command: x}}");
        operator.breaks("t");
        Run run = operator.run();
        operator.idle();
        operator.fixes("t");
        operator.recover(run);
        operator.idle();

        List<OpenLineage.RunEvent> events = operator.work.webhooks.stream()
                .map(each -> OpenLineageClientUtils.runEventFromJson(each.getBody()))
                .sorted(Comparator.comparing(OpenLineage.RunEvent::getEventTime))
                .toList();
        assertThat(events)
                .map(each -> each.getEventType().name())
                .containsExactly("START", "FAIL", "START", "COMPLETE");
        assertThat(events.get(1).getRun().getRunId())
                .isEqualTo(events.get(0).getRun().getRunId())
                .isNotEqualTo(events.get(2).getRun().getRunId());
        assertThat(events.get(1).getRun().getFacets().getErrorMessage().getMessage())
                .contains("full");
        assertThat(events.get(3).getJob().getName()).isEqualTo("etl/wf.t");
        assertThat(events.get(3).getInputs())
                .map(each -> each.getNamespace() + " " + each.getName())
                .containsExactly("file /shared/in.csv");
        assertThat(events.get(3).getOutputs())
                .map(each -> each.getNamespace() + " " + each.getName())
                .containsExactly("postgres://localhost:5432 dwh.public.facts");
    }

    private static String lineage(Operator operator, String name) {
        Lineage found =
                operator.call("GetLineage", GetLineageRequest.newBuilder().setName(name));
        return found.getAllFields().entrySet().stream()
                .map(part -> part.getKey().getName() + " "
                        + ((List<?>) part.getValue())
                                .stream()
                                        .map(DataUse.class::cast)
                                        .map(use -> String.join(
                                                " ",
                                                use.getWorkflow(),
                                                use.getTask(),
                                                use.getData(),
                                                "" + use.getDistance()))
                                        .collect(Collectors.joining(", ")))
                .collect(Collectors.joining("\n"));
    }
}
