package dev.pawl.definitions;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.faults.CrashPoints;
import dev.pawl.harness.Command;
import dev.pawl.harness.TestCluster;
import dev.pawl.harness.TestDatabase;
import dev.pawl.storage.DurableFiles;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/**
 * Builds the connectors of docs/connector-example as docs/connectors.md says, and uses them from a drivers directory.
 */
class OwnConnectorsTest {
    private static final Path SPI = Command.CHECKOUT.resolve("service-node/spi/target/pawl-spi.jar");
    private static final Map<String, String> FOLDER =
            Map.of("connections.yaml", """
        connections:
          partner: {drawer: drawer}
          mail: {mailbox: mail}
          db: {url: "jdbc:sqlite:test.db"}
        """, "load.yaml", """
        workflow: load
        tasks:
          s:
            session:
              sources:
                a: {connection: partner, file: in/*.pairs, columns: {id: bigint}, end-mark: DONE, archive: done}
              targets:
                - {connection: db, table: loaded}
                - {connection: partner, file: out/sum.pairs, append: true, sql: SELECT sum(id) AS total FROM a}
              commit-interval: 10
        """, "feed.yaml", """
        workflow: feed
        tasks:
          s:
            session:
              sources: {m: {connection: mail, queue: orders}}
              targets: [{connection: db, table: fed, sql: SELECT body FROM m}]
              commit-interval: 10
              until: {idle: 1s}
        """);

    @RegisterExtension
    static final TestCluster CLUSTER = new TestCluster();

    private static Path drivers;
    private static Path work;
    private static TestDatabase database;

    @BeforeAll
    static void build() throws IOException {
        Path example = Command.CHECKOUT.resolve("docs/connector-example/src/main");
        Path classes = CLUSTER.directory().resolve("classes");
        drivers = Files.createDirectory(CLUSTER.directory().resolve("drivers"));
        Command.of("javac", "-cp", SPI, "-d", classes, DurableFiles.list(example.resolve("java/com/example/toy")))
                .run()
                .succeeded();
        Command.of("jar", "cf", drivers.resolve("toy.jar"), "-C", classes, ".", "-C", example.resolve("resources"), ".")
                .run()
                .succeeded();
        work = CLUSTER.set("drivers-dir", drivers).withCrashPoints().start(1).deploy("toy", FOLDER);
        database = TestDatabase.sqlite(work.resolve("test.db"));
        database.execute("CREATE TABLE loaded (id bigint)", "CREATE TABLE fed (body text)");
    }

    @Test
    void theyKeepTheirContracts(@TempDir Path directory) {
        String path = drivers + "/*:" + SPI + ":" + Command.CHECKOUT + "/service-node/app/target/lib/*";
        assertThat(Command.of("java", "-cp", path, "com.example.toy.ToyContracts", directory)
                        .run()
                        .succeeded()
                        .out())
                .contains("hold");
    }

    @Test
    void validationKnowsTheirKeysAndRules(@TempDir Path directory) throws IOException {
        for (Map.Entry<String, String> file : FOLDER.entrySet()) {
            Files.writeString(directory.resolve(file.getKey()), file.getValue());
        }
        Command validate = Command.pawl("validate", directory, "--drivers", drivers);
        validate.run().succeeded();
        assertThat(Command.pawl("validate", directory).run().exited(2).out()).contains("has no key drawer");
        Files.writeString(
                directory.resolve("load.yaml"),
                FOLDER.get("load.yaml").replace("columns: {id: bigint}", "quote: \"'\""));
        assertThat(validate.run().exited(2).out()).contains("needs columns", "quote has no effect on a pairs source");
        assertThat(Command.pawl("schema", "--drivers", drivers)
                        .run()
                        .succeeded()
                        .out())
                .contains("end-mark", "mailbox");
    }

    @Test
    void loadResumesAfterKills() throws IOException {
        Path in = Files.createDirectories(work.resolve("drawer/in"));
        Files.writeString(
                in.resolve("a.pairs"),
                IntStream.rangeClosed(1, 50)
                        .mapToObj(id -> "id=" + id + "\n")
                        .collect(Collectors.joining("", "", "DONE\n")));

        runDyingAt("toy/load", "load.after-commit", "file.after-rename");

        assertThat(database.value("SELECT count(*), sum(id) FROM loaded")).isEqualTo("50|1275");
        assertThat(DurableFiles.list(work.resolve("drawer/out")))
                .singleElement()
                .extracting(Command::read)
                .isEqualTo("total=1275\nEND\n");
        assertThat(in).isEmptyDirectory();
        assertThat(work.resolve("drawer/done/a.pairs")).exists();
    }

    @Test
    void feedResumesAfterAKill() throws IOException {
        Path queue = Files.createDirectories(work.resolve("mail/orders"));
        for (int number = 1; number <= 50; number++) {
            Files.writeString(queue.resolve("m" + number), "order " + number);
        }

        runDyingAt("toy/feed", "realtime.before-acknowledge");

        assertThat(database.value("SELECT count(*), count(DISTINCT body) FROM fed"))
                .isEqualTo("50|50");
        assertThat(queue).isEmptyDirectory();
    }

    @Test
    void masterHasNoLibraryOfASessionWithinReach() throws IOException {
        Path process = Path.of("/proc", Long.toString(CLUSTER.pid("node1")));
        String classPath = Command.of("jcmd", CLUSTER.pid("node1"), "VM.system_properties")
                .run()
                .succeeded()
                .out()
                .lines()
                .filter(line -> line.startsWith("java.class.path="))
                .findFirst()
                .orElseThrow();
        assertThat(classPath + Files.readString(process.resolve("maps")))
                .contains("zookeeper")
                .doesNotContainPattern("duckdb|arrow|postgresql|mariadb|sqlite|artemis|debezium");
    }

    private static void runDyingAt(String workflow, String... points) {
        Stream.of(points).forEach(point -> CLUSTER.arm(point, 1, CrashPoints.Action.HALT));
        Run run = CLUSTER.client().await(CLUSTER.startRun(workflow));
        assertThat(run.getStatus()).as(run.toString()).isEqualTo(Status.SUCCEEDED);
        assertThat(run.getTasks(0).getAttemptsList())
                .filteredOn(attempt -> attempt.getStatus() == Status.TERMINATED)
                .hasSameSizeAs(points);
        Stream.of(points).forEach(CLUSTER::release);
    }
}
