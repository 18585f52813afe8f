package dev.pawl.app.setup;

import dev.pawl.api.Refusal;
import dev.pawl.app.settings.ConfigOption;
import dev.pawl.app.settings.Setting;
import dev.pawl.app.settings.Settings;
import dev.pawl.storage.Backup;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "restore",
        header = "Makes a cluster's storage again from a backup.",
        description = "Stop every node first; storage-dir must be empty. The cluster then starts in safe mode,"
                + " so that nothing that ran after the backup runs again unasked.")
public final class RestoreCommand implements Callable<Integer> {
    @Parameters(paramLabel = "DIR", description = "What pawl backup made.")
    private Path directory = Path.of("");

    @Option(
            names = "--skip-runs",
            paramLabel = "N",
            description = "Pass over this many run numbers: more than were used after the backup."
                    + " ${DEFAULT-VALUE} by default.")
    private long runJump = 1_000_000;

    @Mixin
    private ConfigOption config = new ConfigOption();

    @Override
    public Integer call() throws IOException {
        Settings settings = config.settings();
        Backup backup = Backup.open(directory);
        if (!backup.clusterId().equals(settings.get(Setting.CLUSTER_ID))) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    ("%s is a backup of cluster %s, but cluster-id is %s; targets know a cluster by its"
                                    + " id, so set that one on every node")
                            .formatted(directory, backup.clusterId(), settings.get(Setting.CLUSTER_ID)));
        }
        if (runJump < 1 || runJump > Integer.MAX_VALUE) {
            throw new Refusal(Reason.BAD_REQUEST, "--skip-runs must be from 1 to " + Integer.MAX_VALUE);
        }
        long nextRun = backup.restore(settings.get(Setting.STORAGE_DIR), runJump, Instant.now());
        System.out.print("""
                Restored the state of %s into %s. The next run is number %d.
                Start the nodes; they are in safe mode. Runs that were active at that time may have gone on afterwards:
                look at each (pawl runs), abort those that must not continue, and then type: pawl mode normal
                """.formatted(backup.time(), settings.get(Setting.STORAGE_DIR), nextRun));
        return 0;
    }
}
