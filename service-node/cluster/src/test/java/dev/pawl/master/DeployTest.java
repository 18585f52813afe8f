package dev.pawl.master;

import static dev.pawl.v1.Origin.GIVEN;
import static dev.pawl.v1.Origin.KEEP;
import static dev.pawl.v1.Origin.ORIGIN_UNSPECIFIED;
import static dev.pawl.v1.Origin.OWN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.spi.Endpoint;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.DeployResponse;
import dev.pawl.v1.Fault;
import dev.pawl.v1.Origin;
import dev.pawl.wire.Dispatch;
import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a deployment keeps of the one before it, and what it says has changed. */
class DeployTest {
    private static final String TASKS = "workflow: wf\ntasks: {a: {command: x}}\n";

    @Scenario
    void givenConnectionsAndWorkDirectoryStayUntilTheyAreChanged(Operator operator) {
        deploy(operator, request("live", GIVEN));

        for (String edit : List.of("# one", "# two")) {
            DeployResponse kept = deploy(operator, request("test", KEEP).putFiles("wf.yaml", TASKS + edit));
            assertThat(kept.getKeptConnections() && kept.getKeptWorkDir()).isTrue();
            assertThat(inUse(operator)).isEqualTo("live");
        }
        deploy(operator, request("standby", GIVEN));
        deploy(operator, request("test", KEEP));
        assertThat(inUse(operator)).isEqualTo("standby");

        deploy(operator, request("test", OWN));
        deploy(operator, request("moved", KEEP));
        assertThat(inUse(operator)).isEqualTo("moved");
    }

    @Test
    void whatMayHaveBeenGivenIsReplacedOnlyByARequestThatSaysSo() {
        Operator operator = Operator.undisturbed();
        deploy(operator, request("live", ORIGIN_UNSPECIFIED));

        DeployResponse refused = deploy(operator, request("test", KEEP));

        assertThat(refused.getDeployed()).isFalse();
        assertThat(refused.getFaultsList())
                .map(Fault::getMessage)
                .satisfiesExactly(
                        message -> assertThat(message).contains("connections db,", "--own-connections"),
                        message -> assertThat(message).contains("/live", "--own-work-dir"));
        assertThat(refused.getChangesList()).hasSize(2);
        assertThat(inUse(operator)).isEqualTo("live");

        assertThat(deploy(operator, request("live", GIVEN)).getVersion()).isEqualTo(1);
        assertThat(deploy(operator, request("test", ORIGIN_UNSPECIFIED)).getFaultsList())
                .hasSize(2);
        assertThat(deploy(operator, request("live", ORIGIN_UNSPECIFIED)).getDeployed())
                .isTrue();
        assertThat(deploy(operator, request("test", KEEP)).getDeployed()).isTrue();
        assertThat(inUse(operator)).isEqualTo("live");
    }

    @Test
    void folderOfUnknownOriginTakesANewConnectionAndIsThenItsOwn() {
        Operator operator = Operator.undisturbed();
        deploy(operator, request("test", ORIGIN_UNSPECIFIED));
        DeployRequest.Builder more = request("test", KEEP);
        more.putFiles("connections.yaml", more.getFilesOrThrow("connections.yaml") + "  mq: {jms: 'tcp://mq:1'}\n");

        assertThat(changes(deploy(operator, more))).containsExactly("connection|mq|||tcp://mq:1");
        deploy(operator, request("moved", KEEP));

        assertThat(inUse(operator)).isEqualTo("moved");
    }

    @Test
    void dryRunShowsEveryChangeAndNoSecret() {
        Operator operator = Operator.undisturbed();
        deploy(
                operator,
                request("test", KEEP)
                        .putFiles("wf.yaml", TASKS + "schedule: {cron: '0 2 * * *'}")
                        .putFiles("old.yaml", TASKS.replace("wf", "old") + "schedule: {every: 1h}"));
        DeployRequest.Builder next =
                request("live", KEEP).putFiles("wf.yaml", TASKS + """
                        schedule:
                          {cron: '0 3 * * *', zone: Asia/Tokyo, holidays: [2027-01-01], enabled: false, missed: skip}
                        """).putFiles("connections.yaml", """
                        connections:
                          db:
                            url: jdbc:postgresql://live/dwh?accessToken=hush&ssl=true
                            user: etl
                            password-env: DWH
                            properties: {apiKey: hush, currentSchema: sales}
                        """);

        DeployResponse dry = deploy(operator, next.setDryRun(true));

        assertThat(changes(dry))
                .containsExactly(
                        "connection|db|password-env||DWH",
                        "connection|db|properties.apiKey||***",
                        "connection|db|properties.currentSchema||sales",
                        "connection|db|url|jdbc:postgresql://test/dwh"
                                + "|jdbc:postgresql://live/dwh?accessToken=***&ssl=true",
                        "connection|db|user||etl",
                        "work-dir|||/test|/live",
                        "workflow|old||old|",
                        "schedule|old||every 1h|",
                        "schedule|wf|enabled|true|false",
                        "schedule|wf|holidays||2027-01-01",
                        "schedule|wf|missed|once|skip",
                        "schedule|wf|when|cron 0 2 * * *|cron 0 3 * * *",
                        "schedule|wf|zone|UTC|Asia/Tokyo");
        assertThat(inUse(operator)).isEqualTo("test");
        assertThat(changes(deploy(operator, next.setDryRun(false).setConfirmRemoval(true))))
                .isEqualTo(changes(dry));
        assertThat(changes(deploy(operator, next))).isEmpty();

        next.putFiles("connections.yaml", "connections: {db: {url: 'jdbc:postgresql://etl:hush@live/dwh'}}");
        assertThat(deploy(operator, next).toString())
                .contains("holds a password")
                .doesNotContain("hush");
    }

    @Test
    void deploymentKeepsWhatAnotherGaveMeanwhile() {
        for (int seed = 0; seed < 10; seed++) {
            Operator operator = new Operator(new Simulator(seed, 3, 4), SimulatedMaster.Death.NONE);
            deploy(operator, request("test", KEEP));

            List<CompletableFuture<DeployResponse>> both = Stream.of(request("live", GIVEN), request("test", KEEP))
                    .map(each -> operator.cluster.<DeployResponse>send(operator.caller, "Deploy", each.build()))
                    .toList();
            operator.cluster.until("both are answered", () -> both.stream().allMatch(CompletableFuture::isDone));

            assertThat(inUse(operator)).isEqualTo("live");
        }
    }

    @Test
    void requestIdHoldsForOneDeployment() {
        Operator operator = Operator.undisturbed();
        operator.call("Deploy", request("test", KEEP).setRequestId("release"));

        assertThatThrownBy(() -> operator.call("Deploy", request("live", GIVEN).setRequestId("release")))
                .hasMessageContaining("another deploy request");
    }

    @Test
    void everyKeyOfAConnectionIsCompared() {
        Operator operator = Operator.undisturbed();
        deploy(operator, request("test", KEEP).putFiles("connections.yaml", """
                connections: {a: {jms: 'tcp://mq:1', password-file: /p}, b: {factory: f, jndi: {k: v}}}
                """));

        DeployResponse response = deploy(operator, request("test", KEEP).putFiles("connections.yaml", """
                connections:
                  a: {url: 'jdbc:x:y', dialect: oracle, user: u, password-env: P, properties: {k: v}, on-connect: x,
                    max-sessions: 2, chosen-by: P}
                  b: {factory: g, password-command: c, jndi: {k: w}, retry-period: 1s, recovery-prefix: X_}
                """));

        assertThat(response.getChangesList())
                .map(change -> change.getKey().replaceAll("-|\\.k", ""))
                .contains("url", "jms", "factory", "jndi", "passwordenv", "passwordfile", "passwordcommand")
                .containsAll(List.of(Endpoint.class.getRecordComponents()).stream()
                        .map(RecordComponent::getName)
                        .filter(name -> !name.matches("name|place|address.*|options|password"))
                        .map(name -> name.toLowerCase(Locale.ROOT))
                        .toList());
    }

    /** A folder whose database's host and work directory both have this name. */
    private static DeployRequest.Builder request(String site, Origin origin) {
        return DeployRequest.newBuilder()
                .setFolder("etl")
                .setWorkDir("/" + site)
                .setWorkDirOrigin(origin)
                .putFiles("connections.yaml", "connections:\n  db: {url: 'jdbc:postgresql://" + site + "/dwh'}\n")
                .setConnectionsOrigin(origin)
                .putFiles("wf.yaml", TASKS);
    }

    private static DeployResponse deploy(Operator operator, DeployRequest.Builder request) {
        return operator.call("Deploy", request.setRequestId(operator.newId()));
    }

    /** The site that a run's task is given. */
    private static String inUse(Operator operator) {
        operator.run();
        Dispatch last = operator.work.begun.get(operator.work.begun.size() - 1);
        String site = last.getWorkDir().substring(1);
        assertThat(operator.cluster.world.folders.get(last.getFolderDigest()))
                .extractingByKey("connections.yaml")
                .asString()
                .contains("//" + site + "/");
        return site;
    }

    private static List<String> changes(DeployResponse response) {
        return response.getChangesList().stream()
                .map(each -> String.join(
                        "|", each.getKind(), each.getName(), each.getKey(), each.getBefore(), each.getAfter()))
                .toList();
    }
}
