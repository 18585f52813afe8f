package dev.pawl.logins;

import dev.pawl.api.Grants;
import dev.pawl.api.Refusal;
import dev.pawl.v1.Grant;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The keys of one security domain in the logins file. */
final class DomainKeys {
    private final Path file;
    private final String name;
    private final Map<?, ?> keys;
    private final Set<String> known = new TreeSet<>();

    DomainKeys(Path file, String name, Map<?, ?> keys) {
        this.file = file;
        this.name = name;
        this.keys = keys;
    }

    String name() {
        return name;
    }

    Optional<String> find(String key) {
        List<String> values = list(key);
        if (values.size() > 1) {
            throw fault(key + " takes one value");
        }
        return values.stream().findFirst();
    }

    String require(String key) {
        return find(key).orElseThrow(() -> fault("it needs " + key));
    }

    List<String> list(String key) {
        known.add(key);
        return texts(keys.get(key));
    }

    Optional<Path> path(String key) {
        return find(key).map(file::resolveSibling);
    }

    Optional<String> secret(String key) {
        return path(key).map(path -> {
            try {
                return Files.readString(path).strip();
            } catch (IOException e) {
                throw fault(Refusal.unreadable(path, e).getMessage());
            }
        });
    }

    /** Seconds, minutes or hours, of at most 12 hours. */
    Duration duration(String key, String otherwise) {
        String text = find(key).orElse(otherwise);
        return Optional.of(text)
                .filter(each -> each.matches("[1-9]\\d{0,4}[smh]"))
                .map(each -> Duration.parse("PT" + each))
                .filter(time -> time.compareTo(Duration.ofHours(12)) <= 0)
                .orElseThrow(() -> fault(key + " must be a time from 1s to 12h"));
    }

    /** The roles of each group, by the form in which groups are compared. */
    Map<String, List<Grant>> roles(UnaryOperator<String> group) {
        known.add("roles");
        if (!(keys.get("roles") instanceof Map<?, ?> roles)) {
            throw fault("it needs roles, a map from each group to its roles");
        }
        Map<String, List<Grant>> grants = new HashMap<>();
        roles.forEach((written, given) -> texts(given)
                .forEach(role -> grants.computeIfAbsent(group.apply(written.toString()), none -> new ArrayList<>())
                        .add(Grants.parse(role))));
        return grants;
    }

    void refuseOthers() {
        keys.keySet().stream()
                .filter(key -> !known.contains(key.toString()))
                .findFirst()
                .ifPresent(key -> {
                    throw fault("there is no key " + key + "; choose from " + String.join(", ", known));
                });
    }

    Refusal fault(String message) {
        return new Refusal(Reason.BAD_REQUEST, file + ", " + name + ": " + message);
    }

    private static List<String> texts(@Nullable Object value) {
        return (value instanceof List<?> list ? list.stream() : Stream.ofNullable(value))
                .map(each -> each.toString().strip())
                .filter(text -> !text.isEmpty())
                .toList();
    }
}
