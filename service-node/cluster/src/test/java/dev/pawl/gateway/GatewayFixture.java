package dev.pawl.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import dev.pawl.v1.StartRunRequest;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a cluster of its own. */
abstract class GatewayFixture {
    @TempDir
    Path directory;

    FakeCluster cluster;

    @BeforeEach
    void makeCluster() throws IOException {
        cluster = new FakeCluster(directory);
    }

    @AfterEach
    void closeCluster() throws Exception {
        cluster.close();
    }

    static Reason refusalOf(ThrowingCallable call) {
        Refusal refusal = catchThrowableOfType(Refusal.class, call);
        assertThat(refusal).as("a refusal").isNotNull();
        return refusal.reason();
    }

    static StartRunRequest start(String workflow) {
        return StartRunRequest.newBuilder().setWorkflow(workflow).build();
    }

    HttpResponse<String> http(String node, String method, String path, String body, String... headers)
            throws Exception {
        HttpRequest.Builder request = HttpRequest.newBuilder(
                        URI.create("http://127.0.0.1:" + cluster.gateway(node).httpPort() + path))
                .method(method, HttpRequest.BodyPublishers.ofString(body));
        if (headers.length > 0) {
            request.headers(headers);
        }
        return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
}
