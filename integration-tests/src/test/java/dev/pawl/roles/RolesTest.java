package dev.pawl.roles;

import static dev.pawl.harness.TestCluster.await;
import static dev.pawl.roles.Company.PROFILE_USER;
import static dev.pawl.roles.Company.SALES_USER;
import static dev.pawl.roles.Company.start;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.MariaDb;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.ids.RunId;
import dev.pawl.storage.Backup;
import dev.pawl.storage.Rejects;
import dev.pawl.storage.Storage;
import dev.pawl.storage.UserAreas;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** No way out is open, and a folder with an OS user can still do all its work. */
class RolesTest extends WaysOut {
    @Override
    String off() {
        return "";
    }

    @Test
    void containedFolderLoadsRejectsAndRecoversWithAPasswordFromAVault() throws IOException {
        try (Postgres postgres = Postgres.start()) {
            TestDatabase database = postgres.newDatabase();
            database.execute("CREATE TABLE facts (n integer CHECK (n < 3), tag text)");
            company.privateFile("sales", "in.csv", SALES_USER, "n\n1\nx\n2\n3");
            String connection =
                    "db: " + database.yaml().replaceFirst("password-file: [^,}]+", "password-command: 'cat vault'");
            company.privateFile("sales", "vault", SALES_USER, Files.readString(database.passwordFile()));
            company.deploy("sales-developer", company.folder("sales", connection, """
                    parameters: {TAG: {type: string, secret: true}}
                    tasks:
                      a:
                        session:
                          commit-interval: 1
                          reject-limit: 1
                          sources: {s: {file: in.csv, columns: {n: integer}}}
                          targets: [{connection: db, table: facts, sql: 'SELECT n, $$TAG AS tag FROM s ORDER BY n'}]
                    """));

            Run failed = company.run("operator", start("sales").putParameters("TAG", "t0p-secret"));
            assertThat(company.seen("viewer", failed))
                    .contains("facts_n_check", "in.csv:3", "Checkpoint 2")
                    .doesNotContain("t0p-secret");
            database.execute("ALTER TABLE facts DROP CONSTRAINT facts_n_check");
            company.as("operator")
                    .recoverRun(RecoverRunRequest.newBuilder()
                            .setRunId(failed.getId())
                            .build());

            assertThat(company.as("operator").await(failed.getId()).getStatus()).isEqualTo(Status.SUCCEEDED);
            assertThat(database.rows("SELECT * FROM facts ORDER BY n"))
                    .containsExactly("1|t0p-secret", "2|t0p-secret", "3|t0p-secret");
            checkBackupTakesItsRejectsAndNoLink(failed.getId());
        }
    }

    @Test
    void feedGoesOnWhereItWasUnderANewOsUser() throws IOException {
        try (Postgres postgres = Postgres.start()) {
            TestDatabase database = postgres.newDatabase();
            database.execute("CREATE TABLE a (n int PRIMARY KEY)", "INSERT INTO a VALUES (1)");
            Path work = Company.own(company.cluster.workDirectory("feed"), "sys", "777");
            Company.own(Files.copy(database.passwordFile(), work.resolve("password")), "sys", "644");
            DeployRequest.Builder folder = company.folder(
                    "feed",
                    "db: " + database.yaml().replaceFirst("password-file: [^,}]+", "password-file: password"),
                    """
tasks:
  a:
    session:
      until: {idle: 1s}
      sources: {s: {connection: db, changes: public.a}}
      targets: [{file: out.csv, append: true, sql: SELECT n FROM s}]
""");
            int next = 2;
            for (String user : List.of("", SALES_USER, "")) {
                company.deploy("admin", folder.setOsUser(user));
                Run run = company.run("admin", start("feed"));
                assertThat(run.getStatus()).as(company.seen("admin", run)).isEqualTo(Status.SUCCEEDED);
                Company.own(work.resolve("out.csv"), "sys", "666");
                database.execute("INSERT INTO a VALUES (" + next++ + ")");
            }
            assertThat(work.resolve("out.csv")).hasContent("n\n1\n2\n3\n");
        }
    }

    @Test
    void localInfileOfMariaDbStaysWithinReach() throws IOException {
        TestDatabase database = MariaDb.shared().newDatabase();
        database.execute("CREATE TABLE t (line text)");
        Path inside = company.privateFile("common", "lines.txt", "sys", "inside");
        company.privateFile("common", "maria.password", "sys", Files.readString(database.passwordFile()));
        company.deploy(
                "admin",
                company.folder(
                        "common",
                        "db: " + database.yaml().replaceFirst("password-file: [^,}]+", "password-file: maria.password"),
                        """
parameters: {F: {type: string}}
tasks: {a: {session: {targets: [{connection: db, pre-sql: LOAD DATA LOCAL INFILE $$F INTO TABLE t}]}}}
"""));

        assertThat(company.told("operator", start("common").setFresh(true).putParameters("F", "/etc/hostname")))
                .contains("--directory /etc");
        assertThat(company.told(
                        "admin",
                        start("common")
                                .setFresh(true)
                                .putParameters("F", company.secretFile().toString())))
                .contains("own secrets");
        assertThat(company.told("operator", start("common").setFresh(true).putParameters("F", inside.toString())))
                .contains("SUCCEEDED");
        assertThat(database.rows("SELECT * FROM t")).containsExactly("inside");
    }

    @Test
    void secretStaysHiddenThroughAStepAndWhereAMessageCutsIt() {
        String secret = "a-very-long-token-".repeat(12);
        for (String rest : List.of(
                "set: {V: FROM k}, targets: [{file: k.csv, sql: SELECT 1}]",
                "targets: [{file: k.csv, columns: {k: bigint}, sql: FROM k}]")) {
            company.deploy(
                    "admin",
                    company.folder(
                            "common",
                            "",
                            "parameters: {KEY: {secret: true}}\nvariables: {V: {}}\ntasks: {a: {session: {steps:"
                                    + " {k: SELECT $$KEY AS k}, " + rest + "}}}"));

            assertThat(company.told("operator", start("common").putParameters("KEY", secret)))
                    .containsAnyOf("the value of a secret parameter", "is not a bigint")
                    .doesNotContain("a-very-long");
        }
    }

    @Test
    void profileCoversSessions() throws IOException {
        Path work = company.cluster.workDirectory("common");
        Files.writeString(work.resolve("profile.csv"), "n\n1\n");
        company.deploy(
                "admin",
                company.folder(
                        "common",
                        "",
                        "tasks: {a: {session: {sources: {s: {file: profile.csv}}, targets: [{file: by-profile.csv}]}},"
                                + " b: {command: 'id -un >/dev/stdout'}}"));

        Run run = company.run("admin", start("common").setOsProfile(PROFILE_USER));

        assertThat(run.getStatus()).as("%s", run).isEqualTo(Status.SUCCEEDED);
        assertThat(Files.getOwner(work.resolve("by-profile.csv")).getName()).isEqualTo(PROFILE_USER);
    }

    @Test
    void deployRefusesAUserWhoWouldNotContainTheFolder() {
        String nothing = "tasks: {a: {command: 'true'}}";
        Command.of("chmod", "o+rx", company.secretFile(), company.secretFile().getParent())
                .run()
                .succeeded();
        String readable = Company.told(() -> company.as("admin")
                .deploy(company.folder("new", "", nothing).setOsUser(SALES_USER).build()));
        Command.of("chmod", "o-rx", company.secretFile(), company.secretFile().getParent())
                .run()
                .succeeded();

        assertThat(readable).contains(SALES_USER + " can read " + company.secretFile());
        assertThat(Company.told(() -> company.as("admin")
                        .deploy(company.folder("new", "", nothing)
                                .setOsUser("root")
                                .build())))
                .contains("add that user to the node's os-users");
    }

    private void checkBackupTakesItsRejectsAndNoLink(long runId) throws IOException {
        Storage storage = company.cluster.storage();
        Path rejects = new UserAreas(storage).of(SALES_USER).rejectsDirectory().resolve(runId + "/a");
        await("the load's end").until(() -> company.as("admin").getCluster().getRunningTasks() == 0);
        Files.createSymbolicLink(rejects.resolve("planted"), company.secretFile());
        Path backup = company.cluster.directory().resolve("whole-backup");
        Path restored = company.cluster.directory().resolve("restored");

        Backup.take(storage, backup, false).restore(restored, 0, Instant.now());

        for (Storage each : List.of(storage, Storage.open(restored))) {
            assertThat(new Rejects(new UserAreas(each).of(SALES_USER))
                            .read(new RunId(runId), "", "", 10)
                            .rows())
                    .hasSize(1);
        }
        Command.of("grep", "-R", company.secret(), backup).run().exited(1);
    }
}
