package dev.pawl.client.pmcmd;

import dev.pawl.api.CodePages;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The arguments and variables of a script that is written in a code page. The JVM has read them as UTF-8, and lost the
 * bytes that are not, so those are taken from the system again.
 */
record TypedText(Map<String, String> given) {
    static final String VARIABLE = "INFA_CODEPAGENAME";
    private static final String LOST = "\uFFFD";

    static Optional<Charset> codePage(Map<String, String> environment) {
        return FoundService.variable(environment, VARIABLE).flatMap(CodePages::named);
    }

    List<String> arguments(String[] arguments) throws IOException {
        List<String> raw = String.join("", arguments).contains(LOST) ? raw("cmdline") : List.of();
        return raw.size() < arguments.length
                ? List.of(arguments)
                : raw.subList(raw.size() - arguments.length, raw.size());
    }

    Map<String, String> environment() throws IOException {
        Map<String, String> environment = new HashMap<>(given);
        for (String entry : given.toString().contains(LOST) ? raw("environ") : List.<String>of()) {
            String[] parts = entry.split("=", 2);
            environment.computeIfPresent(parts[0], (name, value) -> value.contains(LOST) ? parts[1] : value);
        }
        return environment;
    }

    private List<String> raw(String name) throws IOException {
        Path file = Path.of("/proc/self", name);
        if (codePage(given).isEmpty() || !Files.exists(file)) {
            return List.of();
        }
        String[] texts = new String(Files.readAllBytes(file), codePage(given).orElseThrow()).split("\0", -1);
        return List.of(texts).subList(0, texts.length - 1);
    }
}
