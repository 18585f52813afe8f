package dev.pawl.definition;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Key;
import dev.pawl.spi.Sql;
import dev.pawl.spi.registry.Connectors;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads connections.yaml.  */
record ConnectionReader(Connectors connectors) {
    private static final Duration DEFAULT_RETRY_PERIOD = Duration.ofSeconds(180);
    private static final String[] PASSWORD_KEYS = {"password-env", "password-file", "password-command"};

    List<Endpoint> read(Yaml root) {
        return root.fields(
                Definitions.CONNECTIONS_FILE,
                file -> file.require("connections").entries().stream()
                        .map(entry ->
                                entry.fields("a connection", fields -> connection(entry.name(entry.key()), fields)))
                        .toList());
    }

    private Endpoint connection(String name, Fields fields) {
        Yaml address = fields.oneOf(Stream.concat(
                        Stream.of(Endpoint.URL),
                        connectors.addressKeys().stream().map(Key::name))
                .toArray(String[]::new));
        connectors.addressKeys().stream()
                .filter(key -> key.name().equals(address.key()))
                .forEach(key -> key.check(address));
        if (StoredPasswords.isIn(address.text())) {
            address.error("the URL of " + name + " holds a password, which would be stored with the folder"
                    + StoredPasswords.MEND);
        } else if (address.key().equals("url") && !address.text().startsWith("jdbc:")) {
            address.error("url must be a JDBC URL, such as jdbc:postgresql://host/database");
        }
        fields.refuse("password", given -> "a password here would be stored with the folder" + StoredPasswords.MEND);
        if (Stream.of(PASSWORD_KEYS).filter(fields::has).count() > 1) {
            fields.oneOf(PASSWORD_KEYS);
        }
        Optional<Yaml> prefix = fields.find("recovery-prefix");
        prefix.filter(each -> !each.text().matches("[A-Za-z]\\w{0,15}"))
                .ifPresent(each -> each.error("recovery-prefix is up to 16 letters, digits and _, such as PAWL_"));
        return new Endpoint(
                name,
                address.key(),
                address.text(),
                fields.options(connectors.connectionKeys()),
                fields.find("dialect")
                        .map(each -> each.oneOf(connectors.dialectNames()))
                        .orElse(null),
                fields.find("properties").map(Yaml::settings).orElse(Map.of()),
                fields.text("user"),
                fields.text("password-env"),
                fields.text("password-file"),
                fields.text("password-command"),
                fields.list("on-connect", each -> onConnect(each, address)),
                fields.find("retry-period").map(Yaml::duration).orElse(DEFAULT_RETRY_PERIOD),
                prefix.map(Yaml::text).orElse("PM_"),
                fields.place());
    }

    private static Sql onConnect(Yaml statement, Yaml address) {
        Sql sql = statement.sql();
        if (!address.key().equals("url")) {
            statement.error("on-connect is for a database");
        } else if (Sql.PART.matcher(sql.text()).results().anyMatch(part -> part.group(1) != null)) {
            statement.error("on-connect serves every workflow, so it takes no $$NAME; set that in a pre-sql");
        }
        return sql;
    }
}
