package dev.pawl.definition;

import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads connections.yaml. The file is stored and shown, so a password in it is refused, and is never quoted. */
final class ConnectionReader {
    private static final Duration DEFAULT_RETRY_PERIOD = Duration.ofSeconds(180);
    private static final String[] PASSWORD_KEYS = {"password-env", "password-file", "password-command"};
    private static final String MEND = "; name it with password-env, password-file or password-command";
    private static final Pattern SECRET_KEY = Pattern.compile("(?i).*(password|passwd|pwd|credentials|secret)\\d?");
    /** As a URL's parameter, as user:password@host, and as Oracle's user/password@host. */
    private static final Pattern SECRET_IN_URL = Pattern.compile(
            "(?i)(password|passwd|pwd)\\d?\\s*=|://[^/@;?:]*:[^/@;?]*@|^jdbc:oracle:\\w+:[^@/]+/[^@]+@");

    private ConnectionReader() {}

    static List<Connection> read(Yaml root) {
        return root.fields(
                Definitions.CONNECTIONS_FILE,
                file -> file.require("connections").entries().stream()
                        .map(entry ->
                                entry.fields("a connection", fields -> connection(entry.name(entry.key()), fields)))
                        .toList());
    }

    private static Connection connection(String name, Fields fields) {
        Yaml address = fields.oneOf("url", "jms", "factory");
        if (SECRET_IN_URL.matcher(address.text()).find()) {
            address.error("the URL of " + name + " holds a password, which would be stored with the folder" + MEND);
        } else if (address.key().equals("url") && !address.text().startsWith("jdbc:")) {
            address.error("url must be a JDBC URL, such as jdbc:postgresql://host/database");
        }
        fields.refuse("password", given -> "a password here would be stored with the folder" + MEND);
        if (Stream.of(PASSWORD_KEYS).filter(fields::has).count() > 1) {
            fields.oneOf(PASSWORD_KEYS);
        }
        Optional<Yaml> prefix = fields.find("recovery-prefix");
        prefix.filter(each -> !each.text().matches("[A-Za-z]\\w{0,15}"))
                .ifPresent(each -> each.error("recovery-prefix is up to 16 letters, digits and _, such as PAWL_"));
        return new Connection(
                name,
                fields.text("url"),
                fields.find("dialect")
                        .map(each -> each.oneOf(List.of("standard", "oracle", "sqlserver")))
                        .orElse(null),
                fields.text("jms"),
                fields.text("factory"),
                properties(fields, "jndi"),
                properties(fields, "properties"),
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

    private static Map<String, String> properties(Fields fields, String key) {
        Map<String, String> properties = new LinkedHashMap<>();
        for (Yaml entry : fields.entries(key, each -> each)) {
            if (SECRET_KEY.matcher(entry.key()).matches()
                    || SECRET_IN_URL.matcher(entry.textOrEmpty()).find()) {
                entry.error(entry.key() + " holds a password, which would be stored with the folder" + MEND);
            }
            properties.put(entry.key(), entry.textOrEmpty());
        }
        return Collections.unmodifiableMap(properties);
    }
}
