package dev.pawl.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pawl.wire.Webhook;
import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Posts JSON. A webhook's URL is often its only credential, so messages name no more of it than the host. */
final class Webhooks {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(30);

    private Webhooks() {}

    /** Returns a line for the log. */
    static String post(Webhook webhook, Map<String, String> environment) throws IOException {
        URI url = url(webhook, environment);
        String name = "the webhook at " + url.getHost();
        HttpURLConnection connection = (HttpURLConnection) url.toURL().openConnection();
        int status;
        try {
            byte[] body = webhook.getBody().getBytes(UTF_8);
            connection.setConnectTimeout((int) CONNECT_TIMEOUT.toMillis());
            connection.setReadTimeout((int) ANSWER_TIMEOUT.toMillis());
            connection.setInstanceFollowRedirects(false);
            connection.setRequestProperty("Content-Type", "application/json");
            if (environment.containsKey(webhook.getTokenEnv())) {
                connection.setRequestProperty("Authorization", "Bearer " + environment.get(webhook.getTokenEnv()));
            }
            connection.setFixedLengthStreamingMode(body.length);
            connection.setDoOutput(true);
            try (OutputStream out = connection.getOutputStream()) {
                out.write(body);
            }
            status = connection.getResponseCode();
        } catch (IOException e) {
            throw new IOException(name + " did not answer: " + e.getClass().getSimpleName() + ": "
                    + String.valueOf(e.getMessage()).replace(url.toString(), url.getHost()));
        } finally {
            connection.disconnect();
        }
        if (status / 100 != 2) {
            throw new IOException(name + " answered with HTTP status " + status);
        }
        return "Posted to " + name + ": HTTP status " + status;
    }

    private static URI url(Webhook webhook, Map<String, String> environment) throws IOException {
        String text = webhook.getUrlEnv().isEmpty() ? webhook.getUrl() : environment.get(webhook.getUrlEnv());
        if (text == null) {
            throw new IOException("the webhook's URL should be in " + webhook.getUrlEnv()
                    + ", but the node's environment has no such variable");
        }
        try {
            URI url = new URI(text.strip());
            if (url.getHost() != null && List.of("http", "https").contains(String.valueOf(url.getScheme()))) {
                return url;
            }
        } catch (URISyntaxException e) {
            // Its message would give the URL away.
        }
        throw new IOException("the webhook's URL is not of the form https://host/path");
    }
}
