package dev.pawl.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.protobuf.Message;
import com.sun.net.httpserver.HttpExchange;
import dev.pawl.api.Refusal;
import dev.pawl.client.Json;
import dev.pawl.client.Wire;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.zip.GZIPOutputStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One HTTP request, and the ways to answer it. */
final class HttpCall {
    static final String TEXT = "text/plain; charset=utf-8";

    private static final Logger LOG = LoggerFactory.getLogger(HttpCall.class);
    private static final String JSON = "application/json";
    private static final int WORTH_COMPRESSING = 16 << 10;
    private static final Map<String, String> ON_EVERY_ANSWER = Map.of(
            "Content-Security-Policy",
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
                    + " base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
            "X-Content-Type-Options",
            "nosniff",
            "Referrer-Policy",
            "same-origin",
            "Cross-Origin-Resource-Policy",
            "same-origin",
            "Cache-Control",
            "no-store");

    private final HttpExchange exchange;
    private final Executor threads;

    HttpCall(HttpExchange exchange, Executor threads) {
        this.exchange = exchange;
        this.threads = threads;
        ON_EVERY_ANSWER.forEach(this::setHeader);
    }

    String method() {
        return exchange.getRequestMethod();
    }

    String path() {
        return String.valueOf(exchange.getRequestURI().getPath());
    }

    String address() {
        return exchange.getRemoteAddress().getAddress().getHostAddress();
    }

    Map<String, String> query() {
        Map<String, String> query = new HashMap<>();
        for (String pair : Splitter.on('&')
                .split(Strings.nullToEmpty(exchange.getRequestURI().getRawQuery()))) {
            String[] parts = pair.split("=", 2);
            query.putIfAbsent(Tokens.unescaped(parts[0]), parts.length < 2 ? "" : Tokens.unescaped(parts[1]));
        }
        return query;
    }

    InputStream bytes() {
        return exchange.getRequestBody();
    }

    void addCookie(String cookie) {
        exchange.getResponseHeaders().add("Set-Cookie", cookie);
    }

    void redirect(String url) {
        setHeader("Location", url);
        send(303, TEXT, "");
    }

    Optional<String> header(String name) {
        return Optional.ofNullable(exchange.getRequestHeaders().getFirst(name));
    }

    void setHeader(String name, String value) {
        exchange.getResponseHeaders().set(name, value);
    }

    String body() {
        try {
            byte[] bytes = exchange.getRequestBody().readNBytes(Wire.MAX_MESSAGE_BYTES + 1);
            if (bytes.length > Wire.MAX_MESSAGE_BYTES) {
                throw new Refusal(
                        Reason.LIMIT_EXCEEDED, "a request has at most " + (Wire.MAX_MESSAGE_BYTES >> 20) + " MiB");
            }
            return new String(bytes, UTF_8);
        } catch (IOException e) {
            throw new Refusal(Reason.BAD_REQUEST, "the request's body was cut short");
        }
    }

    /** No thread is held while the answer is awaited. */
    void answer(CompletableFuture<Message> answer) {
        answer.whenCompleteAsync(
                (message, failure) -> {
                    if (failure == null) {
                        send(200, JSON, Json.compact(message) + "\n");
                    } else {
                        fail(failure);
                    }
                },
                threads);
    }

    void fail(Throwable failure) {
        Optional<Refusal> refusal = Futures.refusal(failure);
        if (refusal.isEmpty()) {
            setHeader("Retry-After", "1");
            error(503, "UNAVAILABLE", Futures.outage(failure));
            return;
        }
        Reason reason = refusal.get().reason();
        // The challenge would make a browser put its own dialog over the monitor's form.
        if (reason == Reason.UNAUTHENTICATED && header("X-Requested-With").isEmpty()) {
            setHeader("WWW-Authenticate", "Basic realm=\"Pawl\", charset=\"UTF-8\"");
        }
        error(status(reason), reason.name(), refusal.get().getMessage());
    }

    void error(int status, String reason, String message) {
        send(status, JSON, Json.error(reason, message) + "\n");
    }

    void send(int status, String type, String body) {
        send(status, type, body.getBytes(UTF_8));
    }

    void send(int status, String type, byte[] body) {
        setHeader("Content-Type", type);
        boolean empty = body.length == 0 || method().equals("HEAD");
        boolean compress = !empty
                && body.length > WORTH_COMPRESSING
                && header("Accept-Encoding").orElse("").contains("gzip");
        if (compress) {
            setHeader("Content-Encoding", "gzip");
        }
        try (exchange) {
            exchange.sendResponseHeaders(status, empty ? -1 : compress ? 0 : body.length);
            if (!empty) {
                try (OutputStream output =
                        compress ? new GZIPOutputStream(exchange.getResponseBody()) : exchange.getResponseBody()) {
                    output.write(body);
                }
            }
        } catch (IOException e) {
            LOG.debug("{} hung up", address(), e);
        }
    }

    /** Begins a text file of unknown length. Closing the stream says that it is whole. */
    OutputStream download(String fileName) throws IOException {
        setHeader("Content-Type", TEXT);
        setHeader("Content-Disposition", "attachment; filename=\"" + fileName + "\"");
        exchange.sendResponseHeaders(200, 0);
        return exchange.getResponseBody();
    }

    boolean hasBegunAnswer() {
        return exchange.getResponseCode() > 0;
    }

    private static int status(Reason reason) {
        return switch (reason) {
            case BAD_REQUEST, PARAMETER_FILE_MISSING, PARAMETER_MISSING -> 400;
            case UNAUTHENTICATED -> 401;
            case NOT_PERMITTED -> 403;
            case NOT_FOUND -> 404;
            case START_REFUSED, WRONG_STATE -> 409;
            case LIMIT_EXCEEDED -> 413;
            case INTERNAL_FAULT, REASON_UNSPECIFIED, UNRECOGNIZED -> 500;
        };
    }
}
