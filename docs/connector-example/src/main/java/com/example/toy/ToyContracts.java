package com.example.toy;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Options;
import dev.pawl.spi.contract.FormatContract;
import dev.pawl.spi.contract.LocationContract;
import dev.pawl.spi.contract.StreamContract;
import dev.pawl.spi.contract.TrialHost;
import dev.pawl.spi.location.FileTree;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Holds the three connectors to their contracts, in the directory given. */
public final class ToyContracts {
    private ToyContracts() {}

    public static void main(String[] arguments) {
        TrialHost host = new TrialHost(Path.of(arguments[0]).toAbsolutePath());
        List<String> breaches = new ArrayList<>(new FormatContract(new Pairs(), host, "rows.pairs")
                .showingCuts()
                .breaches());

        FileTree files = new Drawer().open(TrialHost.endpoint("drawer", "drawer", null, Options.NONE), host);
        breaches.addAll(new LocationContract(files, "trial").breaches());

        Endpoint mail = TrialHost.endpoint("mailbox", "mail", null, Options.NONE);
        breaches.addAll(new StreamContract(new Mailbox(), mail, host).breachesAsSource((queue, bodies) -> {
            Path directory =
                    Files.createDirectories(host.workDirectory().resolve("mail").resolve(queue));
            for (String body : bodies) {
                Files.writeString(directory.resolve("%020d".formatted(System.nanoTime())), body);
            }
        }));

        System.out.println(breaches.isEmpty() ? "All three contracts hold." : String.join("\n", breaches));
        System.exit(breaches.isEmpty() ? 0 : 1);
    }
}
