package dev.pawl.app.node;

import com.google.common.hash.Hashing;
import dev.pawl.access.Ports;
import dev.pawl.api.Refusal;
import dev.pawl.app.settings.ConfigOption;
import dev.pawl.app.settings.Setting;
import dev.pawl.app.settings.Settings;
import dev.pawl.client.Address;
import dev.pawl.storage.DurableFiles;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.auth.login.Configuration;
import org.apache.zookeeper.server.DatadirCleanupManager;
import org.apache.zookeeper.server.ServerConfig;
import org.apache.zookeeper.server.ZooKeeperServerMain;
import org.apache.zookeeper.server.auth.DigestLoginModule;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;
import org.apache.zookeeper.server.quorum.QuorumPeerMain;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "zookeeper",
        header = "Runs one server of the bundled ZooKeeper.",
        description = "It takes a node's settings: it is server number zookeeper-id in the list zookeeper, and"
                + " keeps its data in zookeeper-dir."
                + " The servers of an ensemble also use the two ports after their own, and"
                + " authenticate each other with the cluster secret.")
public final class ZooKeeperCommand implements Callable<Integer> {
    @Mixin
    private ConfigOption config = new ConfigOption();

    @Override
    public Integer call() throws Exception {
        Settings settings = config.settings();
        List<Address> servers = servers(settings);
        int id = servers.size() == 1 ? 1 : settings.get(Setting.ZOOKEEPER_ID);
        if (id > servers.size()) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "zookeeper-id is " + id + ", but zookeeper lists " + servers.size() + " servers");
        }
        System.setProperty("zookeeper.admin.enableServer", "false");
        System.setProperty("zookeeper.preAllocSize", "1024");
        System.setProperty("zookeeper.jmx.log4j.disable", "true");
        Logging.setLevel("org.apache.zookeeper", settings.get(Setting.LOG_LEVEL).equals("debug") ? "info" : "warn");
        System.setProperty("zookeeper.maxCnxns", "10000");
        // It prints a stack trace for each client that connects while the server is starting.
        Logging.setLevel("org.apache.zookeeper.server.WorkerService", "error");
        QuorumPeerConfig server = new QuorumPeerConfig();
        server.parseProperties(properties(settings, servers, id));
        Ports.checkFree(settings.get(Setting.BIND), servers.get(id - 1).port(), "zookeeper");
        new DatadirCleanupManager(server.getDataDir(), server.getDataLogDir(), 3, 1).start();
        LoggerFactory.getLogger(ZooKeeperCommand.class).info("Starting ZooKeeper server {} of {}", id, servers);
        if (servers.size() == 1) {
            ServerConfig alone = new ServerConfig();
            alone.readFrom(server);
            new ZooKeeperServerMain().runFromConfig(alone);
        } else {
            authenticatePeers(settings.secret(Setting.SECRET_FILE));
            new QuorumPeerMain().runFromConfig(server);
        }
        return 1;
    }

    /** The servers of the connect string, which may end in a chroot. */
    public static List<Address> servers(Settings settings) {
        return Stream.of(settings.get(Setting.ZOOKEEPER).split("/", 2)[0].split(","))
                .map(Address::parse)
                .toList();
    }

    private static Properties properties(Settings settings, List<Address> servers, int id) throws IOException {
        Path data = DurableFiles.createPrivateDirectory(settings.get(Setting.ZOOKEEPER_DIR));
        Properties properties = new Properties();
        properties.putAll(Map.of(
                "dataDir", data.toString(),
                "clientPortAddress", settings.get(Setting.BIND),
                "clientPort", Integer.toString(servers.get(id - 1).port()),
                // A zkSession expires on a tick, so a long one would add to every failover after a freeze.
                "tickTime", "250",
                "maxSessionTimeout", "60000",
                "initLimit", "40",
                "syncLimit", "12"));
        if (servers.size() > 1) {
            Files.writeString(data.resolve("myid"), id + "\n");
            for (int i = 0; i < servers.size(); i++) {
                Address peer = servers.get(i);
                properties.put("server." + (i + 1), peer.host() + ":" + (peer.port() + 1) + ":" + (peer.port() + 2));
            }
            boolean everywhere =
                    InetAddress.getByName(settings.get(Setting.BIND)).isAnyLocalAddress();
            properties.putAll(Map.of(
                    "quorumListenOnAllIPs", Boolean.toString(everywhere),
                    "quorum.auth.enableSasl", "true",
                    "quorum.auth.learnerRequireSasl", "true",
                    "quorum.auth.serverRequireSasl", "true"));
        }
        return properties;
    }

    private static void authenticatePeers(String secret) {
        // ZooKeeper's only mechanism for a shared secret is DIGEST-MD5, which its FIPS mode forbids.
        System.setProperty("zookeeper.fips-mode", "false");
        String password = Hashing.sha256()
                .hashString("quorum:" + secret, StandardCharsets.UTF_8)
                .toString();
        Map<String, Map<String, String>> sections = Map.of(
                "QuorumServer", Map.of("user_pawl", password),
                "QuorumLearner", Map.of("username", "pawl", "password", password));
        Configuration.setConfiguration(new Configuration() {
            @Override
            public AppConfigurationEntry @Nullable [] getAppConfigurationEntry(String name) {
                Map<String, String> options = sections.get(name);
                return options == null
                        ? null
                        : new AppConfigurationEntry[] {
                            new AppConfigurationEntry(
                                    DigestLoginModule.class.getName(),
                                    AppConfigurationEntry.LoginModuleControlFlag.REQUIRED,
                                    options)
                        };
            }
        });
    }
}
