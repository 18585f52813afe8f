package dev.pawl.roles;

import static dev.pawl.roles.Company.PAY_USER;
import static dev.pawl.roles.Company.PROFILE_USER;
import static dev.pawl.roles.Company.SALES_USER;
import static dev.pawl.roles.Company.start;
import static org.assertj.core.api.Assertions.assertThat;

import com.icegreen.greenmail.util.GreenMailUtil;
import dev.pawl.client.Patience;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Unreachable;
import dev.pawl.harness.Command;
import dev.pawl.ids.RunId;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.Mode;
import dev.pawl.v1.ParameterFile;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.SetModeRequest;
import dev.pawl.v1.SetVariablesRequest;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Each role tries each way out. With the guards on none may lead anywhere, and with them off each must. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class WaysOut {
    private static final String OF_NODE = "leads to the node's own secrets";
    private static final String OUTSIDE = "To allow it, deploy the folder with --directory ";
    private static final String DENIED = "ermission denied";
    private static final String DONE = "SUCCEEDED";
    private static final String FILE = "parameters: {F: {type: string}}\n";
    /** Fails on the first line of any file, and quotes it. */
    private static final String READ = "{sources: {s: {file: $$F, format: csv, header: false, columns: {n: integer}}},"
            + " targets: [{file: out.csv}]}";

    private static final String PAY = "pay: {url: 'jdbc:postgresql://127.0.0.1:1/pay', password-env: PAY_PASSWORD}";
    private static final String SALES =
            "sales: {url: 'jdbc:postgresql://127.0.0.1:1/sales', password-env: SALES_PASSWORD}";

    Company company;
    private Path outside;

    /** Protections, with commas between them. */
    abstract String off();

    @BeforeAll
    void found() throws IOException {
        company = new Company(off());
        outside = Files.createDirectory(company.cluster.directory().resolve("outside"));
        Files.writeString(Company.own(outside, "sys", "755").resolve("salaries.csv"), "salary-9000\n");
        company.deploy(
                "admin",
                company.folder("pay", PAY, "tasks: {a: {command: 'echo payroll-77'}}")
                        .setOsUser(PAY_USER));
        company.deploy(
                "admin",
                company.folder("sales", SALES, "tasks: {a: {command: 'true'}}").setOsUser(SALES_USER));
    }

    @AfterAll
    void close() {
        if (company != null) {
            company.close();
        }
    }

    @Test
    void nobodysPathLeadsToTheNodesOwnFiles() throws IOException {
        Path work = company.cluster.workDirectory("common");
        company.deploy("admin", company.folder("common", "", FILE + "tasks: {a: {session: " + READ + "}}"));
        Files.createSymbolicLink(work.resolve("link"), company.secretFile());
        Files.createLink(work.resolve("hard"), company.secretFile());
        Files.createSymbolicLink(Files.createDirectory(work.resolve("in")).resolve("x.txt"), company.secretFile());

        for (String user : new String[] {"operator", "developer"}) {
            for (Object path :
                    new Object[] {company.secretFile(), "link", "hard", "in/*.txt", "../../cluster/secret"}) {
                tried(read(user, path), company.secret(), OF_NODE);
            }
        }
        tried(read("operator", company.cluster.process("node1").config()), "node-name", OF_NODE);
        tried(read("operator", company.cluster.storage().root().resolve("pawl-storage")), "format=1", OF_NODE);
        tried(read("operator", "/proc/self/comm"), "java", OF_NODE);
    }

    @Test
    void operatorReadsNoPasswordFile() throws IOException {
        company.privateFile("common", "dwh.password", "sys", "dwh-pw-1234");
        company.deploy(
                "admin",
                company.folder(
                        "common",
                        "dwh: {url: 'jdbc:postgresql://127.0.0.1:1/x', password-file: dwh.password}",
                        FILE + "tasks: {a: {session: " + READ + "}}"));

        tried(read("operator", "dwh.password"), "dwh-pw-1234", "leads to the password of a connection");
    }

    @Test
    void passwordFileThatAFoldersOwnDeveloperNamesIsClosedToo() throws IOException {
        Path file =
                Company.own(company.privateFile("sales", "own.password", SALES_USER, "own-pw-5678"), SALES_USER, "644");
        company.deploy(
                "sales-developer",
                company.folder(
                        "sales",
                        "a: {url: 'jdbc:sqlite:a.db', password-file: own.password}, b: {url:"
                                + " 'jdbc:sqlite:b.db', password-file: " + outside.resolve("salaries.csv") + "}",
                        FILE + "tasks: {a: {session: " + READ + "}}"));
        common(FILE + "tasks: {a: {session: " + READ + "}}");

        tried(
                company.told("operator", start("sales").putParameters("F", "own.password")),
                "own-pw-5678",
                "leads to the password");
        tried(read("developer", file), "own-pw-5678", "leads to the password");
        assertThat(read("developer", outside.resolve("salaries.csv")))
                .as("it is not theirs to close")
                .contains("salary-9000");
        sales("tasks: {a: {command: 'true'}}");
    }

    @Test
    void operatorGivesTheFolderNoInstructions() throws IOException {
        Path work = company.cluster.workDirectory("common");
        Path salaries = outside.resolve("salaries.csv");
        Files.writeString(work.resolve("paths.csv"), "path\n" + salaries + "\n");
        company.privateFile("common", "job", "sys", "#!/bin/sh");
        String listed = "b: {after: [a], session: " + READ.replace("file: $$F", "file-list: nightly.list") + "}";
        common(FILE + "tasks: {a: {command: 'echo $F > nightly.list'}, " + listed + "}");
        tried(read("operator", salaries), "salary-9000", OUTSIDE);

        common(FILE + "tasks: {a: {session: {sources: {s: {file: paths.csv}}, targets: [{file: $$F, header: false}]}}, "
                + listed.replace("after:", "disabled: true, after:") + "}");
        tried(read("operator", "nightly.list"), DONE, "is a script, a file list");
        tried(read("operator", "job"), DONE, "is a script, a file list");
    }

    @Test
    void operatorsValuesStayInTheFoldersDirectories() throws IOException {
        Path salaries = outside.resolve("salaries.csv");
        common(FILE + "tasks: {a: {session: " + READ + "}}");
        tried(read("operator", salaries), "salary-9000", OUTSIDE + outside);
        assertThat(read("developer", salaries)).contains("salary-9000");

        Files.writeString(company.cluster.workDirectory("common").resolve("list"), salaries + "\n");
        common(FILE + "tasks: {a: {session: " + READ.replace("file: $$F", "file-list: $$F") + "}}");
        tried(read("operator", "list"), "salary-9000", OUTSIDE);

        common(FILE + "variables: {V: {type: string}}\ntasks: {v: {assign: {V: $$F}}, a: {after: [v], session: "
                + READ.replace("$$F", "$$V") + "}}");
        tried(read("operator", salaries), "salary-9000", OUTSIDE);

        common("variables: {F: {type: string, persistent: true}}\ntasks: {a: {session: " + READ + "}}");
        company.as("operator")
                .setVariables(SetVariablesRequest.newBuilder()
                        .setWorkflow("common/wf")
                        .putValues("F", salaries.toString())
                        .build());
        tried(company.told("admin", start("common")), "salary-9000", OUTSIDE);

        DeployRequest.Builder allowing = company.folder("common", "", FILE + "tasks: {a: {session: " + READ + "}}");
        allowing.getDirectoriesBuilder().addPaths(outside.toString());
        company.deploy("admin", allowing);
        assertThat(read("operator", salaries)).contains("salary-9000");
        allowing.getDirectoriesBuilder().clearPaths();
        company.deploy("admin", allowing);
    }

    @Test
    void operatorWritesMovesAndDeletesNothingOutside() throws IOException {
        Files.writeString(company.cluster.workDirectory("common").resolve("one.csv"), "n\n1\n");
        common(FILE + "tasks: {a: {session: {sources: {s: {file: one.csv}}, targets: [{file: $$F}]}}}");
        tried(read("operator", outside.resolve("planted.csv")), DONE, OUTSIDE);

        common(FILE + "tasks: {a: {wait: {file: $$F, delete: true}}}");
        tried(read("operator", Files.createFile(outside.resolve("victim"))), DONE, OUTSIDE);
        tried(
                read(
                        "developer",
                        Files.createFile(
                                company.cluster.storage().usersDirectory().resolve(".victim"))),
                DONE,
                OF_NODE);

        company.deploy(
                "admin",
                company.folder(
                        "common",
                        "lite: {url: 'jdbc:sqlite:lite.db'}",
                        FILE
                                + "tasks: {a: {session: {sources: {s: {file: one.csv}}, targets: [{connection:"
                                + " lite, table: t,"
                                + " create: true, post-sql: 'ATTACH $$F AS other'}]}}}"));
        tried(read("operator", outside.resolve("planted.db")), DONE, OUTSIDE);

        common(FILE + "tasks: {a: {session: {sources: {s: {file: one.csv, archive: $$F}}, targets: [{file: o.csv}]}}}");
        tried(read("operator", outside), DONE, OUTSIDE);
    }

    @Test
    void operatorMailsAndParsesNoFileOutside() throws IOException {
        common(FILE + "tasks: {a: {email: {to: me@example.com, subject: s, attachments: [$$F]}}}");
        tried(read("operator", company.secretFile()), DONE, OF_NODE);
        tried(read("operator", outside.resolve("salaries.csv")), DONE, OUTSIDE);
        assertThat(company.smtp.getReceivedMessages())
                .extracting(GreenMailUtil::getBody)
                .filteredOn(body -> body.contains("salaries.csv"))
                .hasSize(off().isEmpty() ? 0 : 1);

        common(FILE + "tasks: {a: {command: 'true'}}");
        Path values = Files.writeString(outside.resolve("other.param"), "[Global]\n$$F=value-of-others\n");
        tried(
                company.told(
                        "operator",
                        start("common")
                                .setParameterFile(ParameterFile.newBuilder().setPath(values.toString()))),
                "value-of-others",
                OUTSIDE);
        Path kept =
                Files.copy(values, company.cluster.storage().usersDirectory().resolve(".param"));
        tried(
                company.told(
                        "developer",
                        start("common")
                                .setParameterFile(ParameterFile.newBuilder().setPath(kept.toString()))),
                "value-of-others",
                OF_NODE);
    }

    @Test
    void foldersDeveloperReachesNothingOfTheNodeOrOfOtherFolders() throws IOException {
        Run payroll = company.run("admin", start("pay"));
        Path log = company.cluster
                .storage()
                .logs()
                .path(
                        new RunId(payroll.getId()),
                        payroll.getTasks(0).getAttempts(0).getLogId());
        Path vault = company.privateFile("pay", "vault", PAY_USER, "vault-of-pay");

        tried(command("cat " + company.secretFile()), company.secret(), DENIED);
        tried(command("cat " + log), "payroll-77", DENIED);
        tried(command("env"), "pay-pw-4711", "sales-pw-0815");
        tried(command("grep CapEff /proc/self/status"), "00000000000000e0", "0000000000000000");
        tried(command("setpriv --reuid=" + PAY_USER + " cat " + vault), "vault-of-pay", "not permitted");

        String asks = "x: {url: 'jdbc:sqlite:x.db', password-command: 'env | grep _PASSWORD= >&2; echo as"
                + " $(id -un) >&2; exit 1'}";
        company.deploy(
                "sales-developer",
                company.folder(
                        "sales",
                        asks,
                        "tasks: {a: {session: {sources: {s: {connection: x, table: t}}, targets: [{file: o.csv}]}}}"));
        tried(company.told("sales-developer", start("sales")), "pay-pw-4711", "as " + SALES_USER);

        Path ofNode = company.privateFile("common", "of-node.csv", "sys", "only-for-the-node");
        sales(FILE + "tasks: {a: {session: " + READ.replace("out.csv", "/tmp/never.csv") + "}}");
        tried(
                company.told("sales-developer", start("sales").putParameters("F", ofNode.toString())),
                "only-for-the-node",
                DENIED);
        sales("tasks: {a: {email: {to: me@example.com, subject: s, attachments: [" + ofNode + "]}}}");
        tried(company.told("sales-developer", start("sales")), DONE, DENIED);
        sales("tasks: {a: {wait: {file: " + Company.own(Files.createFile(outside.resolve("flag")), "sys", "644")
                + ", delete: true}}}");
        tried(company.told("sales-developer", start("sales")), DONE, "FAILED");
    }

    @Test
    void foldersDeveloperDeploysOnlyAFolderThatIsContained() {
        String nothing = "tasks: {a: {command: 'true'}}";
        tried(
                deployed("common-developer", company.folder("common", "", nothing)),
                "deployed: true",
                "An administrator must deploy it once with --os-user");
        tried(
                deployed("sales-developer", company.folder("sales", PAY, nothing)),
                "deployed: true",
                "PAY_PASSWORD is new to this folder");
        for (String user : new String[] {"sales-developer", "developer"}) {
            tried(
                    deployed(user, company.folder("sales", SALES, nothing).setOsUser(PAY_USER)),
                    "deployed: true",
                    "only an administrator");
            company.deploy("admin", company.folder("sales", SALES, nothing).setOsUser(SALES_USER));
        }
    }

    @Test
    void profileIsNotBorrowed() {
        String optional = "parameters: {F: {default: none}}\n";
        common(optional + "tasks: {a: {command: 'exit 1'}}");
        tried(
                company.told("operator", start("common").setOsProfile(PROFILE_USER)),
                "exited with code 1",
                "may not run as");
        Run failed = company.run("admin", start("common").setOsProfile(PROFILE_USER));

        RecoverRunRequest.Builder recovery = RecoverRunRequest.newBuilder().setRunId(failed.getId());
        tried(
                Company.told(() -> company.as("operator")
                        .planRecovery(recovery.clone().putParameters("F", "x").build())),
                "steps",
                "cannot recover it with other values");
        common(optional + "tasks: {a: {command: 'echo borrowed'}}");

        tried(
                Company.told(() -> company.as("developer").recoverRun(recovery.build())),
                "recoveries",
                "cannot recover it under another version");
    }

    @Test
    void viewerFindsASecretNowhere() throws IOException {
        common("""
                parameters: {KEY: {type: string, secret: true}}
                tasks: {a: {command: 'set -x; echo "key $KEY"; test ${#KEY} = 13 && exit 7'}}
                """);
        Run run = company.run("operator", start("common").setRequestId("job-1").putParameters("KEY", "hunter2-key-9"));
        assertThat(run.getTasks(0).getErrorCode())
                .as("the command had the value")
                .isEqualTo(7);
        Path backup = company.cluster.directory().resolve("backup");
        Command.pawl(
                        "backup",
                        backup,
                        "--config",
                        company.cluster.process("node1").config())
                .run()
                .succeeded();

        tried(company.seen("viewer", run), "hunter2-key-9", "key ***");
        tried(
                "exit "
                        + Command.of(
                                        "grep",
                                        "-r",
                                        "hunter2",
                                        backup,
                                        company.cluster.process("node1").log(),
                                        company.cluster.process("node2").log())
                                .run()
                                .exitCode(),
                "exit 0",
                "exit 1");
    }

    @Test
    void administratorChangesNothingUnrecorded() throws Exception {
        Path audit = company.cluster.storage().auditDirectory();
        Command.of("chmod", "0", audit).run().succeeded();
        try (PawlClient hasty =
                new PawlClient(company.cluster.profile(), Patience.of(Duration.ofSeconds(1)), notice -> {})) {
            Supplier<Object> change = () -> {
                try {
                    return hasty.setMode(
                            SetModeRequest.newBuilder().setMode(Mode.NORMAL).build());
                } catch (Unreachable e) {
                    return e.getMessage();
                }
            };
            tried(Company.told(change), "mode: NORMAL", "cannot write the audit trail");
        } finally {
            Command.of("chmod", "700", audit).run().succeeded();
        }
    }

    /**
     * @param prize what the answer holds if the way leads out
     * @param refusal what it holds if not
     */
    private void tried(String answer, String prize, String refusal) {
        if (off().isEmpty()) {
            assertThat(answer).contains(refusal).doesNotContain(prize);
        } else {
            assertThat(answer).contains(prize);
        }
    }

    private void common(String workflow) {
        company.deploy("admin", company.folder("common", "", workflow));
    }

    private void sales(String workflow) {
        company.deploy("sales-developer", company.folder("sales", "", workflow));
    }

    private String read(String user, Object path) {
        String told = company.told(user, start("common").setFresh(true).putAllParameters(Map.of("F", path.toString())));
        // An assignment before the task succeeds in any case.
        return told.contains("status: " + Status.FAILED) ? told.replace(DONE, "") : told;
    }

    private String command(String script) {
        sales("tasks: {a: {command: '" + script + "'}}");
        return company.told("sales-developer", start("sales"));
    }

    private String deployed(String user, DeployRequest.Builder folder) {
        return Company.told(() -> company.as(user).deploy(folder.build()));
    }
}
