package dev.pawl.schedulers;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import com.microsoft.playwright.Page;
import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.PlainJWT;
import com.nimbusds.jwt.SignedJWT;
import dev.pawl.access.Ports;
import dev.pawl.client.Login;
import dev.pawl.harness.Command;
import dev.pawl.harness.Command.Outcome;
import dev.pawl.harness.Programs;
import dev.pawl.harness.Soap;
import dev.pawl.harness.TestCluster;
import dev.pawl.monitor.Chromium;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CompanyLoginsTest {
    private static final String DIRECTORY =
            "%s: {ldap: '%s', %s base: '%s', recheck: 1s, roles: {'CN=etl, %4$s': 'operator:sales'}}\n";
    private static final int HUB_PORT = Command.unchecked(Ports::free);
    private static final String AUDIENCE = "urn:pawl";
    private static final String CORP = "<UserNameSpace>CORP</UserNameSpace>";
    private static final HttpClient HTTP = HttpClient.newHttpClient();

    @RegisterExtension
    static final TestCluster cluster = new TestCluster();

    private static Slapd slapd;
    private static Command.Running provider;
    private static Chromium chromium;
    private static RSAKey key;
    private static String issuer;
    private static String address;

    @BeforeAll
    static void start() throws Exception {
        slapd = new Slapd(cluster.directory().resolve("ldap"));
        int port = Ports.free();
        issuer = "http://127.0.0.1:" + port;
        String trust = "ca-file: " + slapd.certificate() + ",";
        Files.writeString(cluster.directory().resolve("client-secret"), "a secret+/\n");
        String directories = DIRECTORY.formatted("CORP", slapd.url(), trust, Slapd.BASE)
                + DIRECTORY.formatted("PLAIN", slapd.startTlsUrl(), trust, Slapd.BASE)
                + DIRECTORY.formatted("UNTRUSTED", slapd.url(), "", Slapd.BASE);
        Path logins = Files.writeString(cluster.directory().resolve("logins.yaml"), directories);
        cluster.set("hub-port", HUB_PORT)
                .set("logins-file", logins)
                .start(1)
                .deploy("sales", Map.of("wf.yaml", "{workflow: wf, concurrent: true, tasks: {a: {command: 'true'}}}"));

        // The provider and the node must each know the other's address.
        address = cluster.process("node1").httpAddress();
        Files.writeString(
                logins,
                directories
                        + ("SSO: {issuer: '%s', client-id: monitor, client-secret-file: client-secret,"
                                        + " monitor-url: 'http://%s', audience: '%s', roles: {etl: 'operator:sales'}}")
                                .formatted(issuer, address, AUDIENCE));
        cluster.terminate("node1");
        key = new RSAKeyGenerator(2048).keyID("one").generate();
        Path home = Command.CHECKOUT.resolve("integration-tests/openid");
        Programs.need("npm");
        Command.of("sh", "-c", "[ node_modules -nt package-lock.json ] || npm ci --ignore-scripts --no-audit --no-fund")
                .in(home)
                .run()
                .succeeded();
        provider = Command.of("node", "provider.js", port, "http://" + address + "/sso/callback", key.toJSONString())
                .in(home)
                .start();
        cluster.awaitExit("node1");
        cluster.restartAll();
        chromium = new Chromium();
        await("the provider").until(() -> provider.out().contains("listening"));
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable each : new AutoCloseable[] {chromium, provider, slapd}) {
            if (each != null) {
                each.close();
            }
        }
    }

    @Test
    void groupGivesItsRoleAtEveryDoorAndLeavingItTakesTheRoleAway() {
        slapd.addUser("ann");
        assertThat(start("CORP", "ann", "pw-ann").exited(8).out()).contains("in no group");
        slapd.member("add", "ann");
        await("the role").untilAsserted(() -> start("CORP", "ann", "pw-ann").succeeded());
        Soap hub = Soap.logIn("127.0.0.1:" + HUB_PORT, "ann", "pw-ann", CORP);
        assertThat(hub.call("GetWorkflowDetails", "wf", "").done().text("UserName"))
                .isEqualTo("ann@CORP");
        Page page = chromium.open(address);
        page.getByLabel("Security domain").selectOption("CORP");
        assertThat(chromium.logIn(page, new Login("ann", "pw-ann"))
                        .locator("header")
                        .innerText())
                .contains("ann@CORP");
        String token = cluster.pawl("token", "create", "job", "--user", "ann@CORP")
                .run()
                .succeeded()
                .out()
                .strip();
        assertThat(whoAmI(token).body()).contains("OPERATOR", "sales");

        slapd.member("delete", "ann");
        await("the token to end")
                .atMost(Duration.ofSeconds(10))
                .until(() -> whoAmI(token).statusCode() == 403);
        assertThat(hub.call("StartWorkflow", "wf", "").fault()).contains("in no group");
        page.reload();
        page.getByLabel("Password").waitFor();
    }

    @Test
    void namesakeOfSomebodyWhoHasLeftDoesNotBringTheirTokensBack() {
        slapd.addUser("bob");
        slapd.member("add", "bob");
        Soap.logIn(address, "bob", "pw-bob", "<userNameSpace>plain</userNameSpace>");
        String token = cluster.pawl("token", "create", "job", "--user", "bob@PLAIN")
                .run()
                .succeeded()
                .out()
                .strip();
        slapd.change("dn: uid=bob," + Slapd.BASE + "\nchangetype: delete");
        await("the token to end")
                .atMost(Duration.ofSeconds(10))
                .until(() -> whoAmI(token).statusCode() == 401);
        slapd.addUser("bob");
        await("the namesake")
                .until(() -> Soap.tryLogIn(address, "bob", "pw-bob", "<UserNameSpace>PLAIN</UserNameSpace>")
                                .status()
                        == 200);
        assertThat(whoAmI(token).statusCode()).isEqualTo(401);
    }

    @Test
    void emptyPasswordsPatternsAndUnknownCertificatesLetNobodyIn() {
        slapd.addUser("cleo");
        slapd.member("add", "cleo");
        Soap.logIn(address, "cleo", "pw-cleo", CORP);
        assertThat(Soap.tryLogIn(address, "cleo", "", CORP).fault()).contains("password is wrong");
        assertThat(Soap.tryLogIn(address, "cle*", "pw-cleo", CORP).fault()).contains("password is wrong");
        assertThat(start("UNTRUSTED", "cleo", "pw-cleo").exited(1).out())
                .contains("the directory UNTRUSTED cannot be asked");
    }

    @Test
    void localUsersWorkWhileTheDirectoryIsDown() {
        slapd.close();
        try {
            assertThat(start("CORP", "dora", "pw-dora").exited(1).out()).contains("the directory CORP cannot be asked");
            start("Native", "admin", cluster.profile().login().secret()).succeeded();
        } finally {
            slapd.start();
        }
        await("the directory")
                .untilAsserted(() -> start("CORP", "dora", "pw-dora").exited(7));
    }

    @Test
    void browserSignsOnThroughTheProvider() {
        assertThat(signOn("etl-eve").locator("header").innerText()).contains("etl-eve@SSO");
        Page outsider = signOn("guests-finn");
        outsider.getByText("in no group").waitFor();
        outsider.navigate("http://" + address + "/sso/callback?code=made-up&state=made-up");
        assertThat(outsider.content()).contains("begun no login");
        assertThat(chromium.faults()).isEmpty();
    }

    @Test
    void apiTakesTheProvidersTokensAndNoOthers() throws Exception {
        String given = JsonParser.parseString(HTTP.send(
                                HttpRequest.newBuilder(URI.create(issuer + "/token"))
                                        .header("Content-Type", "application/x-www-form-urlencoded")
                                        .POST(HttpRequest.BodyPublishers.ofString(
                                                "grant_type=client_credentials&client_id=etl-job&client_secre"
                                                        + "t=job&resource=" + AUDIENCE))
                                        .build(),
                                HttpResponse.BodyHandlers.ofString())
                        .body())
                .getAsJsonObject()
                .get("access_token")
                .getAsString();
        assertThat(whoAmI(given).body()).contains("etl-job@SSO", "OPERATOR");

        JWTClaimsSet claims = SignedJWT.parse(given).getJWTClaimsSet();
        assertThat(whoAmI(signed(new JWTClaimsSet.Builder(claims), key)).statusCode())
                .isEqualTo(200);
        assertThat(List.of(
                        signed(new JWTClaimsSet.Builder(claims).issuer(issuer + "/other"), key),
                        signed(new JWTClaimsSet.Builder(claims).audience("monitor"), key),
                        signed(
                                new JWTClaimsSet.Builder(claims)
                                        .expirationTime(Date.from(Instant.now().minusSeconds(60))),
                                key),
                        signed(new JWTClaimsSet.Builder(claims), new RSAKeyGenerator(2048).generate()),
                        new PlainJWT(claims).serialize()))
                .allSatisfy(token -> assertThat(whoAmI(token).statusCode()).isEqualTo(401));
    }

    private static String signed(JWTClaimsSet.Builder claims, RSAKey with) throws JOSEException {
        SignedJWT token = new SignedJWT(
                new JWSHeader.Builder(JWSAlgorithm.RS256).keyID(key.getKeyID()).build(), claims.build());
        token.sign(new RSASSASigner(with));
        return token.serialize();
    }

    private static Page signOn(String user) {
        Page page = chromium.open(address);
        page.getByText("Sign on with SSO").click();
        page.locator("[name=login]").fill(user);
        page.keyboard().press("Enter");
        return page;
    }

    private static Outcome start(String domain, String user, String password) {
        return Command.pmcmd(Command.startAndWait(user, "sales", "wf"), "-usd", domain, "-t", "2")
                .env("INFA_DOMAINS_FILE", cluster.domainsFile())
                .env("SECRET", password)
                .run();
    }

    private static HttpResponse<String> whoAmI(String token) {
        return Command.unchecked(() -> HTTP.send(
                HttpRequest.newBuilder(URI.create("http://" + address + "/api/v1/WhoAmI"))
                        .header("Authorization", "Bearer " + token)
                        .header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofString("{}"))
                        .build(),
                HttpResponse.BodyHandlers.ofString()));
    }

    @Test
    void hubLoginEndsForGoodWithItsPasswordItsAccountOrItsUsersExpiry() {
        slapd.addUser("gus");
        slapd.member("add", "gus");
        Soap first = Soap.logIn(address, "gus", "pw-gus", CORP);
        cluster.pawl("user", "remove", "gus@CORP").run().succeeded();
        Soap second = Soap.logIn(address, "gus", "pw-gus", CORP);
        assertThat(first.call("GetAllFolders", "").text("ErrorCode")).isEqualTo("WSH_95064");
        second.call("GetAllFolders", "").done();

        slapd.set("gus", "shadowLastChange", "20000");
        await("the login to end").until(() -> second.call("GetAllFolders", "").status() == 500);
        Soap third = Soap.logIn(address, "gus", "pw-gus", CORP);
        slapd.set("gus", "shadowExpire", "100");
        await("the expiry").until(() -> third.call("GetAllFolders", "").status() == 500);
        assertThat(Soap.tryLogIn(address, "gus", "pw-gus", CORP).fault()).contains("password is wrong");
    }
}
