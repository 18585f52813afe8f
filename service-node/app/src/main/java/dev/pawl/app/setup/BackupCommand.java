package dev.pawl.app.setup;

import dev.pawl.app.settings.ConfigOption;
import dev.pawl.app.settings.Setting;
import dev.pawl.app.settings.Settings;
import dev.pawl.storage.Backup;
import dev.pawl.storage.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "backup",
        header = "Copies a cluster's storage, while the cluster runs.",
        description = "Run it on any host that has the storage mounted. The copy holds folders, runs,"
                + " variables, users, spools and logs.")
public final class BackupCommand implements Callable<Integer> {
    @Parameters(paramLabel = "DIR", description = "A new or empty directory.")
    private Path directory = Path.of("");

    @Option(names = "--without-logs", description = "Leave out the tasks' logs.")
    private boolean withoutLogs;

    @Mixin
    private ConfigOption config = new ConfigOption();

    @Override
    public Integer call() throws IOException {
        Settings settings = config.settings();
        Storage storage = Storage.open(settings.get(Setting.STORAGE_DIR), settings.get(Setting.CLUSTER_ID));
        Backup backup = Backup.take(storage, directory, !withoutLogs);
        System.out.println(
                "Backed up cluster " + backup.clusterId() + ", as of " + backup.time() + ", to " + directory);
        return 0;
    }
}
