package dev.pawl.app;

import dev.pawl.master.MasterSettings.Policy;
import dev.pawl.worker.MailSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Every setting of a node. A test holds the table in docs/install.md, which says what each does, to this list.
 *
 * @param fallback the default as a user would write it
 */
record Setting<T>(String key, Form<T> form, @Nullable String fallback) {
    private static final String PREFIX = "PAWL_";
    private static final Map<String, Setting<?>> DEFINED = new LinkedHashMap<>();

    static final Map<String, Setting<?>> ALL = Collections.unmodifiableMap(DEFINED);

    static final Setting<String> NODE_NAME = define("node-name", Form.NAME, null);
    static final Setting<String> CLUSTER_ID = define("cluster-id", Form.NAME, null);
    static final Setting<Path> STORAGE_DIR = define("storage-dir", Form.PATH, null);
    static final Setting<Path> SECRET_FILE = define("secret-file", Form.PATH, null);
    static final Setting<String> SERVICE = define("service", Form.NAME, "pawl");
    static final Setting<String> DOMAIN = define("domain", Form.NAME, "local");

    static final Setting<String> BIND = define("bind", Form.HOST, "127.0.0.1");
    static final Setting<String> ADVERTISE = define("advertise", Form.HOST, null);
    static final Setting<Integer> GRPC_PORT = define("grpc-port", Form.PORT, "7450");
    static final Setting<Integer> HTTP_PORT = define("http-port", Form.PORT, "7451");
    static final Setting<Path> TLS_CERTIFICATE = define("tls-certificate", Form.PATH, null);
    static final Setting<Path> TLS_KEY = define("tls-key", Form.PATH, null);
    static final Setting<Path> TLS_CA = define("tls-ca", Form.PATH, null);
    static final Setting<Boolean> ALLOW_PLAIN_TEXT = define("allow-plain-text", Form.FLAG, "false");

    static final Setting<String> ZOOKEEPER = define(
            "zookeeper",
            Form.matching(
                            "[^\\s,/]+:\\d{1,5}(\\s*,\\s*[^\\s,/]+:\\d{1,5})*(/\\S+)?",
                            "HOST:PORT for each server, with commas between them")
                    .map(text -> text.replace(" ", "")),
            null);
    static final Setting<Duration> ZOOKEEPER_TIMEOUT = define("zookeeper-timeout", Form.duration("1s", "60s"), "5s");
    static final Setting<Integer> ZOOKEEPER_ID = define("zookeeper-id", Form.number(1, 9), null);
    static final Setting<Path> ZOOKEEPER_DIR = define("zookeeper-dir", Form.PATH, null);
    static final Setting<Duration> LEASE = define("lease", Form.duration("1s", "10m"), "5s");

    static final Setting<Integer> MAX_TASKS = define("max-tasks", Form.number(0, 4096), "16");
    static final Setting<List<String>> RESOURCES = define("resources", Form.LIST, "");
    static final Setting<Policy> PLACEMENT = define("placement", Form.choice(Policy.class), "load-aware");
    static final Setting<String> MODE_ON_FAILOVER = define("mode-on-failover", Form.oneOf("normal", "safe"), "normal");
    static final Setting<ZoneId> TIME_ZONE = define("time-zone", Form.ZONE, null);
    static final Setting<Duration> SHUTDOWN_GRACE = define("shutdown-grace", Form.duration("0s", "7d"), "60s");
    static final Setting<List<String>> COMMAND_ENVIRONMENT = define("command-environment", Form.LIST, "");
    static final Setting<List<String>> OS_USERS = define("os-users", Form.LIST, "");

    static final Setting<List<String>> PRIVATE_PATHS = define("private-paths", Form.LIST, "");
    static final Setting<Long> RUNNER_HEAP = define("runner-heap", Form.bytes("128MiB"), "384MiB");
    static final Setting<Long> MAPPING_MEMORY = define("mapping-memory", Form.bytes("64MiB"), "400MiB");
    static final Setting<Duration> RUNNER_IDLE = define("runner-idle", Form.duration("1s", "365d"), "10m");
    static final Setting<List<String>> RUNNER_OPTIONS = define("runner-options", Form.LIST, "");
    static final Setting<Path> DRIVERS_DIR = define("drivers-dir", Form.PATH, null);
    static final Setting<Path> SCRATCH_DIR = define("scratch-dir", Form.PATH, null);
    static final Setting<Long> FREE_SPACE_RESERVE = define("free-space-reserve", Form.bytes("1MiB"), "256MiB");

    static final Setting<String> SMTP_HOST = define("smtp-host", Form.HOST, null);
    static final Setting<Integer> SMTP_PORT = define("smtp-port", Form.PORT, null);
    static final Setting<MailSettings.Security> SMTP_SECURITY =
            define("smtp-security", Form.choice(MailSettings.Security.class), "starttls");
    static final Setting<String> SMTP_USER = define("smtp-user", Form.TEXT, "");
    static final Setting<Path> SMTP_PASSWORD_FILE = define("smtp-password-file", Form.PATH, null);
    static final Setting<String> SMTP_FROM = define("smtp-from", Form.matching(".+@.+", "a mail address"), null);

    static final Setting<Duration> RECOVERY_RETENTION =
            define("recovery-retention", Form.duration("1m", "3650d"), "14d");
    static final Setting<Duration> HISTORY_RETENTION =
            define("history-retention", Form.duration("1h", "36500d"), "400d");
    static final Setting<Duration> LOG_RETENTION = define("log-retention", Form.duration("1h", "36500d"), "90d");
    static final Setting<String> LOG_LEVEL = define("log-level", Form.oneOf("error", "warn", "info", "debug"), "info");

    private static <T> Setting<T> define(String key, Form<T> form, @Nullable String fallback) {
        Setting<T> setting = new Setting<>(key, form, fallback);
        DEFINED.put(key, setting);
        return setting;
    }

    /** The key that an environment variable would stand for: PAWL_MAX_TASKS is max-tasks. */
    static Optional<String> keyOf(String variable) {
        return Optional.of(variable)
                .filter(name -> name.startsWith(PREFIX))
                .map(name ->
                        name.substring(PREFIX.length()).toLowerCase(Locale.ROOT).replace('_', '-'));
    }

    String variable() {
        return PREFIX + key.toUpperCase(Locale.ROOT).replace('-', '_');
    }

    boolean isPath() {
        return form.equals(Form.PATH);
    }
}
