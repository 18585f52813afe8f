package dev.pawl.app.settings;

import com.google.common.net.HostAndPort;
import dev.pawl.access.OsUsers;
import dev.pawl.access.SecretValues;
import dev.pawl.access.UserFiles;
import dev.pawl.api.Refusal;
import dev.pawl.coordination.ZooKeeperSettings;
import dev.pawl.definition.DefinitionFault;
import dev.pawl.engine.EngineSettings;
import dev.pawl.engine.Services;
import dev.pawl.gateway.GatewaySettings;
import dev.pawl.gateway.Tls;
import dev.pawl.hub.HubSettings;
import dev.pawl.logins.LoginsFile;
import dev.pawl.master.MasterSettings;
import dev.pawl.runner.FolderCheck;
import dev.pawl.runner.RunnerCommand;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.storage.Retention;
import dev.pawl.v1.Reason;
import dev.pawl.wire.Member;
import dev.pawl.worker.MailSettings;
import dev.pawl.worker.WorkerSettings;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What each part of a node is told, worked out from the settings.
 *
 * @param embedded whether the node serves one {@code pawl run}: it then has no HTTP port and fires no schedule
 */
public record NodeSettings(Settings settings, String secret, boolean embedded) {
    private static final int MIN_SECRET_LENGTH = 32;

    public static NodeSettings ofServer(Settings settings) {
        String secret = settings.secret(Setting.SECRET_FILE);
        if (secret.length() < MIN_SECRET_LENGTH) {
            throw fault(settings.get(Setting.SECRET_FILE) + " must hold at least " + MIN_SECRET_LENGTH
                    + " random characters; pawl init makes it");
        }
        return new NodeSettings(settings, secret, false);
    }

    public String name() {
        return settings.find(Setting.NODE_NAME).orElseGet(NodeSettings::hostName);
    }

    public Member member() {
        InetAddress bound = listenOn(Setting.GRPC_PORT).getAddress();
        String host = settings.find(Setting.ADVERTISE)
                .orElseGet(() -> bound.isAnyLocalAddress() ? hostName() : settings.get(Setting.BIND));
        return Member.newBuilder()
                .setName(name())
                .setAddress(HostAndPort.fromParts(host, settings.get(Setting.GRPC_PORT))
                        .toString())
                .setHttpAddress(HostAndPort.fromParts(host, settings.get(Setting.HTTP_PORT))
                        .toString())
                .build();
    }

    public ZooKeeperSettings zooKeeper() {
        return new ZooKeeperSettings(
                settings.get(Setting.ZOOKEEPER),
                settings.get(Setting.CLUSTER_ID),
                secret,
                settings.get(Setting.ZOOKEEPER_TIMEOUT));
    }

    public GatewaySettings gateway() {
        return new GatewaySettings(
                name(),
                services().names(),
                settings.get(Setting.DOMAIN),
                listenOn(Setting.GRPC_PORT),
                embedded ? null : listenOn(Setting.HTTP_PORT),
                tls(),
                settings.get(Setting.ALLOW_PLAIN_TEXT),
                new HubSettings(
                        embedded || settings.find(Setting.HUB_PORT).isEmpty() ? null : listenOn(Setting.HUB_PORT),
                        settings.find(Setting.REPOSITORY),
                        settings.get(Setting.HUB_SESSION_IDLE),
                        settings.find(Setting.TIME_ZONE).orElseGet(ZoneId::systemDefault)),
                settings.find(Setting.LOGINS_FILE)
                        .map(file -> new LoginsFile(file).domains(Tls::trusting))
                        .orElse(List.of()));
    }

    private Services services() {
        Map<String, List<String>> groups = new HashMap<>();
        settings.get(Setting.SERVICES).forEach((name, members) -> groups.put(name, List.of(members.split("[\\s,]+"))));
        Services services = new Services(
                settings.get(Setting.SERVICE),
                groups,
                settings.get(Setting.SERVICE_VARIABLES),
                settings.get(Setting.CODE_PAGE));
        for (String name : services.variables().keySet()) {
            if (name.contains(".")
                    && services.names().stream()
                            .noneMatch(name.substring(0, name.lastIndexOf('.'))::equalsIgnoreCase)) {
                throw fault("service-variables has " + name + ", and there is no such service");
            }
        }
        return services;
    }

    public MasterSettings master() {
        EngineSettings engine = new EngineSettings(
                services(),
                settings.find(Setting.TIME_ZONE).orElseGet(ZoneId::systemDefault),
                settings.get(Setting.RECOVERY_RETENTION),
                settings.get(Setting.MODE_ON_FAILOVER).equals("safe"),
                !embedded,
                new SecretValues(secret),
                settings.find(Setting.OPENLINEAGE_URL).orElse(""),
                // A standby may hold one copy of the state while it takes over with another.
                Runtime.getRuntime().maxMemory() / 3);
        return new MasterSettings(
                engine,
                settings.get(Setting.DOMAIN),
                settings.get(Setting.PLACEMENT),
                settings.get(Setting.ZOOKEEPER_TIMEOUT));
    }

    public UserFiles userFiles() throws IOException {
        PrivatePaths closed = new PrivatePaths(settings);
        return new UserFiles(
                new OsUsers(Set.copyOf(settings.get(Setting.OS_USERS)), name()), closed.secrets(), closed.others());
    }

    public WorkerSettings worker(UserFiles userFiles) {
        Optional<Path> drivers = drivers();
        return new WorkerSettings(
                settings.get(Setting.MAX_TASKS),
                settings.get(Setting.RESOURCES),
                settings.get(Setting.LEASE),
                System.getenv(),
                WorkerSettings.only(
                        Stream.concat(
                                        WorkerSettings.DEFAULT_COMMAND_ENVIRONMENT.stream(),
                                        settings.get(Setting.COMMAND_ENVIRONMENT).stream())
                                .toList(),
                        System.getenv()),
                userFiles,
                new SecretValues(secret),
                (storage, scratch) -> runnerCommand(storage, scratch, drivers),
                scratch(),
                settings.get(Setting.FREE_SPACE_RESERVE),
                settings.get(Setting.RUNNER_IDLE),
                !embedded && settings.get(Setting.READY_RUNNER),
                settings.find(Setting.MAPPING_MEMORY).orElseGet(RunnerSettings::defaultMappingMemory),
                settings.find(Setting.SMTP_HOST).map(this::mail));
    }

    /** The check takes a JVM of its own. Under {@code pawl run} the session itself reports bad SQL just as soon. */
    public BiFunction<String, Map<String, String>, List<DefinitionFault>> folderCheck(Connectors connectors) {
        return embedded
                ? (folder, files) -> List.of()
                : new FolderCheck(runnerCommand(settings.get(Setting.STORAGE_DIR), scratch(), drivers()), connectors);
    }

    public Retention.Periods retention() {
        return new Retention.Periods(settings.get(Setting.HISTORY_RETENTION), settings.get(Setting.LOG_RETENTION));
    }

    public @Nullable Tls tls() {
        if (Stream.of(Setting.TLS_CERTIFICATE, Setting.TLS_KEY, Setting.TLS_CA)
                .allMatch(setting -> settings.find(setting).isEmpty())) {
            return null;
        }
        return Tls.read(
                settings.get(Setting.TLS_CERTIFICATE),
                settings.get(Setting.TLS_KEY),
                settings.find(Setting.TLS_CA).orElse(null));
    }

    public Optional<Path> drivers() {
        return directory(Setting.DRIVERS_DIR).or(Installation::drivers);
    }

    @Override
    public String toString() {
        return "the settings of " + name();
    }

    private List<String> runnerCommand(Path storage, Path scratch, Optional<Path> drivers) {
        List<String> options = new ArrayList<>(
                List.of("-Dpawl.runner.free-space-reserve=" + settings.get(Setting.FREE_SPACE_RESERVE)));

        drivers.ifPresent(directory -> options.add("-Dpawl.runner.drivers=" + directory));
        settings.find(Setting.TIME_ZONE).ifPresent(zone -> options.add("-Duser.timezone=" + zone));
        Optional.ofNullable(System.getProperty("pawl.runner-archive"))
                .filter(archive -> new File(archive).length() > 0)
                .ifPresent(archive -> options.add("-XX:SharedArchiveFile=" + archive));
        options.addAll(settings.get(Setting.RUNNER_OPTIONS));
        return RunnerCommand.of(
                Installation.runnerClassPath(),
                storage,
                scratch,
                settings.get(Setting.RUNNER_HEAP),
                Math.min(settings.get(Setting.MAX_TASKS), WorkerSettings.SESSIONS_IN_A_RUNNER),
                options);
    }

    private Path scratch() {
        return directory(Setting.SCRATCH_DIR)
                .orElseGet(() -> Path.of(System.getProperty("java.io.tmpdir")).toAbsolutePath());
    }

    private Optional<Path> directory(Setting<Path> setting) {
        Optional<Path> directory = settings.find(setting);
        if (directory.isPresent() && !Files.isDirectory(directory.get())) {
            throw fault(setting.key() + " is " + directory.get() + ", which is not a directory");
        }
        return directory;
    }

    private MailSettings mail(String host) {
        MailSettings.Security security = settings.get(Setting.SMTP_SECURITY);
        int usualPort = switch (security) {
            case NONE -> 25;
            case STARTTLS -> 587;
            case TLS -> 465;
        };
        String user = settings.get(Setting.SMTP_USER);
        return new MailSettings(
                host,
                settings.find(Setting.SMTP_PORT).orElse(usualPort),
                security,
                user,
                user.isEmpty() ? "" : settings.secret(Setting.SMTP_PASSWORD_FILE),
                settings.find(Setting.SMTP_FROM).orElseGet(() -> "pawl@" + hostName()));
    }

    private InetSocketAddress listenOn(Setting<Integer> port) {
        InetSocketAddress address = new InetSocketAddress(settings.get(Setting.BIND), settings.get(port));
        if (address.isUnresolved()) {
            throw fault("bind is " + settings.get(Setting.BIND)
                    + ", which is no known host; give an address of this one, or 0.0.0.0");
        }
        return address;
    }

    private static String hostName() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException e) {
            throw fault("this host's name has no address (" + e.getMessage() + "); add it to /etc/hosts");
        }
    }

    private static Refusal fault(String message) {
        return new Refusal(Reason.BAD_REQUEST, message);
    }
}
