package dev.pawl.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import dev.pawl.client.Login;
import dev.pawl.harness.TestCluster;
import dev.pawl.v1.CreateUserRequest;
import dev.pawl.v1.Grant;
import dev.pawl.v1.Role;
import dev.pawl.v1.User;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A cluster and a browser for the tests of one class. Each test has a window of its own, and no script may fail. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class MonitorFixture {
    @RegisterExtension
    final TestCluster cluster = new TestCluster();

    Chromium chromium;
    Page page;

    /** Starts the cluster. */
    abstract void start() throws Exception;

    @BeforeAll
    void startAll() throws Exception {
        start();
        chromium = new Chromium();
    }

    @BeforeEach
    void openWindow() {
        page = logIn("node1");
    }

    @AfterEach
    void closeWindow() {
        page.close();
        List<String> faults = List.copyOf(chromium.faults());
        chromium.faults().clear();
        assertThat(faults).isEmpty();
    }

    @AfterAll
    void closeBrowser() {
        if (chromium != null) {
            chromium.close();
        }
    }

    Page logIn(String node) {
        return chromium.logIn(
                cluster.process(node).httpAddress(), cluster.profile().login());
    }

    /** Makes the user, and logs them in in place of the administrator. */
    void become(String user, Role role) {
        cluster.client()
                .createUser(CreateUserRequest.newBuilder()
                        .setUser(User.newBuilder()
                                .setName(user)
                                .addGrants(Grant.newBuilder().setRole(role)))
                        .setPassword("only looking")
                        .build());
        page.close();
        page = chromium.logIn(cluster.process("node1").httpAddress(), Login.password(user, "only looking"));
    }

    /** Deploys FOLDER/wf with these keys, and gives the folder's work directory. */
    Path deploy(String folder, String workflow, String... connections) {
        return cluster.deploy(
                folder,
                Map.of(
                        "wf.yaml",
                        "workflow: wf\n" + workflow,
                        "connections.yaml",
                        "connections: {" + String.join(", ", connections) + "}"));
    }

    /** Runs FOLDER/wf to its end, and opens that run. */
    long runAndOpen(String folder) {
        long run = cluster.client().await(cluster.startRun(folder + "/wf")).getId();
        go("runs/" + run);
        return run;
    }

    void go(String place) {
        page.navigate(page.url().replaceFirst("#.*", "") + "#/" + place);
    }

    void look(String name) {
        chromium.look(page, name);
    }

    Locator region(String name) {
        return Chromium.region(page, name);
    }

    /** The page's title with its buttons. */
    Locator title() {
        return page.locator(".title:has(h1)");
    }

    Locator dialog() {
        return page.locator("dialog");
    }

    /** The value under a name, the first on the page or in a part of it. */
    static Locator fact(Locator within, String name) {
        return within.locator("dt:text-is('" + name + "') + dd").first();
    }
}
