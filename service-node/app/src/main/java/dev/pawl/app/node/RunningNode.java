package dev.pawl.app.node;

import dev.pawl.access.UserFiles;
import dev.pawl.app.settings.NodeSettings;
import dev.pawl.coordination.Coordination;
import dev.pawl.definition.FolderSchema;
import dev.pawl.gateway.Gateway;
import dev.pawl.gateway.GatewaySettings;
import dev.pawl.gateway.Peers;
import dev.pawl.master.Mastership;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.storage.Storage;
import dev.pawl.threads.Threads;
import dev.pawl.worker.Worker;
import io.grpc.Channel;
import io.grpc.Server;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.slf4j.LoggerFactory;

/** One node: its gateway, its master candidate and its worker, wired together. */
public final class RunningNode {
    private final Coordination coordination;
    private final Peers peers;
    private final Mastership mastership;
    private final Admission admission;
    private final Gateway gateway;
    private final Server ownGrid;
    private final Worker worker;

    public RunningNode(NodeSettings settings, Storage storage, Gateway.Metrics metrics) throws IOException {
        UserFiles userFiles = settings.userFiles();
        MeterRegistry meters = metrics.registry();
        Connectors connectors = FolderSchema.checkedConnectors(settings.drivers());
        GatewaySettings ports = settings.gateway();
        coordination =
                new Coordination(settings.zooKeeper(), settings.member(), incarnation -> isDead(storage, incarnation));
        peers = new Peers(settings.secret(), ports.tls());
        mastership = new Mastership(
                settings.master(),
                new Mastership.Parts(
                        storage, coordination, peers::channel, userFiles, settings.folderCheck(connectors), connectors),
                meters);
        StorageProbes probes = new StorageProbes(storage, settings.member(), peers::channel);
        admission = new Admission(coordination, probes);
        gateway = new Gateway(
                ports,
                storage,
                coordination,
                peers,
                new Gateway.LocalMaster(mastership::call, List.of(mastership.grid(), probes)),
                metrics);
        String name = InProcessServerBuilder.generateName();
        ownGrid = InProcessServerBuilder.forName(name)
                .directExecutor()
                .addService(mastership.grid())
                .build();
        Channel toOwnMaster = InProcessChannelBuilder.forName(name).build();
        String own = settings.member().getAddress();
        worker = new Worker(
                settings.worker(userFiles),
                storage,
                coordination,
                address -> address.equals(own) ? toOwnMaster : peers.channel(address),
                meters);
    }

    /** Loads slow libraries on other threads, while the caller reads its settings. */
    public static void preload() {
        // While one thread sets logging up, SLF4J gives the others a stand-in.
        LoggerFactory.getILoggerFactory();
        Threads.named("preload").newThread(Worker::preload).start();
    }

    /**
     * The ports come first: a second start of a node that is running must fail before it takes the first one's name.
     */
    public void start() throws IOException {
        gateway.start();
        ownGrid.start();
        mastership.start();
        coordination.start();
        worker.start();
    }

    /** Starts a session runner before the first session asks for one. */
    public void warmUp() {
        worker.warmUp();
    }

    /** Completes, with the reason, if the storage is not safe to share with another node. */
    CompletableFuture<String> refusal() {
        return admission.refusal();
    }

    boolean isMaster() {
        return mastership.isMaster();
    }

    /** Hands mastership over at once, and then gives running tasks the grace period. */
    public void stop(Duration grace) {
        gateway.leave();
        mastership.handOver();
        stopWork(grace);
        coordination.close();
        gateway.close();
        ownGrid.shutdownNow();
        peers.close();
    }

    /** Ends the worker and then the master, which records how the worker's tasks ended. */
    public void stopWork(Duration grace) {
        worker.shutdown(grace);
        mastership.close();
    }

    private static boolean isDead(Storage storage, String incarnation) {
        try {
            return storage.incarnations().isDead(incarnation);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
