package dev.pawl.logins;

import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.Tag;
import org.snakeyaml.engine.v2.schema.FailsafeSchema;

/** The file of the setting logins-file: each security domain by its name. */
public record LoginsFile(Path file) {
    /** @param trust gives what trusts the authorities of a file; or, for null, those that Java does */
    public List<SecurityDomain> domains(Function<@Nullable Path, SSLContext> trust) {
        return entries().stream()
                .map(keys -> {
                    SSLContext tls = trust.apply(keys.path("ca-file").orElse(null));
                    SecurityDomain domain =
                            keys.find("issuer").isPresent() ? new OpenIdDomain(keys, tls) : new LdapDomain(keys, tls);
                    keys.refuseOthers();
                    return domain;
                })
                .toList();
    }

    public List<Path> secretFiles() {
        return entries().stream()
                .flatMap(keys ->
                        Stream.of("bind-password-file", "client-secret-file").flatMap(key -> keys.path(key).stream()))
                .toList();
    }

    private List<DomainKeys> entries() {
        Load load = new Load(LoadSettings.builder()
                .setSchema(new FailsafeSchema())
                .setTagConstructors(Map.of(Tag.NULL, empty -> ""))
                .build());
        try {
            List<DomainKeys> entries = new ArrayList<>();
            Object root = load.loadFromString(Files.readString(file));
            for (Map.Entry<?, ?> each : (root instanceof Map<?, ?> map ? map : Map.of("", "")).entrySet()) {
                String name = each.getKey().toString();
                if (!(each.getValue() instanceof Map<?, ?> keys)
                        || !name.matches("(?i)(?!native$)[\\w.-]{1,63}")
                        || entries.stream().anyMatch(other -> other.name().equalsIgnoreCase(name))) {
                    throw new Refusal(
                            Reason.BAD_REQUEST,
                            file
                                    + ": give each security domain a name of its own, other than Native, with its keys"
                                    + " below it");
                }
                entries.add(new DomainKeys(file, name, keys));
            }
            return entries;
        } catch (IOException e) {
            throw Refusal.unreadable(file, e);
        } catch (YamlEngineException e) {
            throw new Refusal(Reason.BAD_REQUEST, file + " is not valid YAML: " + e.getMessage());
        }
    }
}
