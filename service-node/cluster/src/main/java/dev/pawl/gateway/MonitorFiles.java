package dev.pawl.gateway;

import com.google.common.hash.Hashing;
import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Serves the monitor's own files from the class path. They hold no data, so they need no login. */
final class MonitorFiles {
    private static final Pattern NAME = Pattern.compile("(?:/[a-z-]+)+\\.(html|css|js|svg)");
    private static final Map<String, String> TYPES = Map.of(
            "html", "text/html; charset=utf-8",
            "css", "text/css; charset=utf-8",
            "js", "text/javascript; charset=utf-8",
            "svg", "image/svg+xml");

    private MonitorFiles() {}

    static void serve(HttpCall call) throws IOException {
        Matcher name = NAME.matcher(call.path().equals("/") ? "/index.html" : call.path());
        try (InputStream input =
                name.matches() ? MonitorFiles.class.getResourceAsStream("/monitor" + name.group()) : null) {
            if (input == null) {
                throw new Refusal(Reason.NOT_FOUND, "there is no such page; the monitor is at /");
            }
            byte[] content = input.readAllBytes();
            String tag = "W/\"" + Hashing.murmur3_128().hashBytes(content) + "\"";
            boolean cached = call.header("If-None-Match").filter(tag::equals).isPresent();
            call.setHeader("Cache-Control", "no-cache");
            call.setHeader("ETag", tag);
            call.send(cached ? 304 : 200, TYPES.getOrDefault(name.group(1), ""), cached ? new byte[0] : content);
        }
    }
}
