package dev.pawl.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import dev.pawl.v1.StartRunRequest;
import java.net.http.HttpResponse;
import java.util.List;
import org.junit.jupiter.api.Test;

class HttpTest extends GatewayFixture {
    @Test
    void bridgeTakesJsonAndNamesWhatIsWrongWithIt() throws Exception {
        cluster.start("a", "b");
        HttpResponse<String> started =
                post("StartRun", "{\"workflow\": \"sales/wf\", \"parameters\": {\"CITY\": \"K\u00f6ln\"}}");
        assertThat(JsonParser.parseString(started.body())
                        .getAsJsonObject()
                        .get("status")
                        .getAsString())
                .isEqualTo("SUCCEEDED");
        assertThat(((StartRunRequest) cluster.received.get(0).request()).getParametersMap())
                .containsEntry("CITY", "K\u00f6ln");

        assertThat(post("StartRun", "{\"workflw\": 1}").body()).contains("BAD_REQUEST", "workflw");
        for (String body : List.of("workflow=a", "[1]", "{\"runId\": \"x\"}", "{\"task\":" + "[".repeat(100_000))) {
            assertThat(post("GetRun", body)).satisfies(answer -> {
                assertThat(answer.statusCode()).isEqualTo(400);
                assertThat(answer.body()).doesNotContain("Exception").hasSizeLessThan(500);
            });
        }
        assertThat(post("Launch", "").statusCode()).isEqualTo(404);
        assertThat(http("b", "GET", "/api/v1/StartRun", "").statusCode()).isEqualTo(405);
        assertThat(http("b", "GET", "/metrics", "").statusCode()).isEqualTo(401);
    }

    @Test
    void cookieWorksOnEveryNodeAndForNoOtherSiteUntilLogoutOrExpiry() throws Exception {
        cluster.start("a", "b");
        String cookie = logIn();
        assertThat(whoAmI("Cookie", "other=1; " + cookie)).isEqualTo(200);
        assertThat(whoAmI("Cookie", cookie, "Sec-Fetch-Site", "same-origin")).isEqualTo(200);
        assertThat(whoAmI("Cookie", cookie, "Sec-Fetch-Site", "same-site")).isEqualTo(403);
        assertThat(whoAmI("Cookie", cookie, "Origin", "http://127.0.0.1:1")).isEqualTo(403);
        assertThat(whoAmI("Authorization", "Bearer " + cookie.split("=")[1])).isEqualTo(401);

        String second = logIn();
        http("a", "POST", "/logout", "", "Cookie", cookie);
        assertThat(whoAmI("Cookie", cookie)).isEqualTo(401);
        assertThat(whoAmI("Cookie", second)).isEqualTo(200);
        cluster.clockAhead = Authenticator.LOGIN_LIFETIME;
        assertThat(whoAmI("Cookie", second)).isEqualTo(401);
    }

    @Test
    void monitorIsServedUnderAStrictPolicyAndNothingElseIs() throws Exception {
        cluster.start("a");
        HttpResponse<String> page = http("a", "GET", "/", "");
        assertThat(page.body()).contains("<title>Pawl</title>");
        assertThat(page.headers().firstValue("Content-Security-Policy").orElseThrow())
                .contains("default-src 'none'")
                .doesNotContain("unsafe");
        assertThat(http(
                                "a",
                                "GET",
                                "/",
                                "",
                                "If-None-Match",
                                page.headers().firstValue("ETag").orElseThrow())
                        .statusCode())
                .isEqualTo(304);
        assertThat(http("a", "GET", "/%2e%2e/monitor/app.js", "").statusCode()).isEqualTo(404);
    }

    private String logIn() throws Exception {
        String header = http("a", "POST", "/login", "", "Authorization", cluster.administrator.header())
                .headers()
                .firstValue("Set-Cookie")
                .orElseThrow();
        assertThat(header).contains("HttpOnly", "SameSite=Strict");
        return header.split(";")[0];
    }

    private int whoAmI(String... headers) throws Exception {
        return http("b", "POST", "/api/v1/WhoAmI", "", headers).statusCode();
    }

    private HttpResponse<String> post(String rpc, String body) throws Exception {
        return http("b", "POST", "/api/v1/" + rpc, body, "Authorization", cluster.administrator.header());
    }
}
