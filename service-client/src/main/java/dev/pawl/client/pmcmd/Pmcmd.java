package dev.pawl.client.pmcmd;

import dev.pawl.api.Refusal;
import dev.pawl.client.NamedWorkflow;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Unreachable;
import dev.pawl.v1.Reason;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs one command from the arguments or, with none, the commands on standard input. */
public final class Pmcmd {
    private final Map<String, String> environment;
    private final Screen screen;
    private final Optional<Charset> codePage;

    // What the interactive commands set.
    private @Nullable FoundService connection;
    private String folder = "";
    private @Nullable Boolean waitMode;

    private Pmcmd(Map<String, String> environment, Optional<Charset> codePage, PrintStream out) {
        this.codePage = codePage;
        this.environment = environment;
        this.screen = new Screen(out, environment);
    }

    public static void main(String[] arguments) throws IOException {
        Thread cancelled = new Thread(() -> {
            System.out.println("ERROR: Cancelled. A run that was started goes on.");
            Runtime.getRuntime().halt(Exit.CANCELLED.code);
        });
        Runtime.getRuntime().addShutdownHook(cancelled);
        int code;
        try {
            TypedText typed = new TypedText(System.getenv());
            code = run(typed.arguments(arguments), typed.environment(), System.in, System.out);
        } finally {
            Runtime.getRuntime().removeShutdownHook(cancelled);
        }
        System.exit(code);
    }

    /** Gives the exit code. Of piped commands, the last that failed decides it, so that no failure passes unseen. */
    public static int run(List<String> arguments, Map<String, String> environment, InputStream in, PrintStream bytes)
            throws IOException {
        Optional<Charset> codePage = TypedText.codePage(environment);
        if (codePage.isEmpty()
                && FoundService.variable(environment, TypedText.VARIABLE).isPresent()) {
            bytes.println(
                    "ERROR: " + TypedText.VARIABLE + " names no code page that is known. Try UTF-8, Latin1 or MS1252.");
            return Exit.USAGE.code;
        }
        PrintStream out = new PrintStream(bytes, true, codePage.orElse(StandardCharsets.UTF_8));
        Pmcmd pmcmd = new Pmcmd(environment, codePage, out);
        out.print("\nPawl pmcmd, version [" + PawlClient.version() + "]\n"
                + "For scripts that were written for PowerCenter's pmcmd\n"
                + "Licensed under Apache-2.0; not an Informatica product\n\n"
                + "Invoked at " + pmcmd.screen.now() + "\n\n");
        Exit exit = arguments.isEmpty() ? pmcmd.converse(in) : pmcmd.attempt(arguments);
        pmcmd.disconnect();
        out.print("\nCompleted at " + pmcmd.screen.now() + "\n\n");
        out.flush();
        return exit.code;
    }

    private Exit converse(InputStream in) throws IOException {
        BufferedReader lines = new BufferedReader(new InputStreamReader(in, codePage.orElse(StandardCharsets.UTF_8)));
        Exit result = Exit.DONE;
        while (true) {
            screen.prompt();
            String line = lines.readLine();
            if (System.console() == null) {
                // No Enter was echoed, and the answer's first label must start its line.
                screen.line("");
            }
            if (line == null || line.strip().matches("(?i)exit|quit")) {
                return result;
            }
            if (!line.isBlank() && !line.strip().startsWith("#")) {
                Exit exit = attempt(Invocation.words(line));
                result = exit == Exit.DONE ? result : exit;
            }
        }
    }

    private Exit attempt(List<String> words) {
        try {
            boolean help = List.of("-h", "-help", "--help").contains(words.get(0));
            Invocation command = Invocation.parse(help ? List.of("help") : words);
            try {
                return perform(command);
            } catch (Refusal refusal) {
                String hint = refusal.reason() == Reason.UNAUTHENTICATED && command.has(Flag.PASSWORD_VARIABLE)
                        ? ". The variable of -pv must hold a password or a token, not the output of pmpasswd."
                        : "";
                throw Exit.of(refusal, command.verb()).because(refusal.getMessage() + hint);
            } catch (Unreachable unreachable) {
                throw Exit.of(unreachable)
                        .because("Cannot connect to Integration Service: " + unreachable.getMessage());
            } catch (NamedWorkflow.Ambiguous ambiguous) {
                throw Exit.AMBIGUOUS.because(String.valueOf(ambiguous.getMessage()));
            } catch (OutOfMemoryError full) {
                throw Exit.OUT_OF_MEMORY.because("pmcmd is out of memory. Raise -Xmx in PAWL_JAVA_OPTS.");
            }
        } catch (Exit.Failure failure) {
            screen.line("ERROR: " + failure.getMessage());
            return failure.exit;
        } catch (RuntimeException fault) {
            screen.line("ERROR: A fault in pmcmd: " + fault);
            fault.printStackTrace();
            return Exit.INTERNAL_FAULT;
        }
    }

    private Exit perform(Invocation command) {
        switch (command.verb()) {
            case CONNECT -> {
                disconnect();
                connection = connect(command);
                connection.client().whoAmI();
            }
            case DISCONNECT -> disconnect();
            case SETFOLDER -> folder = command.name();
            case UNSETFOLDER -> folder = "";
            case SETWAIT -> waitMode = true;
            case SETNOWAIT -> waitMode = false;
            case SHOWSETTINGS -> showSettings();
            case VERSION -> screen.field("Version", PawlClient.version());
            case HELP -> help(command.name());
            case EXIT, QUIT -> disconnect();
            default -> {
                if (connection != null && Flag.CONNECTION.stream().noneMatch(command::has)) {
                    return ask(connection, command);
                }
                try (FoundService own = connect(command)) {
                    Exit exit = ask(own, command);
                    screen.line("Disconnecting from Integration Service");
                    return exit;
                }
            }
        }
        return Exit.DONE;
    }

    private Exit ask(FoundService service, Invocation command) {
        Details details = new Details(service, screen);
        Supplier<NamedWorkflow> target = () -> command.workflow(service, folder);
        switch (command.verb()) {
            case PINGSERVICE -> ping(service);
            case GETSERVICEDETAILS -> details.service(command);
            case GETRUNNINGSESSIONSDETAILS -> details.runningSessions();
            case GETSERVICEPROPERTIES -> details.properties();
            case GETWORKFLOWDETAILS -> details.workflow(target.get());
            case GETTASKDETAILS -> details.task(target.get(), target.get().taskPath(command.task()));
            case GETSESSIONSTATISTICS ->
                details.statistics(target.get(), target.get().taskPath(command.task()));
            default -> {
                return steer(
                        new Steering(
                                target.get(),
                                command,
                                service.service().getService(),
                                codePage.map(Charset::name).orElse(""),
                                screen),
                        command);
            }
        }
        return Exit.DONE;
    }

    private Exit steer(Steering steering, Invocation command) {
        return switch (command.verb()) {
            case STARTWORKFLOW, STARTTASK ->
                steering.start(waits(command, false), FoundService.variable(environment, "PAWL_REQUEST_ID"));
            case RECOVERWORKFLOW -> steering.recover(waits(command, false));
            case STOPWORKFLOW, STOPTASK -> steering.end(false, waits(command, true));
            case ABORTWORKFLOW, ABORTTASK -> steering.end(true, waits(command, true));
            case WAITWORKFLOW, WAITTASK -> steering.await();
            case SCHEDULEWORKFLOW -> steering.schedule(true);
            case UNSCHEDULEWORKFLOW -> steering.schedule(false);
            default -> throw new IllegalStateException(command.verb() + " steers nothing");
        };
    }

    private boolean waits(Invocation command, boolean byDefault) {
        return command.has(Flag.WAIT)
                || (!command.has(Flag.NO_WAIT) && Objects.requireNonNullElse(waitMode, byDefault));
    }

    private void ping(FoundService service) {
        if (!service.service().getReady()) {
            throw Exit.UNREACHABLE.because("Node [" + service.service().getNode() + "] answers, and has no master.");
        }
        screen.line("Integration Service is alive.");
    }

    private FoundService connect(Invocation command) {
        FoundService opened = FoundService.open(command, environment, screen);
        screen.line("Connected to Integration Service: [" + opened.service().getService() + "].");
        return opened;
    }

    private void disconnect() {
        if (connection != null) {
            screen.line("Disconnecting from Integration Service");
            connection.close();
            connection = null;
        }
    }

    private void showSettings() {
        screen.field("Domain", connection == null ? "" : connection.service().getDomain());
        screen.field(
                "Integration Service",
                connection == null ? "" : connection.service().getService());
        screen.field("User name", connection == null ? "" : connection.user());
        screen.field("Default folder", folder);
        screen.field("Command mode", Boolean.TRUE.equals(waitMode) ? "wait" : "nowait");
    }

    private void help(String name) {
        (name.isEmpty() ? List.of(Verb.values()) : List.of(Verb.named(name)))
                .forEach(verb -> screen.line(verb.usage()));
        screen.line("");
        screen.line("A command that needs the service also takes:");
        Flag.CONNECTION.forEach(flag -> screen.line("  " + flag.usage()));
    }
}
