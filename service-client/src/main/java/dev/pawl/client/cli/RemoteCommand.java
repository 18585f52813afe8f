package dev.pawl.client.cli;

import com.google.protobuf.Message;
import dev.pawl.api.NextSteps;
import dev.pawl.api.Refusal;
import dev.pawl.client.Login;
import dev.pawl.client.Patience;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Profile;
import dev.pawl.client.Transport;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that talks to a cluster. */
abstract class RemoteCommand implements Callable<Integer> {
    @Mixin
    final Output output = new Output();

    /** How pawl run was typed, when it has started the node for this one command. */
    @Option(names = "--local-run", hidden = true)
    private @Nullable String localRun;

    @Option(
            names = "--profile",
            order = 91,
            paramLabel = "FILE",
            description = "Addresses and credentials. Default: PAWL_PROFILE.")
    private @Nullable Path profile;

    @Option(
            names = "--address",
            order = 92,
            paramLabel = "HOST:PORT",
            split = ",",
            description = "In place of the profile's addresses.")
    private List<String> addresses = new ArrayList<>();

    @Option(
            names = "--timeout",
            order = 93,
            paramLabel = "TIME",
            description = "How long to ride out an outage. Default: 180s, or 10s if no node has answered.")
    private @Nullable String timeout;

    /** Gives the exit code. */
    abstract int run(PawlClient client) throws IOException;

    @Override
    public final Integer call() throws IOException {
        Patience patience = timeout == null ? Patience.DEFAULT : Patience.of(Times.duration(timeout));
        try (PawlClient client = new PawlClient(profile(), patience, output::note)) {
            return run(client);
        }
    }

    /** Prints, and gives the exit code of success. */
    final int show(Message message, Supplier<String> text) {
        output.print(message, text);
        return Pawl.DONE;
    }

    final RunPrinter printer(PawlClient client) {
        return new RunPrinter(
                client,
                output,
                run -> localRun == null ? NextSteps.after(run, suffix()) : NextSteps.afterLocal(run, localRun));
    }

    /** For commands that the user is told to type: they must reach the same cluster. */
    final String suffix() {
        return (profile == null ? "" : " --profile " + NextSteps.quoted(profile.toString()))
                + (addresses.isEmpty() ? "" : " --address " + String.join(",", addresses));
    }

    private Profile profile() {
        Optional<Profile> found = profile == null ? Profile.find(System.getenv()) : Optional.of(Profile.read(profile));
        if (found.isEmpty() && addresses.isEmpty()) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "no cluster is named; give --profile FILE or set PAWL_PROFILE (pawl cluster up writes a profile)");
        }
        Profile chosen = found.orElse(new Profile(addresses, Login.NONE, Transport.AUTOMATIC));
        String token = System.getenv().getOrDefault("PAWL_TOKEN", "");
        return chosen.withAddresses(addresses.isEmpty() ? chosen.addresses() : addresses)
                .withLogin(token.isEmpty() ? chosen.login() : Login.token(token));
    }
}
