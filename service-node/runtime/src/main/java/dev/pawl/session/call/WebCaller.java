package dev.pawl.session.call;

import com.google.common.base.Ascii;
import com.google.common.net.MediaType;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.ErrorClass;
import dev.pawl.spi.Place;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.Value;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;

/** Sends an HTTP request for a row. It follows no redirect, so a row's headers reach only the server that it names. */
final class WebCaller implements Caller {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final int MOST_BYTES = 16 << 20;
    private static final int FIRST_ERROR = 300;

    private static final Set<Integer> ABOUT_ROW = Set.of(400, 404, 409, 410, 422);

    private final SessionContext context;
    private final String method;
    private final Place place;
    private boolean refusedRow;

    WebCaller(SessionContext context, String method, Place place) {
        this.context = context;
        this.method = method;
        this.place = place;
    }

    /** Apart, so that only a session with such a step starts the client's thread. */
    private static final class Shared {
        static final HttpClient CLIENT = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .connectTimeout(PATIENCE)
                .build();
    }

    @Override
    public List<String> reads(List<String> columns) {
        return Stream.concat(
                        Stream.of("url"), Stream.of("body", "headers").filter(name -> Field.find(columns, name) >= 0))
                .toList();
    }

    @Override
    public List<List<Optional<String>>> answer(Map<String, Value> row) {
        Function<String, Optional<String>> text =
                name -> Optional.ofNullable(row.get(name)).map(Value::text);
        HttpRequest.Builder request;
        try {
            request = HttpRequest.newBuilder(URI.create(text.apply("url").orElse("")))
                    .timeout(PATIENCE)
                    .method(
                            method,
                            text.apply("body")
                                    .map(HttpRequest.BodyPublishers::ofString)
                                    .orElse(HttpRequest.BodyPublishers.noBody()));
            JsonParser.parseString(text.apply("headers").orElse("{}"))
                    .getAsJsonObject()
                    .asMap()
                    .forEach((name, value) -> {
                        if (!value.isJsonNull()) {
                            request.header(name, value.getAsString());
                        }
                    });
        } catch (IllegalArgumentException
                | IllegalStateException
                | UnsupportedOperationException
                | JsonParseException e) {
            throw new SessionException(
                    place + ": a row's url or headers are not valid; put values into a URL with url_encode");
        }
        HttpRequest built = request.build();
        refusedRow = false;
        String failed = place + ": " + method + " to " + built.uri().getHost();
        try {
            HttpResponse<InputStream> response = Shared.CLIENT.send(built, HttpResponse.BodyHandlers.ofInputStream());
            String body = body(response, failed);
            if (response.statusCode() >= FIRST_ERROR) {
                refusedRow = ABOUT_ROW.contains(response.statusCode());
                throw new SessionException(
                        ErrorClass.EXTERNAL,
                        failed + " gave " + response.statusCode() + ": " + Ascii.truncate(body, 200, "..."));
            }
            return List.of(List.of(Optional.of(Integer.toString(response.statusCode())), Optional.of(body)));
        } catch (IOException | InterruptedException e) {
            context.checkStop();
            throw new SessionException(ErrorClass.EXTERNAL, failed + " failed: " + e);
        }
    }

    @Override
    public boolean isAboutRow(SessionException failure) {
        return refusedRow;
    }

    private static String body(HttpResponse<InputStream> response, String failed) throws IOException {
        try (InputStream in = response.body()) {
            Future<?> limit = CompletableFuture.runAsync(
                    () -> IOUtils.closeQuietly(in),
                    CompletableFuture.delayedExecutor(PATIENCE.toSeconds(), TimeUnit.SECONDS));
            byte[] bytes = in.readNBytes(MOST_BYTES + 1);
            limit.cancel(false);
            if (bytes.length > MOST_BYTES) {
                throw new SessionException(failed + " gave more than the limit of " + (MOST_BYTES >> 20) + " MiB");
            }
            return MediaType.parse(response.headers().firstValue("Content-Type").orElse("text/plain"))
                    .charset()
                    .or(StandardCharsets.UTF_8)
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString();
        } catch (IllegalArgumentException e) {
            throw new IOException("its Content-Type is not valid", e);
        }
    }
}
