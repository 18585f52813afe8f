package dev.pawl.app.setup;

import dev.pawl.api.Refusal;
import dev.pawl.app.node.ZooKeeperCommand;
import dev.pawl.app.settings.Setting;
import dev.pawl.app.settings.SettingForm;
import dev.pawl.app.settings.Settings;
import dev.pawl.client.DomainsFile;
import dev.pawl.client.Profile;
import dev.pawl.client.Transport;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Storage;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "init",
        header = "Sets up a production cluster: its storage, certificates, settings and first user.",
        description =
                "Run it once, as the user that the nodes will run as, on a host that has the shared storage mounted."
                        + " Run it again with the same --dir to add a host or to renew certificates;"
                        + " settings that exist are kept.",
        footer = {"", "  pawl init --dir setup --storage /mnt/pawl --host etl1,etl2,etl3 --address etl"})
public final class InitCommand implements Callable<Integer> {
    private static final String NODE_FILE = "node.yaml";
    private static final String SECRET = "secret";
    private static final int ZOOKEEPER_PORT = 2181;

    @Option(
            names = "--dir",
            required = true,
            paramLabel = "DIR",
            description = "Where to write the files for each host and for clients.")
    private Path directory = Path.of("");

    @Option(
            names = "--storage",
            paramLabel = "DIR",
            description = "The shared storage, at the path that every host mounts it on.")
    private @Nullable Path storageDirectory;

    @Option(
            names = "--host",
            required = true,
            split = ",",
            paramLabel = "HOST",
            description = "Each node's host name or IP address.")
    private List<String> hosts = new ArrayList<>();

    @Option(
            names = "--address",
            split = ",",
            paramLabel = "HOST",
            description = "The virtual IP or load balancer that clients use, by each name that it has.")
    private List<String> virtualHosts = new ArrayList<>();

    @Option(
            names = "--zookeeper",
            paramLabel = "HOST:PORT,...",
            description = "Your own ZooKeeper. By default the bundled one runs on the first three hosts.")
    private @Nullable String zooKeeper;

    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "A setting for every node.")
    private Map<String, String> options = new LinkedHashMap<>();

    @Override
    public Integer call() throws IOException, GeneralSecurityException {
        directory = directory.toAbsolutePath().normalize();
        hosts.forEach(host -> check("--host", host));
        Path authority = directory.resolve("authority");
        Path record = authority.resolve("cluster.yaml");
        Path addressRecord = authority.resolve("addresses");
        if (virtualHosts.isEmpty() && Files.exists(addressRecord)) {
            virtualHosts = Files.readAllLines(addressRecord);
        }
        virtualHosts.forEach(host -> check("--address", host));
        boolean first = !Files.exists(record);
        Settings common = (first ? newCluster() : existingCluster(record)).withOptions(options);
        DurableFiles.createPrivateDirectory(directory);
        if (first) {
            Secrets.write(
                    DurableFiles.createPrivateDirectory(authority).resolve(SECRET), Secrets.newClusterSecret() + "\n");
            Storage.create(common.get(Setting.STORAGE_DIR), common.get(Setting.CLUSTER_ID));
        }
        DurableFiles.replace(record, common.toYaml(authority));
        Files.write(addressRecord, virtualHosts);
        Certificates certificates = new Certificates(authority, common.get(Setting.CLUSTER_ID));
        for (String host : hosts) {
            writeHost(host, common, certificates, Files.readString(authority.resolve(SECRET)));
        }
        if (!Files.exists(directory.resolve("client/profile.yaml"))) {
            writeClient(common, certificates);
        }
        System.out.print("""
                Cluster %s has its storage in %s. In %s:

                  hosts/HOST/   copy to /etc/pawl on that host, and start pawl node there
                  client/       ca.crt and domains.infa for schedulers; profile.yaml holds the administrator's password
                  authority/    keep it safe and off the hosts: it adds nodes and renews certificates

                Start pawl zookeeper on: %s
                Then check each host: pawl doctor --config /etc/pawl/node.yaml --profile client/profile.yaml
                """.formatted(
                common.get(Setting.CLUSTER_ID), common.get(Setting.STORAGE_DIR), directory, zooKeeperHosts(common)));
        return 0;
    }

    private Settings newCluster() {
        if (storageDirectory == null) {
            throw new Refusal(
                    Reason.BAD_REQUEST, "a new cluster needs --storage, the directory that all its hosts share");
        }
        if (Storage.exists(storageDirectory)) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    storageDirectory + " already holds a cluster; to change that one, give the --dir that set it up");
        }
        // Two servers would be less available than one.
        String bundled = hosts.stream()
                .limit(hosts.size() < 3 ? 1 : 3)
                .map(host -> host + ":" + ZOOKEEPER_PORT)
                .collect(Collectors.joining(","));
        return Settings.NONE
                .with(Setting.CLUSTER_ID, Secrets.newClusterId())
                .with(Setting.STORAGE_DIR, storageDirectory)
                .with(Setting.ZOOKEEPER, zooKeeper == null ? bundled : zooKeeper)
                .with(Setting.ZOOKEEPER_DIR, zooKeeper == null ? "/var/lib/pawl/zookeeper" : "");
    }

    private Settings existingCluster(Path record) {
        Settings recorded = Settings.NONE.withFile(record);
        if ((storageDirectory != null
                        && !storageDirectory.toAbsolutePath().normalize().equals(recorded.get(Setting.STORAGE_DIR)))
                || (zooKeeper != null && !zooKeeper.equals(recorded.get(Setting.ZOOKEEPER)))) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    directory + " is the setup of a cluster with another storage or ZooKeeper; give a new --dir"
                            + " for a new cluster, or change this one with --set");
        }
        return recorded;
    }

    private void writeHost(String host, Settings common, Certificates certificates, String secret)
            throws IOException, GeneralSecurityException {
        Path files =
                DurableFiles.createPrivateDirectory(directory.resolve("hosts").resolve(host));
        Set<String> names = new LinkedHashSet<>(List.of(host, "localhost", "127.0.0.1"));
        names.addAll(virtualHosts);
        certificates.issue(files, host, names);
        Secrets.write(files.resolve(SECRET), secret);
        Path file = files.resolve(NODE_FILE);
        Settings settings = Files.exists(file) ? Settings.NONE.withFile(file) : newNode(host, common, files);
        DurableFiles.replace(file, settings.withOptions(options).toYaml(files));
    }

    private static Settings newNode(String host, Settings common, Path files) {
        int zooKeeperId = ZooKeeperCommand.servers(common).stream()
                        .map(server -> server.host())
                        .toList()
                        .indexOf(host)
                + 1;
        boolean runsZooKeeper =
                zooKeeperId > 0 && common.find(Setting.ZOOKEEPER_DIR).isPresent();
        return common.with(Setting.NODE_NAME, host)
                .with(Setting.ADVERTISE, host)
                // Every address, so that the node also answers on a virtual IP that moves to its host.
                .with(Setting.BIND, host.matches("localhost|127\\.[\\d.]+") ? host : "0.0.0.0")
                .with(Setting.SECRET_FILE, files.resolve(SECRET))
                .with(Setting.TLS_CERTIFICATE, files.resolve(Certificates.CERTIFICATE))
                .with(Setting.TLS_KEY, files.resolve(Certificates.KEY))
                .with(Setting.TLS_CA, files.resolve(Certificates.AUTHORITY))
                .with(Setting.ZOOKEEPER_ID, runsZooKeeper ? zooKeeperId : "");
    }

    private void writeClient(Settings common, Certificates certificates) throws IOException {
        Path files = DurableFiles.createPrivateDirectory(directory.resolve("client"));
        certificates.writeAuthority(files);
        List<String> addresses = (virtualHosts.isEmpty() ? hosts : virtualHosts.subList(0, 1))
                .stream()
                        .map(host -> host + ":" + common.get(Setting.GRPC_PORT))
                        .toList();
        Transport transport = Transport.tls(Path.of(Certificates.AUTHORITY));
        DomainsFile.write(files.resolve("domains.infa"), common.get(Setting.DOMAIN), addresses, transport);
        Storage storage = Storage.open(common.get(Setting.STORAGE_DIR), common.get(Setting.CLUSTER_ID));
        new Profile(addresses, Administrator.reset(storage), transport).write(files.resolve("profile.yaml"));
    }

    private static String zooKeeperHosts(Settings common) {
        return common.find(Setting.ZOOKEEPER_DIR).isEmpty()
                ? "no host, as you run your own"
                : ZooKeeperCommand.servers(common).stream()
                        .map(server -> server.host())
                        .collect(Collectors.joining(", "));
    }

    private static void check(String option, String host) {
        if (SettingForm.NAME.reader().apply(host).isEmpty() || host.startsWith(".")) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    option + " is \"" + host + "\", and must be a host name or an IPv4 address, with no port");
        }
    }
}
