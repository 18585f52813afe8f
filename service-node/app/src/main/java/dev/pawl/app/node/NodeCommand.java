package dev.pawl.app.node;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.pawl.api.Refusal;
import dev.pawl.app.settings.ConfigOption;
import dev.pawl.app.settings.NodeSettings;
import dev.pawl.app.settings.Setting;
import dev.pawl.app.settings.Settings;
import dev.pawl.gateway.Gateway;
import dev.pawl.storage.Retention;
import dev.pawl.storage.Storage;
import dev.pawl.threads.Threads;
import dev.pawl.v1.Reason;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "node",
        header = "Runs a node, in the foreground.",
        description = "It logs to standard error. On SIGTERM it hands mastership over at once, and gives"
                + " running commands shutdown-grace to finish.")
public final class NodeCommand implements Callable<Integer> {
    private static final Duration SWEEP_CHECK = Duration.ofMinutes(5);
    private static final Duration SWEEP_INTERVAL = Duration.ofHours(1);

    @Mixin
    private ConfigOption config = new ConfigOption();

    @Override
    public Integer call() throws IOException {
        RunningNode.preload();
        Settings settings = config.settings();
        Logging.setLevel("dev.pawl", settings.get(Setting.LOG_LEVEL));
        Logger log = LoggerFactory.getLogger(RunningNode.class);
        Storage storage = Storage.open(settings.get(Setting.STORAGE_DIR), settings.get(Setting.CLUSTER_ID));
        NodeSettings parts = NodeSettings.ofServer(settings);
        RunningNode node = new RunningNode(parts, storage, metrics(storage));
        node.start();
        Runtime.getRuntime()
                .addShutdownHook(new Thread(
                        () -> {
                            log.info("Stopping");
                            node.stop(settings.get(Setting.SHUTDOWN_GRACE));
                            log.info("Stopped");
                        },
                        "shutdown"));
        log.info(
                "Node {} of cluster {} serves gRPC at {} and HTTP at {}",
                parts.name(),
                storage.clusterId(),
                parts.member().getAddress(),
                parts.member().getHttpAddress());
        Threads.named("retention")
                .newThread(() -> sweepNowAndThen(node, storage, parts.retention(), log))
                .start();
        throw new Refusal(
                Reason.BAD_REQUEST,
                "the shared storage is not safe: " + node.refusal().join());
    }

    /** One node's sweep is enough, and two at once would do no harm. */
    private static void sweepNowAndThen(RunningNode node, Storage storage, Retention.Periods periods, Logger log) {
        while (true) {
            Uninterruptibles.sleepUninterruptibly(SWEEP_CHECK);
            if (node.isMaster()) {
                sweep(storage, periods, log);
                Uninterruptibles.sleepUninterruptibly(SWEEP_INTERVAL.minus(SWEEP_CHECK));
            }
        }
    }

    private static void sweep(Storage storage, Retention.Periods periods, Logger log) {
        try {
            int deleted = Retention.sweep(storage, periods, Instant.now());
            if (deleted > 0) {
                log.info("Retention deleted {} old logs, spools, folder versions and parts of the history", deleted);
            }
        } catch (IOException | RuntimeException e) {
            log.warn("Retention did not finish: {}", e.toString());
        }
    }

    public static Gateway.Metrics metrics(Storage storage) {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        List.of(new JvmMemoryMetrics(), new JvmThreadMetrics(), new FileDescriptorMetrics(), new UptimeMetrics())
                .forEach(metrics -> metrics.bindTo(registry));
        Gauge.builder("pawl.storage.free", () -> storage.root().toFile().getUsableSpace())
                .baseUnit("bytes")
                .register(registry);
        return new Gateway.Metrics(registry, registry::scrape);
    }
}
