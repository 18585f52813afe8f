package dev.pawl.app.settings;

import dev.pawl.api.CodePages;
import dev.pawl.master.MasterSettings.Policy;
import dev.pawl.worker.MailSettings;
import java.nio.charset.Charset;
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
public record Setting<T>(
        String key, SettingForm<T> form, @Nullable String fallback) {
    private static final String PREFIX = "PAWL_";
    private static final Map<String, Setting<?>> DEFINED = new LinkedHashMap<>();

    static final Map<String, Setting<?>> ALL = Collections.unmodifiableMap(DEFINED);

    public static final Setting<String> NODE_NAME = define("node-name", SettingForm.NAME, null);
    public static final Setting<String> CLUSTER_ID = define("cluster-id", SettingForm.NAME, null);
    public static final Setting<Path> STORAGE_DIR = define("storage-dir", SettingForm.PATH, null);
    public static final Setting<Path> SECRET_FILE = define("secret-file", SettingForm.PATH, null);
    static final Setting<String> SERVICE = define("service", SettingForm.NAME, "pawl");
    static final Setting<Map<String, String>> SERVICES =
            define("services", SettingForm.pairs("[\\w.-]{1,63}", "SERVICE=NODE NODE"), "");
    static final Setting<Map<String, String>> SERVICE_VARIABLES =
            define("service-variables", SettingForm.pairs("([\\w.-]+\\.)?(?i:PM)\\w+", "PMName=VALUE"), "");
    static final Setting<Charset> CODE_PAGE =
            define("code-page", new SettingForm<>("a code page such as MS1252", CodePages::named), "UTF-8");
    static final Setting<String> REPOSITORY = define("repository", SettingForm.TEXT, null);
    static final Setting<Integer> HUB_PORT = define("hub-port", SettingForm.PORT, null);
    static final Setting<Duration> HUB_SESSION_IDLE =
            define("hub-session-idle", SettingForm.duration("1s", "30d"), "1h");
    static final Setting<Path> LOGINS_FILE = define("logins-file", SettingForm.PATH, null);
    public static final Setting<String> DOMAIN = define("domain", SettingForm.NAME, "local");

    public static final Setting<String> BIND = define("bind", SettingForm.HOST, "127.0.0.1");
    public static final Setting<String> ADVERTISE = define("advertise", SettingForm.HOST, null);
    public static final Setting<Integer> GRPC_PORT = define("grpc-port", SettingForm.PORT, "7450");
    public static final Setting<Integer> HTTP_PORT = define("http-port", SettingForm.PORT, "7451");
    public static final Setting<Path> TLS_CERTIFICATE = define("tls-certificate", SettingForm.PATH, null);
    public static final Setting<Path> TLS_KEY = define("tls-key", SettingForm.PATH, null);
    public static final Setting<Path> TLS_CA = define("tls-ca", SettingForm.PATH, null);
    static final Setting<Boolean> ALLOW_PLAIN_TEXT = define("allow-plain-text", SettingForm.FLAG, "false");

    public static final Setting<String> ZOOKEEPER = define(
            "zookeeper",
            SettingForm.matching(
                            "[^\\s,/]+:\\d{1,5}(\\s*,\\s*[^\\s,/]+:\\d{1,5})*(/\\S+)?",
                            "HOST:PORT for each server, with commas between them")
                    .map(text -> text.replace(" ", "")),
            null);
    static final Setting<Duration> ZOOKEEPER_TIMEOUT =
            define("zookeeper-timeout", SettingForm.duration("1s", "60s"), "5s");
    public static final Setting<Integer> ZOOKEEPER_ID = define("zookeeper-id", SettingForm.number(1, 9), null);
    public static final Setting<Path> ZOOKEEPER_DIR = define("zookeeper-dir", SettingForm.PATH, null);
    static final Setting<Duration> LEASE = define("lease", SettingForm.duration("1s", "10m"), "5s");

    static final Setting<Integer> MAX_TASKS = define("max-tasks", SettingForm.number(0, 4096), "16");
    static final Setting<List<String>> RESOURCES = define("resources", SettingForm.LIST, "");
    static final Setting<Policy> PLACEMENT = define("placement", SettingForm.choice(Policy.class), "load-aware");
    public static final Setting<String> MODE_ON_FAILOVER =
            define("mode-on-failover", SettingForm.oneOf("normal", "safe"), "normal");
    static final Setting<ZoneId> TIME_ZONE = define("time-zone", SettingForm.ZONE, null);
    public static final Setting<Duration> SHUTDOWN_GRACE =
            define("shutdown-grace", SettingForm.duration("0s", "7d"), "60s");
    static final Setting<List<String>> COMMAND_ENVIRONMENT = define("command-environment", SettingForm.LIST, "");
    static final Setting<List<String>> OS_USERS = define("os-users", SettingForm.LIST, "");

    public static final Setting<List<String>> PRIVATE_PATHS = define("private-paths", SettingForm.LIST, "");
    static final Setting<Long> RUNNER_HEAP = define("runner-heap", SettingForm.bytes("128MiB"), "384MiB");
    static final Setting<Long> MAPPING_MEMORY = define("mapping-memory", SettingForm.bytes("64MiB"), null);
    static final Setting<Duration> RUNNER_IDLE = define("runner-idle", SettingForm.duration("1s", "365d"), "10m");
    static final Setting<Boolean> READY_RUNNER = define("ready-runner", SettingForm.FLAG, "true");
    static final Setting<List<String>> RUNNER_OPTIONS = define("runner-options", SettingForm.LIST, "");
    static final Setting<Path> DRIVERS_DIR = define("drivers-dir", SettingForm.PATH, null);
    static final Setting<Path> SCRATCH_DIR = define("scratch-dir", SettingForm.PATH, null);
    public static final Setting<Long> FREE_SPACE_RESERVE =
            define("free-space-reserve", SettingForm.bytes("1MiB"), "256MiB");

    static final Setting<String> SMTP_HOST = define("smtp-host", SettingForm.HOST, null);
    static final Setting<Integer> SMTP_PORT = define("smtp-port", SettingForm.PORT, null);
    static final Setting<MailSettings.Security> SMTP_SECURITY =
            define("smtp-security", SettingForm.choice(MailSettings.Security.class), "starttls");
    static final Setting<String> SMTP_USER = define("smtp-user", SettingForm.TEXT, "");
    static final Setting<Path> SMTP_PASSWORD_FILE = define("smtp-password-file", SettingForm.PATH, null);
    static final Setting<String> SMTP_FROM = define("smtp-from", SettingForm.matching(".+@.+", "a mail address"), null);

    static final Setting<String> OPENLINEAGE_URL = define(
            "openlineage-url",
            SettingForm.matching(
                    "https?://[^\\s/@]+(/\\S*)?", "a URL with no login, such as http://marquez:5000/api/v1/lineage"),
            null);
    static final Setting<Duration> RECOVERY_RETENTION =
            define("recovery-retention", SettingForm.duration("1m", "3650d"), "14d");
    static final Setting<Duration> HISTORY_RETENTION =
            define("history-retention", SettingForm.duration("1h", "36500d"), "400d");
    static final Setting<Duration> LOG_RETENTION = define("log-retention", SettingForm.duration("1h", "36500d"), "90d");
    public static final Setting<String> LOG_LEVEL =
            define("log-level", SettingForm.oneOf("error", "warn", "info", "debug"), "info");

    private static <T> Setting<T> define(String key, SettingForm<T> form, @Nullable String fallback) {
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

    public String variable() {
        return PREFIX + key.toUpperCase(Locale.ROOT).replace('-', '_');
    }

    boolean isPath() {
        return form.equals(SettingForm.PATH);
    }
}
