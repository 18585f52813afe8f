package dev.pawl.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.icegreen.greenmail.util.GreenMail;
import com.icegreen.greenmail.util.ServerSetup;
import com.sun.net.httpserver.HttpServer;
import dev.pawl.v1.Status;
import dev.pawl.wire.Mail;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import dev.pawl.wire.Webhook;
import dev.pawl.wire.Work;
import dev.pawl.worker.MailSettings.Security;
import jakarta.mail.Multipart;
import jakarta.mail.internet.MimeMessage;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class DeliveryTest extends WorkerFixture {
    @Test
    void mailGoesOutWithLoginAndAttachmentAndItsTextStaysText() throws Exception {
        GreenMail server = smtp("smtp", Security.NONE, "right");
        Files.writeString(home.resolve("rejects.csv"), "a,b\n");

        Result result = send(
                1,
                Mail.newBuilder()
                        .addTo("a@example.com; Zoë <z@example.com>")
                        .setSubject("Größe\r\nBcc: thief@example.com")
                        .setBody("fünf\n.\nsechs")
                        .addAttachments("rejects.csv"));

        assertThat(result.getError()).isEmpty();
        assertThat(server.getReceivedMessages()).hasSize(2);
        MimeMessage message = server.getReceivedMessages()[0];
        assertThat(message.getSubject()).isEqualTo("Größe Bcc: thief@example.com");
        Multipart parts = (Multipart) message.getContent();
        assertThat((String) parts.getBodyPart(0).getContent()).isEqualToNormalizingNewlines("fünf\n.\nsechs");
        assertThat(parts.getBodyPart(1).getInputStream()).hasBinaryContent("a,b\n".getBytes(UTF_8));
        assertThat(send(2, Mail.newBuilder().addTo("a@example.com\r\nBcc: b@example.com"))
                        .getError())
                .contains("is not a mail address");
        assertThat(send(3, Mail.newBuilder().addTo("a@example.com").addAttachments("gone"))
                        .getError())
                .contains("gone is not a file");
    }

    @Test
    void wrongPasswordFailsWithoutShowingIt() throws IOException {
        smtp("smtp", Security.NONE, "wrong-one");

        assertThat(send(1, Mail.newBuilder().addTo("a@example.com")).getError())
                .contains("535")
                .doesNotContain("wrong-one");
    }

    @Test
    void mailIsNotSentInTheClearWhenTheServerOffersNoTls() throws IOException {
        GreenMail server = smtp("smtp", Security.STARTTLS, "right");

        assertThat(send(1, Mail.newBuilder().addTo("a@example.com")).getError()).contains("STARTTLS");
        assertThat(server.getReceivedMessages()).isEmpty();
    }

    @Test
    void mailIsNotSentToAServerWithAnUntrustedCertificate() throws IOException {
        GreenMail server = smtp("smtps", Security.TLS, "right");

        assertThat(send(1, Mail.newBuilder().addTo("a@example.com")).getError()).contains("certif");
        assertThat(server.getReceivedMessages()).isEmpty();
    }

    @Test
    void webhookPostsJsonAndKeepsItsUrlToItself() throws IOException {
        List<String> posted = new CopyOnWriteArrayList<>();
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", exchange -> {
            posted.add(exchange.getRequestMethod() + " "
                    + new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            String path = exchange.getRequestURI().getPath();
            if (!path.equals("/silent")) {
                exchange.sendResponseHeaders(path.equals("/secret") ? 503 : 204, -1);
                exchange.close();
            }
        });
        server.start();
        closing(() -> server.stop(0));
        String url = "http://127.0.0.1:" + server.getAddress().getPort();
        node(LONG);

        assertThat(post(1, Webhook.newBuilder().setUrl(url).setBody("{\"é\":1}"))
                        .getStatus())
                .isEqualTo(Status.SUCCEEDED);
        assertThat(posted).containsExactly("POST {\"é\":1}");
        assertThat(post(2, Webhook.newBuilder().setUrl(url + "/secret")).getError())
                .contains("503")
                .doesNotContain("secret");
        assertThat(post(3, Webhook.newBuilder().setUrlEnv("HOOK")).getError())
                .contains("https://")
                .doesNotContain("secret");
        master.dispatch(
                dispatch(4, Work.newBuilder().setWebhook(Webhook.newBuilder().setUrl(url + "/silent"))));
        await().until(() -> posted.size() == 3);
        master.signal(4, Signal.Kind.KILL);
        assertThat(master.result(4).getStatus()).isEqualTo(Status.ABORTED);
    }

    private GreenMail smtp(String protocol, Security security, String password) throws IOException {
        ServerSetup setup = new ServerSetup(0, "127.0.0.1", protocol);
        setup.setServerStartupTimeout(30_000);
        GreenMail server = new GreenMail(setup);
        server.start();
        closing(server::stop);
        server.setUser("pawl@example.com", "pawl", "right");
        int port = (protocol.equals("smtp") ? server.getSmtp() : server.getSmtps()).getPort();
        mail = Optional.of(new MailSettings("127.0.0.1", port, security, "pawl", password, "pawl@example.com"));
        node(LONG);
        return server;
    }

    private Result send(long token, Mail.Builder mail) {
        return master.run(dispatch(token, Work.newBuilder().setMail(mail)));
    }

    private Result post(long token, Webhook.Builder webhook) {
        return master.run(dispatch(token, Work.newBuilder().setWebhook(webhook)));
    }
}
