package dev.pawl.powercenter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WebCallsTest {
    private final TestMapping mapping = new TestMapping("m");
    private final List<String> requests = new CopyOnWriteArrayList<>();
    private Trial trial;
    private HttpServer server;

    @BeforeEach
    void serve(@TempDir Path directory) throws IOException {
        trial = new Trial(directory);
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            String request = exchange.getRequestMethod() + " " + exchange.getRequestURI() + " "
                    + exchange.getRequestHeaders().getFirst("X-Id") + " "
                    + new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
            requests.add(request);
            exchange.sendResponseHeaders(request.contains("unknown") ? 404 : request.contains("down") ? 503 : 200, 0);
            exchange.getResponseBody().write("<r:rate a='1'>1 &lt; 2</r:rate>".getBytes(StandardCharsets.UTF_8));
            exchange.close();
        });
        server.start();
        mapping.file("in", "city string(9)");
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    private String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/rates";
    }

    @Test
    void rowThatTheServerRefusesIsRejectedAndAServerThatIsDownFailsTheSession() throws IOException {
        mapping.add(
                        "Custom Transformation",
                        "WEB",
                        "city string(9) < SQ_in.city ~ PORTTYPE=INPUT",
                        "X_Id string(9) < SQ_in.city ~ PORTTYPE=INPUT ~ GROUP=HEADER",
                        "HTTPOUT text(7)",
                        "@HTTP Method=GET",
                        "@Base URL=" + url())
                .with("TEMPLATENAME=HTTP Transformation");
        mapping.output("out", "answer string(99) < WEB.HTTPOUT");
        trial.write("in.txt", "a b&c", "unknown");
        trial.run(mapping.objects);

        assertThat(requests).containsExactly("GET /rates?city=a%20b%26c a b&c ", "GET /rates?city=unknown unknown ");
        assertThat(trial.read("out.out")).containsExactly("<r:rate");
        assertThat(trial.rejected()).isOne();
        trial.write("in.txt", "down");
        assertThatThrownBy(() -> trial.run(mapping.objects)).hasMessageContaining("gave 503");
    }

    @Test
    void webServiceGetsItsPortsAsElements() throws IOException {
        mapping.add(
                        "Custom Transformation",
                        "WS",
                        "tns_city string(9) < SQ_in.city ~ PORTTYPE=INPUT",
                        "tns_rate string(9)",
                        "@Operation Name=GetRate",
                        "@Namespace=urn:rates",
                        "@End Point URL=" + url())
                .with("TEMPLATENAME=Web Services Consumer");
        mapping.output("out", "rate string(9) < WS.tns_rate");
        trial.write("in.txt", "<a>");
        trial.run(mapping.objects);

        assertThat(requests)
                .singleElement()
                .asString()
                .startsWith("POST")
                .contains("<GetRate xmlns=\"urn:rates\"><city>&lt;a&gt;</city></GetRate>");
        assertThat(trial.read("out.out")).containsExactly("1 < 2");
    }
}
