package dev.pawl.operator;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.HostAndPort;
import com.google.protobuf.ByteString;
import dev.pawl.api.Refusal;
import dev.pawl.harness.TestCluster;
import dev.pawl.v1.CreateTokenRequest;
import dev.pawl.v1.ListAuditRequest;
import dev.pawl.v1.ParameterFile;
import dev.pawl.v1.ReadLogRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Status;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A node with a fifth of its usual heap refuses each request that is past a limit, and goes on. */
class RequestLimitsTest {
    @RegisterExtension
    static final TestCluster CLUSTER = new TestCluster();

    private static long pid;

    @BeforeAll
    static void start() {
        CLUSTER.env("PAWL_JAVA_OPTS", "-Xmx400m").start(1).deploy("f", Map.of("wf.yaml", """
                workflow: wf
                parameters: {TEXT: {type: string, default: x}}
                tasks: {a: {command: 'yes | head -c 3000000; echo; head -c 9000 /dev/zero | tr "\\0" x; exit 1'}}
                """));
        pid = CLUSTER.pid("node1");
    }

    @AfterEach
    void nodeStillServes() {
        assertThat(CLUSTER.client().getCluster().getEpoch()).isOne();
        assertThat(CLUSTER.pid("node1")).isEqualTo(pid);
    }

    static Stream<Arguments> starts() {
        return Stream.of(
                start("too large", request -> request.putParameters("TEXT", "x".repeat(65 << 20))),
                start("100000", request -> request.putParameters("TEXT", "x".repeat(20 << 20))),
                start("the limit is 240", request -> request.setInstance("x".repeat(20 << 20))),
                start("the limit is 240", request -> request.setRequestId("x".repeat(20 << 20))),
                start(
                        "8 MiB",
                        request -> request.setParameterFile(ParameterFile.newBuilder()
                                .setPath("p")
                                .setContent(ByteString.copyFrom(new byte[20 << 20])))));
    }

    @ParameterizedTest(name = "{index}: {0}")
    @MethodSource("starts")
    void startPastALimitIsRefusedBriefly(String message, Consumer<StartRunRequest.Builder> excess) throws IOException {
        StartRunRequest.Builder request = StartRunRequest.newBuilder().setWorkflow("f/wf");
        excess.accept(request);

        assertThatThrownBy(() -> CLUSTER.client().startRun(request.build()))
                .isInstanceOf(Refusal.class)
                .satisfies(refusal ->
                        assertThat(refusal.getMessage()).hasSizeLessThan(1000).contains(message));
        assertThat(CLUSTER.client()
                        .listAudit(ListAuditRequest.getDefaultInstance())
                        .getSerializedSize())
                .isLessThan(100_000);
    }

    @ParameterizedTest
    @CsvSource({"' ', 68000000, 64 MiB", "'1,', 30000000, 100000 values"})
    void httpBodyPastALimitIsRefused(String repeated, int times, String message) throws Exception {
        HttpResponse<String> answer = HttpClient.newHttpClient()
                .send(
                        HttpRequest.newBuilder(URI.create(
                                        "http://" + CLUSTER.process("node1").httpAddress() + "/api/v1/ListRuns"))
                                .header(
                                        "Authorization",
                                        CLUSTER.profile().login().header())
                                .POST(HttpRequest.BodyPublishers.ofString("{\"statuses\": [" + repeated.repeat(times)))
                                .build(),
                        HttpResponse.BodyHandlers.ofString());

        assertThat(answer.statusCode()).isEqualTo(413);
        assertThat(answer.body()).contains(message);
    }

    /** As most clients do, it sends all before it reads. */
    @Test
    void bodyFarPastTheLimitGetsItsAnswerAndNoReset() throws IOException {
        HostAndPort node = HostAndPort.fromString(CLUSTER.process("node1").httpAddress());
        byte[] body = new byte[150 << 20];
        try (Socket socket = new Socket(node.getHost(), node.getPort())) {
            socket.getOutputStream()
                    .write(("POST /api/v1/ListRuns HTTP/1.1\r\nHost: %s\r\nAuthorization:"
                                    + " %s\r\nContent-Length: %d\r\n\r\n")
                            .formatted(node, CLUSTER.profile().login().header(), body.length)
                            .getBytes(US_ASCII));
            socket.getOutputStream().write(body);

            assertThat(new String(socket.getInputStream().readNBytes(12), US_ASCII))
                    .isEqualTo("HTTP/1.1 413");
        }
    }

    @Test
    void errorsPagesAndTokensAreKeptToTheirLimits() {
        Run run = CLUSTER.client().await(CLUSTER.startRun("f/wf"));
        assertThat(run.getStatus()).isEqualTo(Status.FAILED);
        assertThat(run.getTasks(0).getError()).hasSizeLessThan(4010);
        ReadLogRequest all = ReadLogRequest.newBuilder()
                .setRunId(run.getId())
                .setLogId(run.getTasks(0).getAttempts(0).getLogId())
                .setMaxBytes(Integer.MAX_VALUE)
                .build();
        assertThat(CLUSTER.client().readLog(all).getText()).hasSizeBetween(1 << 19, 1 << 20);

        assertThatThrownBy(() -> IntStream.rangeClosed(0, 100)
                        .forEach(number -> CLUSTER.client()
                                .createToken(CreateTokenRequest.newBuilder()
                                        .setName("t" + number)
                                        .build())))
                .hasMessageContaining("at most 100 tokens");
    }

    private static Arguments start(String message, Consumer<StartRunRequest.Builder> excess) {
        return Arguments.of(message, excess);
    }
}
