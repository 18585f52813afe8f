package dev.pawl.campaign;

import dev.pawl.faults.Tampering;
import dev.pawl.harness.Artemis;
import dev.pawl.harness.Postgres;
import dev.pawl.harness.TestDatabase;
import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** Runs one campaign. integration-tests/campaign starts it, in namespaces of its own. */
@CommandLine.Command(name = "campaign", mixinStandardHelpOptions = true, showDefaultValues = true)
public final class Campaign implements Callable<Integer> {
    @Option(names = "--faults", description = "How many to inject.")
    private int count = 500;

    @Option(names = "--seed", description = "Chooses the faults, their hosts and their lengths.")
    private long seed = 1;

    @Option(names = "--kinds", split = ",", description = "The kinds to choose from.")
    private List<FaultInjector.Kind> kinds = List.of(FaultInjector.Kind.values());

    @Option(names = "--lasting", description = "A length for every fault, such as PT14S.")
    private Optional<Duration> lasting = Optional.empty();

    @Option(names = "--off", description = "A protection to turn off: journal-fence, target-fence or lease.")
    private String off = "";

    @Option(names = "--pairs", description = "Inject faults two at a time.")
    private boolean inPairs;

    @Option(names = "--storage", description = "LOCAL, or GLUSTER with one mount for each node.")
    private Site.FileSystem storage = Site.FileSystem.LOCAL;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Campaign()).execute(arguments));
    }

    @Override
    public Integer call() throws Exception {
        Path directory = Files.createTempDirectory("pawl-campaign-");
        System.out.println("The nodes' logs are in " + directory + ", which goes if no promise is broken.");
        System.setProperty("pawl.test-servers", Site.HERE);
        List<String> broken;
        String agent = String.join("", new Tampering().without(off).options(directory));
        try (Site site = new Site(directory, Map.of("PAWL_JAVA_OPTS", agent, "PAWL_RUNNER_OPTIONS", agent), storage);
                Postgres postgres = Postgres.start("listen_addresses=*", "hba_file=" + admitTheHosts());
                Artemis broker = new Artemis(Site.HERE)) {
            site.startNodes();
            TestDatabase database = postgres.newDatabase();
            Traffic traffic = new Traffic(site, database, broker, directory.resolve("work"));
            FaultInjector faults = new FaultInjector(site, postgres, seed);
            traffic.start();
            while (faults.done().size() < count) {
                faults.inject(kinds, lasting, inPairs);
            }
            traffic.finish();
            Promises promises = new Promises(site.client(), traffic, database, faults.done());
            broken = promises.check();
            broken.forEach(System.out::println);
            System.out.printf("Seed %d: %d faults, %s; %d breaches%n", seed, count, promises.summary(), broken.size());
        }
        if (broken.isEmpty()) {
            DurableFiles.deleteTree(directory);
        }
        return broken.isEmpty() ? 0 : 1;
    }

    private static Path admitTheHosts() throws IOException {
        Path rules =
                Files.writeString(Files.createTempFile("pawl-campaign-", ".conf"), "host all all all scram-sha-256\n");
        rules.toFile().setReadable(true, false);
        rules.toFile().deleteOnExit();
        return rules;
    }
}
