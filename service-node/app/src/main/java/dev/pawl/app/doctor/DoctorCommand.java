package dev.pawl.app.doctor;

import static dev.pawl.app.doctor.Findings.Level.FAULT;
import static dev.pawl.app.doctor.Findings.Level.OK;
import static dev.pawl.app.doctor.Findings.Level.WARNING;

import com.google.gson.GsonBuilder;
import dev.pawl.access.UserFiles;
import dev.pawl.api.Refusal;
import dev.pawl.app.node.StorageProbes;
import dev.pawl.app.settings.ConfigOption;
import dev.pawl.app.settings.NodeSettings;
import dev.pawl.app.settings.Setting;
import dev.pawl.app.settings.Settings;
import dev.pawl.client.Profile;
import dev.pawl.coordination.ZooKeeperServers;
import dev.pawl.definition.FolderSchema;
import dev.pawl.gateway.Peers;
import dev.pawl.gateway.Tls;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.storage.Storage;
import dev.pawl.v1.Reason;
import dev.pawl.wire.Member;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "doctor",
        header = "Checks storage, ZooKeeper, certificates, clocks and connections.",
        description = "Run it on a node's host, as the node's user and with its environment. It"
                + " exits with 1 if it finds a fault.")
public final class DoctorCommand implements Callable<Integer> {

    private static final int RENEW_WITHIN_DAYS = 30;

    private final Findings findings = new Findings();

    @Mixin
    private ConfigOption config = new ConfigOption();

    @Option(
            names = "--profile",
            paramLabel = "FILE",
            description = "An administrator's, for the checks of the running cluster; by default $PAWL_PROFILE.")
    private @Nullable Path profileFile;

    @Option(
            names = "--connection",
            paramLabel = "FOLDER/NAME",
            description = "Instead, try all that sessions need of this database, in scratch tables. FOLDER is a"
                    + " deployed folder, with --config, or a directory.")
    private @Nullable String connection;

    @Option(
            names = "--drivers",
            paramLabel = "DIR",
            description = "A directory of JDBC drivers and connectors; by default the node's.")
    private @Nullable Path drivers;

    @Option(names = "--json", description = "Print one JSON value.")
    private boolean json;

    private Optional<Storage> storage = Optional.empty();

    @Override
    public Integer call() throws InterruptedException, IOException {
        Settings settings = config.settings();
        if (drivers != null && !Files.isDirectory(drivers)) {
            throw new Refusal(Reason.BAD_REQUEST, "--drivers " + drivers + " is not a directory");
        }
        if (connection == null) {
            checkHost(settings);
            findings.all().forEach(this::print);
        } else {
            new ContractCheck(settings, connectors(settings), finding -> {
                        findings.add(finding.level(), finding.subject(), finding.text());
                        print(finding);
                    })
                    .run(connection);
        }
        if (json) {
            System.out.println(
                    new GsonBuilder().setPrettyPrinting().create().toJson(Map.of("findings", findings.all())));
        }
        return findings.all().stream().anyMatch(finding -> finding.level() == FAULT) ? 1 : 0;
    }

    private Connectors connectors(Settings settings) throws IOException {
        return FolderSchema.checkedConnectors(
                Optional.ofNullable(drivers).or(() -> new NodeSettings(settings, "", false).drivers()));
    }

    private void checkHost(Settings settings) throws InterruptedException {
        Optional<Profile> profile =
                profileFile == null ? Profile.find(System.getenv()) : Optional.of(Profile.read(profileFile));
        findings.attempt("storage", () -> {
            storage = Optional.of(Storage.open(settings.get(Setting.STORAGE_DIR), settings.get(Setting.CLUSTER_ID)));
            new StorageChecks(storage.get(), findings).run(settings.get(Setting.FREE_SPACE_RESERVE));
        });
        findings.attempt(
                "zookeeper", () -> checkZooKeeper(new ZooKeeperServers(settings.get(Setting.ZOOKEEPER)).addresses()));
        findings.attempt("settings", () -> checkNode(NodeSettings.ofServer(settings)));
        if (profile.isPresent()) {
            findings.attempt("cluster", () -> checkCluster(profile.get(), NodeSettings.ofServer(settings)));
        } else {
            findings.add(
                    WARNING, "cluster", "nodes, clocks and the coherence of storage were not checked; give --profile");
        }
        if (storage.isPresent()) {
            findings.attempt(
                    "connections", () -> new ConnectionChecks(storage.get(), findings).run(connectors(settings)));
        }
    }

    private void checkCluster(Profile profile, NodeSettings node) throws IOException, InterruptedException {
        try (Peers peers = new Peers(node.secret(), node.tls())) {
            Member here = Member.newBuilder().setName("this host").build();
            new ClusterChecks(profile, findings)
                    .run(storage.map(opened -> new StorageProbes(opened, here, peers::channel)));
        }
    }

    private void checkZooKeeper(List<String> servers) {
        int serving = 0;
        for (String server : servers) {
            String state = ZooKeeperServers.ask(server);
            boolean serves = !List.of(ZooKeeperServers.DOWN, ZooKeeperServers.NOT_SERVING)
                    .contains(state);
            findings.add(serves ? OK : WARNING, "zookeeper", server + " is " + state);
            serving += serves ? 1 : 0;
        }
        findings.judge(
                "zookeeper",
                serving + " of " + servers.size() + " servers serve",
                serving > servers.size() / 2,
                FAULT,
                "no master can be elected without a majority");
    }

    private void checkNode(NodeSettings node) throws IOException {
        UserFiles files = node.userFiles();
        findings.add(
                OK,
                "settings",
                "node %s has %d slots, and is reached at %s"
                        .formatted(
                                node.name(),
                                node.worker(files).slots(),
                                node.member().getAddress()));
        Tls tls = node.tls();
        if (tls != null) {
            long days = Duration.between(Instant.now(), tls.expiry()).toDays();
            findings.judge(
                    "certificate",
                    "it is valid until " + tls.expiry(),
                    days >= RENEW_WITHIN_DAYS,
                    tls.expiry().isBefore(Instant.now()) ? FAULT : WARNING,
                    "renew it with pawl init");
        }
    }

    private void print(Findings.Finding finding) {
        if (!json) {
            System.out.printf(
                    "%-8s %-12s %s%n",
                    finding.level().name().toLowerCase(Locale.ROOT), finding.subject(), finding.text());
        }
    }
}
