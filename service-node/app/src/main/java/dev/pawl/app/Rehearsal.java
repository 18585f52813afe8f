package dev.pawl.app;

import com.google.common.reflect.ClassPath;
import dev.pawl.access.Ports;
import dev.pawl.app.local.EmbeddedZooKeeper;
import dev.pawl.app.node.NodeCommand;
import dev.pawl.app.node.RunningNode;
import dev.pawl.app.settings.NodeSettings;
import dev.pawl.app.settings.Setting;
import dev.pawl.app.settings.Settings;
import dev.pawl.client.Profile;
import dev.pawl.client.cli.Pawl;
import dev.pawl.client.pmcmd.Pmcmd;
import dev.pawl.runner.NativeLibraries;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.mapping.DuckDb;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Does once, in a temporary directory, what a node and its clients do, so that the launchers can list the classes that
 * this loads for their class-data archives.
 */
public final class Rehearsal {
    private static final Pattern WHOLLY_ARCHIVED =
            Pattern.compile("dev\\.pawl\\.|org\\.postgresql\\.(core|copy|jdbc|util)\\.");

    private Rehearsal() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        NativeLibraries.useUnpacked();
        Path directory = Files.createTempDirectory("pawl-rehearsal-");
        try {
            rehearse(directory);
        } catch (IOException | ClassNotFoundException | LinkageError | RuntimeException e) {
            // A shorter list only makes starts slower, whereas the node's threads would keep this process alive.
            e.printStackTrace();
        } finally {
            DurableFiles.deleteTree(directory);
        }
        System.exit(0);
    }

    private static void rehearse(Path directory) throws IOException, InterruptedException, ClassNotFoundException {
        Path folder = Files.createDirectory(directory.resolve("folder"));
        Path workflow = Files.writeString(folder.resolve("wf.yaml"), """
                workflow: wf
                parameters: {DAY: {type: date, default: 2020-01-01}}
                tasks:
                  a: {command: 'true'}
                  b: {after: [{task: a, when: $a.Status = SUCCEEDED}], command: 'true'}
                """);
        pawl("run", workflow);

        Path setup = directory.resolve("setup");
        pawl(
                "init",
                "--dir",
                setup,
                "--storage",
                directory.resolve("storage"),
                "--host",
                "127.0.0.1",
                "--zookeeper",
                new EmbeddedZooKeeper(directory.resolve("zookeeper")).address(),
                "--set",
                "grpc-port=" + Ports.free(),
                "--set",
                "http-port=" + Ports.free());
        Settings settings = Settings.NONE.withFile(setup.resolve("hosts/127.0.0.1/node.yaml"));
        Storage storage = Storage.open(settings.get(Setting.STORAGE_DIR));
        RunningNode node = new RunningNode(NodeSettings.ofServer(settings), storage, NodeCommand.metrics(storage));
        node.start();
        Path profile = setup.resolve("client/profile.yaml");
        pawl("deploy", folder, "--profile", profile);
        pawl("start", "folder/wf", "--wait", "--json", "--profile", profile);
        Map<String, String> environment = Map.of(
                "INFA_DOMAINS_FILE", setup.resolve("client/domains.infa").toString(),
                "SECRET", Profile.read(profile).login().secret());
        List<String> start =
                List.of("startworkflow -sv pawl -d local -u admin -pv SECRET -f folder -wait wf".split(" "));
        Pmcmd.run(start, environment, System.in, System.out);
        node.stop(Duration.ZERO);

        ClassLoader loader = Rehearsal.class.getClassLoader();
        DuckDb.rehearse(new RunnerSettings(100 << 20, 0, directory.resolve("scratch"), Connectors.builtIn()));
        for (ClassPath.ClassInfo type : ClassPath.from(loader).getAllClasses()) {
            if (WHOLLY_ARCHIVED.matcher(type.getName()).lookingAt()) {
                Class.forName(type.getName(), false, loader);
            }
        }
    }

    private static void pawl(Object... words) {
        Pawl.execute(Stream.of(words).map(Object::toString).toArray(String[]::new), Main.commands());
    }
}
