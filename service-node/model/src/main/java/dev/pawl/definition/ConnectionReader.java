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
                StoredPasswords.source(fields),
                fields.list("on-connect", each -> onConnect(each, address)),
                fields.find("retry-period").map(Yaml::duration).orElse(DEFAULT_RETRY_PERIOD),
                fields.find("max-sessions")
                        .map(each -> each.integer(1, 100_000))
                        .orElse(0),
                fields.text("chosen-by"),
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

    /** The faults of a connection to a location or a stream that its connector finds. */
    List<String> faults(Endpoint connection) {
        if (connection.isDatabase()) {
            return connection.options().values().keySet().stream()
                    .map(key -> key + " has no effect on a database connection; its driver's settings go into the URL"
                            + " or properties")
                    .toList();
        }
        return connectors.connector(connection).stream()
                .flatMap(connector -> Stream.concat(
                        connection.options().values().keySet().stream()
                                .filter(key -> connector.connectionKeys().stream()
                                        .noneMatch(own -> own.name().equals(key)))
                                .map(key -> key + " has no effect on a " + connector.name() + " connection; remove it"),
                        connector.faults(connection).stream()))
                .toList();
    }
}
